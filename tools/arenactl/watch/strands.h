/* SPDX-License-Identifier: GPL-2.0 */
/* How a history follows each process's part of a site. */
#ifndef ARENACTL_WATCH_STRANDS_H
#define ARENACTL_WATCH_STRANDS_H

#include "watch/history.h"

/* Adds the owners of @tally, which is NULL if the site is not in @store now. So may @store be. */
void strands_add(struct history *history, struct track *track, const struct store *store,
		 const struct tally *tally);

/* Once in a span: frees those that ended long ago, and shares out the series anew. */
void strands_review(struct history *history);

/* Gives @track a copy of @strand and of its series, unless it has one of that owner already. */
void strands_adopt(struct history *history, struct track *track, const struct strand *strand);

void strands_free(struct history *history, struct track *track);

/* Of one with a series. A worker that ended long ago has given its memory back, unless that killed it. */
bool strand_matters(const struct history *history, const struct strand *strand);

/* NULL if @store does not list the process. */
const struct party *find_process(const struct store *store, uint64_t id);

#endif

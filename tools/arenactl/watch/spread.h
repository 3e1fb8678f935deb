/* SPDX-License-Identifier: GPL-2.0 */
/* Growth that is spread over so many processes or sites that it shows only in their sum. */
#ifndef ARENACTL_WATCH_SPREAD_H
#define ARENACTL_WATCH_SPREAD_H

#include "watch/rules.h"

/* All the owners of a site, taken as one process. */
struct owners_sum {
	struct strand strand;
	struct series series;
	struct trend trend;
};

/* What a rising trend has gained where it was measured, in bytes. */
double gain_of(const struct trend *trend);

/* Returns whether the sum rises, and not because more and more processes have a part in it. */
bool sum_owners(const struct history *history, const struct track *track, uint64_t noise,
		struct owners_sum *sum);

/* Appends a verdict if @home grows by more than the @verdicts on its sites tell. */
void judge_other_sites(struct pool *pool, const struct trial *trial, const struct store_track *home,
		       struct list *verdicts);

#endif

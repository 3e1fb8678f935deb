/* SPDX-License-Identifier: GPL-2.0 */
/* The sites that a history has no room for. It notes their highs, to take in those that grow. */
#ifndef ARENACTL_WATCH_CANDIDATES_H
#define ARENACTL_WATCH_CANDIDATES_H

#include "watch/history.h"

/* The site of @tally as it was @before, which is sorted, and with this reading added. */
struct candidate candidate_of(const struct candidates *before, const struct store *store,
			      const struct tally *tally);

void candidates_add(struct candidates *candidates, const struct candidate *candidate);
void candidates_sort(struct candidates *candidates);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* What the verdicts come to as a whole: for a report's first line, and for --fail-on. */
#ifndef ARENACTL_WATCH_OUTCOME_H
#define ARENACTL_WATCH_OUTCOME_H

#include "watch/verdict.h"

struct outcome {
	size_t counts[VERDICT_KINDS]; /* of sites; of those too early to say, only the large ones */
	bool too_short; /* for a leak to have been found */
	const struct list *unseen; /* the history's */
};

struct outcome outcome_of(const struct history *history, const struct list *verdicts);

/* Whether a leak would have been found, had there been one. */
static inline bool is_conclusive(const struct outcome *outcome)
{
	return !outcome->too_short && !outcome->unseen->count;
}

/*
 * For --fail-on: STATUS_FOUND if a verdict is of the kind @least or graver. Otherwise a check that
 * could not have failed does not pass: it says why, and returns STATUS_INCONCLUSIVE.
 */
enum status check_outcome(const struct history *history, const struct list *verdicts,
			  enum verdict_kind least);

#endif

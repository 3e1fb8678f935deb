/* SPDX-License-Identifier: GPL-2.0 */
/* The caller's runs that were killed before they could report. Their files stay until they are shown. */
#ifndef ARENACTL_KILLED_KILLED_H
#define ARENACTL_KILLED_KILLED_H

#include <stdio.h>

#include "heap/place.h"
#include "watch/verdict.h"

struct killed_run {
	struct list places; /* of struct run_place: its directory if that is left, and its backup */
	const struct run_place *place; /* one of those, for its pid and command */

	/* After killed_run_judge() */
	struct history history;
	struct list verdicts;
	uint64_t end_wall_ns; /* of its last sign of life */
	struct limit limit; /* as it was last seen */
};

/* The oldest first. With a @pid, only the runs that had it. No other command finds them meanwhile. */
struct list killed_runs_find(struct pool *pool, uint32_t pid);

void killed_run_judge(struct pool *pool, struct killed_run *run, const struct rules *rules);
void killed_runs_judge(struct pool *pool, const struct list *runs, const struct rules *rules);

/* Once they have been shown. */
void killed_run_remove(struct killed_run *run);

/* Removes those that were printed to @stream, unless that has failed. */
void killed_runs_remove(const struct list *runs, FILE *stream);

void killed_runs_free(const struct list *runs);

/* For a command that does not show them: says that they wait, and keeps them within their bound. */
void killed_runs_mention(void);

#endif

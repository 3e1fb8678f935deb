/* SPDX-License-Identifier: GPL-2.0 */
/* Is it a leak? Documentation/finding-a-leak.md gives the rules, and print/verdicts.h the words. */
#ifndef ARENACTL_WATCH_VERDICT_H
#define ARENACTL_WATCH_VERDICT_H

#include "watch/history.h"

/* The gravest first. */
enum verdict_kind {
	VERDICT_LEAK,
	VERDICT_BACKLOG,
	VERDICT_GROWING,
	VERDICT_IN_USE, /* growing, in use */
	VERDICT_TOO_EARLY,
	VERDICT_PLATEAU,
	VERDICT_KINDS
};

/* What a verdict rests on. Each is a bit of its grounds. */
enum ground {
	GROUND_SHORT_WATCH,
	GROUND_ROSE_LATELY,
	GROUND_LEVEL,
	GROUND_FALLS_BACK,
	GROUND_GROWS,
	GROUND_GROWS_BY_AGES,
	GROUND_SLOWING,
	GROUND_STOPPED,
	GROUND_UNTOUCHED,
	GROUND_ORPHANED,
	GROUND_REUSED,
	GROUND_SELDOM_REUSED,
	GROUND_USE_UNKNOWN,
	GROUND_NEVER_FREED,
	GROUND_OLD_FREED,
	GROUND_UNBOUNDED,
	GROUND_BOUNDED,
	GROUND_NO_KEEPER,
	GROUND_QUEUED,
	GROUND_AT_LIMIT,
	GROUND_UNCLAIMED,
	GROUND_PENDING_TASKS,
	GROUND_YOUNG,
	GROUND_IMPORT,
	GROUND_SLIGHT,
	GROUND_PAST_PATIENCE,
	GROUND_KEPT_AT_EXIT,
	GROUND_KILLED_AT_LIMIT,
	GROUND_MANY_PROCESSES,
	GROUND_MANY_SITES,
	GROUND_NEW_HIGHS,
	GROUND_COUNT
};

#define GROUND(name) (UINT64_C(1) << GROUND_##name)

struct verdict {
	const struct track *track;
	const struct tally *tally; /* the track's, as of the verdict */
	enum verdict_kind kind;
	uint64_t grounds;
	uint64_t span_ns; /* for how long it has grown, or been level */
	uint64_t patience_ns; /* that it was judged with */
	bool ended; /* the processes that it is about have */
	uint64_t bytes, count, peak; /* now or, if it has ended, at that end */
	uint64_t full_bytes; /* what it will have when its bounded keeper or queue is full; or 0 */
	uint64_t rate; /* bytes a second; 0 unless it grows */
	uint64_t
		limit_in_ns; /* until its store's limit, at the rate of all that grows there; or 0 */
	const struct keeper *keeper; /* the one that matters most; may be NULL */
	const struct queue_state *queue; /* of a backlog in an arena; else NULL */
};

/* Zeroed, it is the defaults. */
struct rules {
	uint64_t patience_ns; /* for how long healthy memory may grow, or lie unused */
};

/* Returns a struct verdict for each site, the gravest first. They point into @history. */
struct list judge(struct pool *pool, const struct history *history, const struct rules *rules);

#endif

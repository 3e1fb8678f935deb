/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Snapshots over time, in bounded memory. Time is cut into at most HISTORY_POINTS spans: when they
 * run out, neighbours merge and keep their extremes.
 *
 * Only so many sites, and so many processes' parts of them, can have a series. Those that grow come
 * first, and then the largest. The others still count in the series of their site or their store.
 */
#ifndef ARENACTL_WATCH_HISTORY_H
#define ARENACTL_WATCH_HISTORY_H

#include "watch/snapshot.h"

#define HISTORY_POINTS 256
#define HISTORY_TRACKS 2048
#define HISTORY_STRANDS 2048
#define HISTORY_STORES 256

/* One span of one series. All 0 where the series did not exist. */
struct point {
	uint64_t bytes; /* at the span's last snapshot */
	uint64_t low, high;
	uint64_t oldest_ns; /* the age of the oldest block, at the last snapshot */
};

struct series {
	size_t first, end; /* it was seen in the spans from @first and before @end */
	uint64_t peak;
	struct point points[HISTORY_POINTS];
};

/* How often something has lately passed its highest size. It is far cheaper than a series. */
struct highs {
	uint64_t bytes, score;
	bool in_span; /* in the current one, which is yet to be scored */
};

/* A store over time. */
struct store_track {
	const struct store *store; /* as it was last seen, with its queues but without tallies */
	bool present; /* in the newest snapshot */
	struct series series;
	struct store kept;
	struct pool pool;
};

/*
 * One process's part of a track in a heap or in Ray's store. These are judged one by one: a worker
 * that starts is no growth, and one that is killed has freed nothing.
 */
struct strand {
	struct strand *next;
	struct party owner; /* as it was last seen, without its text */
	struct party crest; /* the same, before it last began to fall */
	bool ended, ended_at_limit;
	uint64_t forerunner_ns; /* the longest life of a block in a strand that had ended before */
	uint64_t seen; /* the number of the last snapshot that had it */
	struct highs highs;
	struct series *series; /* NULL while there is no room for it */
};

/* A site of a store over time. */
struct track {
	const struct store_track *home;
	const struct tally *tally; /* as it was last seen; its store is home->store */
	bool present; /* in the newest snapshot; if not, it holds nothing now */
	struct series series;
	const struct tally *crest; /* as it was before it last began to fall; may be @tally */
	struct highs highs;
	struct strand *strands;
	void *strand_index;
	uint64_t most_owners; /* at one time */
	uint64_t forerunner_ns;
	struct pool pool, crest_pool;
};

/* A site of the newest snapshot that has no track. */
struct candidate {
	uint64_t key; /* a hash of its store and itself */
	struct highs highs;
};

struct candidates {
	struct list list;
	struct pool pool;
};

/* Empty when zeroed. Pointers into it last until the next history_add(). */
struct history {
	size_t points;
	uint64_t
		times_ns[HISTORY_POINTS]; /* of each span's last snapshot, since the first of all */
	uint64_t start_wall_ns, start_clock_ns;
	uint64_t snapshots;
	uint64_t span_ns; /* the least width of a span */
	struct list stores; /* of struct store_track */
	struct list tracks; /* in no order */
	struct list unseen; /* of text: all that any snapshot or the history itself has missed */
	size_t strands; /* that have a series */
	struct candidates candidates;
	uint64_t least_priority; /* among the tracks, once there is no room for more */
	void *index;
	struct pool pool;
};

/* Copies what it needs. */
void history_add(struct history *history, const struct snapshot *snapshot);

/* Notes for good that something was not seen, so that no all-clear can follow. Copies @clause. */
void history_miss(struct history *history, const char *clause);
void history_free(struct history *history);

/* From the first snapshot to the last. */
uint64_t history_length_ns(const struct history *history);

/* These may return NULL. */
struct store_track *history_find_store(const struct history *history, enum store_kind kind,
				       uint64_t id);
const struct track *history_find(const struct history *history, enum store_kind kind,
				 uint64_t store, const struct site *site);

/* For what is not in @history yet. Both copy it. There may be no room for a store: then NULL. */
struct store_track *history_new_store(struct history *history, const struct store *store);
struct track *history_new_track(struct history *history, const struct store_track *home,
				const struct tally *tally);

/* Takes one snapshot and adds it. */
enum status history_take(struct history *history, const struct scope *scope);

#endif

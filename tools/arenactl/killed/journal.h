/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a run leaves for its report, should it be killed whole: some snapshots from all its life, and
 * the newest. Each is a file of its own, so that thinning them out takes only unlink().
 */
#ifndef ARENACTL_KILLED_JOURNAL_H
#define ARENACTL_KILLED_JOURNAL_H

#include "heap/place.h"
#include "watch/wire.h"

#define JOURNAL_SUFFIX ".snapshot"
#define JOURNAL_MOST_SNAPSHOTS 128
#define JOURNAL_LEAST_SNAPSHOTS 16
#define JOURNAL_MOST_BYTES (8 << 20)

/* Empty when zeroed. */
struct journal {
	struct journal_entry {
		uint64_t clock_ns;
		size_t bytes;
	} entries[JOURNAL_MOST_SNAPSHOTS + 1];
	size_t count, bytes;
	struct wire wire;
};

/* Writes to each of @places, which are struct run_place, as far as it has room. */
void journal_add(struct journal *journal, const struct list *places,
		 const struct snapshot *snapshot);

/* The names of the snapshots in any of @places, the oldest first. */
struct list journal_names(struct pool *pool, const struct list *places);

/* Returns false if no place has a sound copy. */
bool journal_read(struct pool *pool, const struct list *places, const char *name,
		  struct snapshot *snapshot);

/* Removes every other snapshot. Returns false if there are too few for that. */
bool journal_halve(const struct list *places);

#endif

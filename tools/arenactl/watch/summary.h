/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A whole history as plain data, in parts that each fit a chunk. A long recording starts with one in
 * place of its older snapshots. Documentation/formats.md is its specification.
 */
#ifndef ARENACTL_WATCH_SUMMARY_H
#define ARENACTL_WATCH_SUMMARY_H

#include "watch/history.h"
#include "watch/schema.h"

struct saved_series {
	uint64_t first;
	struct numbers points; /* four for each span */
};

struct saved_head {
	uint64_t start_wall_ns, start_clock_ns, snapshots, span_ns, least_priority;
	struct numbers times_ms;
};

struct saved_store {
	struct store store;
	bool present;
	struct saved_series series;
};

struct saved_track {
	enum store_kind store_kind;
	uint64_t store_id;
	struct list tallies; /* the last one, and then the crest if that is another */
	bool present;
	struct saved_series series;
	uint64_t forerunner_ns, most_owners;
	struct highs highs;
};

struct saved_strand {
	struct strand strand;
	struct saved_series series;
};

/* The head comes first, stores before their tracks, and strands right after their track. */
struct summary_part {
	struct saved_head head;
	struct list stores, tracks, strands, candidates, unseen;
};

/* Stops at the first part for which @write returns an error, and returns that. */
int summary_save(const struct history *history, int (*write)(void *to, struct summary_part *part),
		 void *to);

struct summary_loader {
	struct history *history;
	struct track *track; /* that the next strands belong to; NULL after a gap */
	size_t items;
};

/* Returns false if @part, which may be hostile, does not fit the history. */
bool summary_load(struct summary_loader *loader, const struct summary_part *part);

#endif

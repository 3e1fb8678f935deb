// SPDX-License-Identifier: GPL-2.0
#include "base/clock.h"
#include "watch/summary.h"

/* So many strands with full series, or so many other small items, always fit a chunk. */
#define SERIES_IN_PART 128
#define ITEMS_IN_PART 4096

struct saver {
	int (*write)(void *to, struct summary_part *part);
	void *to;
	int err;
	struct pool pool;
	struct summary_part part;
	size_t series, items;
};

static void end_part(struct saver *saver)
{
	if (saver->items)
		saver->err = saver->err ?: saver->write(saver->to, &saver->part);
	pool_free(&saver->pool);
	saver->part = (struct summary_part){ 0 };
	saver->series = saver->items = 0;
}

static void add_item(struct saver *saver, struct list *list, const void *item)
{
	list_append(&saver->pool, list, item);
	if (++saver->items >= ITEMS_IN_PART || saver->series >= SERIES_IN_PART)
		end_part(saver);
}

static struct numbers new_numbers(struct saver *saver, size_t count)
{
	return (struct numbers){ pool_alloc(&saver->pool, count * sizeof(uint64_t)), count };
}

static struct saved_series save_series(struct saver *saver, const struct series *series)
{
	struct numbers points = new_numbers(saver, 4 * (series->end - series->first));
	uint64_t *next = points.items;

	for (size_t i = series->first; i < series->end; i++) {
		const struct point *point = &series->points[i];

		*next++ = point->bytes;
		*next++ = point->bytes - point->low;
		*next++ = point->high - point->bytes;
		*next++ = point->oldest_ns / NS_PER_MS;
	}
	saver->series++;
	return (struct saved_series){ series->first, points };
}

static void save_head(struct saver *saver, const struct history *history)
{
	saver->part.head = (struct saved_head){
		.start_wall_ns = history->start_wall_ns,
		.start_clock_ns = history->start_clock_ns,
		.snapshots = history->snapshots,
		.span_ns = history->span_ns,
		.least_priority = history->least_priority,
		.times_ms = new_numbers(saver, history->points),
	};
	for (size_t i = 0; i < history->points; i++)
		saver->part.head.times_ms.items[i] = history->times_ns[i] / NS_PER_MS;
	saver->part.unseen = history->unseen;
	saver->items++;
	end_part(saver);
}

static void save_store(struct saver *saver, const struct store_track *home)
{
	struct saved_store store = { *home->store, home->present,
				     save_series(saver, &home->series) };

	add_item(saver, &saver->part.stores, &store);
	end_part(saver);
}

/* The oldest comes first, so that loading gives the same order. */
static void save_strands(struct saver *saver, const struct track *track)
{
	struct pool pool = { 0 };
	struct list strands = { 0 };

	for (const struct strand *strand = track->strands; strand; strand = strand->next)
		list_append(&pool, &strands, strand);
	while (strands.count) {
		struct saved_strand *saved = pool_new(&saver->pool, struct saved_strand);

		saved->strand = *(struct strand *)strands.items[--strands.count];
		if (saved->strand.series)
			saved->series = save_series(saver, saved->strand.series);
		add_item(saver, &saver->part.strands, saved);
	}
	end_part(saver);
	pool_free(&pool);
}

static void save_track(struct saver *saver, const struct track *track)
{
	struct saved_track saved = {
		.store_kind = track->home->store->kind,
		.store_id = track->home->store->id,
		.present = track->present,
		.series = save_series(saver, &track->series),
		.forerunner_ns = track->forerunner_ns,
		.most_owners = track->most_owners,
		.highs = track->highs,
	};

	list_append(&saver->pool, &saved.tallies, track->tally);
	if (track->crest != track->tally)
		list_append(&saver->pool, &saved.tallies, track->crest);
	add_item(saver, &saver->part.tracks, &saved);
	end_part(saver);
	save_strands(saver, track);
}

int summary_save(const struct history *history, int (*write)(void *to, struct summary_part *part),
		 void *to)
{
	struct saver saver = { .write = write, .to = to };
	const struct candidate *candidate;
	const struct store_track *home;
	const struct track *track;

	save_head(&saver, history);
	list_for_each(home, &history->stores)
		save_store(&saver, home);
	list_for_each(track, &history->tracks)
		save_track(&saver, track);
	list_for_each(candidate, &history->candidates.list)
		add_item(&saver, &saver.part.candidates, candidate);
	end_part(&saver);
	return saver.err;
}

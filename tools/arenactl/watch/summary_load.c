// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "base/clock.h"
#include "watch/candidates.h"
#include "watch/strands.h"
#include "watch/summary.h"
#include "watch/wire.h"

static uint64_t from_ms(uint64_t ms)
{
	return MIN(ms, WIRE_LONGEST_MS) * NS_PER_MS;
}

static bool load_series(const struct history *history, const struct saved_series *saved,
			struct series *series)
{
	size_t count = saved->points.count / 4;
	const uint64_t *next = saved->points.items;

	if (!count || saved->first + count > history->points)
		return false;
	*series = (struct series){ .first = saved->first, .end = saved->first + count };
	for (size_t i = series->first; i < series->end; i++, next += 4) {
		series->points[i] = (struct point){
			.bytes = next[0],
			.low = next[0] - MIN(next[0], next[1]),
			.high = next[0] + next[2],
			.oldest_ns = from_ms(next[3]),
		};
		series->peak = MAX(series->peak, series->points[i].high);
	}
	return true;
}

static bool load_head(struct history *history, const struct saved_head *head)
{
	if (history->snapshots || !head->times_ms.count || head->times_ms.count > HISTORY_POINTS)
		return false;
	history->start_wall_ns = head->start_wall_ns;
	history->start_clock_ns = head->start_clock_ns;
	history->snapshots = head->snapshots;
	history->span_ns = head->span_ns;
	history->least_priority = head->least_priority;
	for (size_t i = 0; i < head->times_ms.count; i++) {
		history->times_ns[i] = MAX(history_length_ns(history),
					   from_ms(head->times_ms.items[i]));
		history->points++;
	}
	return true;
}

static bool load_store(struct history *history, struct saved_store *saved)
{
	struct store_track *home;
	struct series series;

	if (!wire_knows_store(&saved->store))
		return true;
	if (!load_series(history, &saved->series, &series) ||
	    history_find_store(history, saved->store.kind, saved->store.id))
		return false;
	home = history_new_store(history, &saved->store);
	if (home) {
		home->present = saved->present;
		home->series = series;
	}
	return true;
}

static bool load_track(struct summary_loader *loader, const struct saved_track *saved)
{
	struct history *history = loader->history;
	struct store_track *home = history_find_store(history, saved->store_kind, saved->store_id);
	const struct tally *tally = saved->tallies.count ? saved->tallies.items[0] : NULL;
	struct series series;
	struct track *track;

	loader->track = NULL;
	if (saved->store_kind >= STORE_KINDS)
		return true;
	if (!home || !tally || !load_series(history, &saved->series, &series) ||
	    history->tracks.count >= HISTORY_TRACKS ||
	    history_find(history, saved->store_kind, saved->store_id, &tally->site))
		return false;
	loader->track = track = history_new_track(history, home, tally);
	if (saved->tallies.count > 1) {
		struct tally *crest = schema_copy(&track->crest_pool, &tally_schema,
						  saved->tallies.items[1]);

		crest->store = home->store;
		track->crest = crest;
	}
	track->present = saved->present;
	track->series = series;
	track->forerunner_ns = saved->forerunner_ns;
	track->most_owners = saved->most_owners;
	track->highs = saved->highs;
	return true;
}

static bool load_strand(struct summary_loader *loader, const struct saved_strand *saved)
{
	struct strand strand = saved->strand;
	struct series series;

	if (saved->series.points.count) {
		if (!load_series(loader->history, &saved->series, &series))
			return false;
		strand.series = &series;
	}
	if (loader->track && (strand.series || loader->items++ < WIRE_MOST_ITEMS))
		strands_adopt(loader->history, loader->track, &strand);
	return true;
}

bool summary_load(struct summary_loader *loader, const struct summary_part *part)
{
	struct history *history = loader->history;
	const struct candidate *candidate;
	const struct saved_strand *strand;
	const struct saved_track *track;
	struct saved_store *store;
	const char *clause;
	bool sound = !part->head.snapshots || load_head(history, &part->head);

	list_for_each(clause, &part->unseen)
		history_miss(history, clause);
	list_for_each(store, &part->stores)
		sound = sound && load_store(history, store);
	list_for_each(track, &part->tracks)
		sound = sound && load_track(loader, track);
	list_for_each(strand, &part->strands)
		sound = sound && load_strand(loader, strand);
	list_for_each(candidate, &part->candidates)
		if (loader->items++ < WIRE_MOST_ITEMS)
			candidates_add(&history->candidates, candidate);
	return sound;
}

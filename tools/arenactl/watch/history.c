// SPDX-License-Identifier: GPL-2.0
#include "watch/history.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "model/group.h"
#include "watch/candidates.h"
#include "watch/schema.h"
#include "watch/series.h"
#include "watch/strands.h"
#include "watch/trend.h"

/* So many sites of one snapshot can displace others. */
#define MOST_NEWCOMERS (HISTORY_TRACKS / 4)

#define TOO_MANY_STORES "there were too many arenas and jobs to follow them all"
#define MOST_UNSEEN 8
#define LONGEST_CLAUSE 1024

void history_miss(struct history *history, const char *clause)
{
	const char *known;

	if (history->unseen.count >= MOST_UNSEEN)
		clause = "and more";
	list_for_each(known, &history->unseen)
		if (!strncmp(known, clause, LONGEST_CLAUSE))
			return;
	list_append(&history->pool, &history->unseen,
		    pool_strndup(&history->pool, clause, LONGEST_CLAUSE));
}

static void miss_all(struct history *history, const struct list *clauses)
{
	const char *clause;

	list_for_each(clause, clauses)
		history_miss(history, clause);
}

uint64_t history_length_ns(const struct history *history)
{
	return history->points ? history->times_ns[history->points - 1] : 0;
}

static void halve(struct history *history)
{
	struct store_track *home;
	struct track *track;

	history->span_ns = history_length_ns(history) / (HISTORY_POINTS / 2);
	history->points /= 2;
	for (size_t i = 0; i < history->points; i++)
		history->times_ns[i] = history->times_ns[2 * i + 1];
	list_for_each(home, &history->stores)
		series_halve(&home->series);
	list_for_each(track, &history->tracks) {
		series_halve(&track->series);
		for (struct strand *strand = track->strands; strand; strand = strand->next)
			if (strand->series)
				series_halve(strand->series);
	}
}

static void begin_span(struct history *history)
{
	struct candidate *candidate;
	struct track *track;

	strands_review(history);
	list_for_each(track, &history->tracks)
		if (track->home->present)
			highs_begin_span(&track->highs);
	list_for_each(candidate, &history->candidates.list)
		highs_begin_span(&candidate->highs);
	if (history->points == HISTORY_POINTS)
		halve(history);
	history->points++;
}

/* Time goes by milliseconds, as in a recording, so that both give the same spans. */
static void advance(struct history *history, const struct snapshot *snapshot)
{
	const uint64_t *times = history->times_ns;
	size_t last = history->points - 1;
	uint64_t now = snapshot->clock_ns / NS_PER_MS * NS_PER_MS;

	if (!history->snapshots) {
		history->start_wall_ns = snapshot->wall_ns;
		history->start_clock_ns = now;
	}
	now -= MIN(now, history->start_clock_ns);
	now = MAX(now, history_length_ns(history));
	if (history->points < 2 || times[last] - times[last - 1] >= history->span_ns)
		begin_span(history);
	history->times_ns[history->points - 1] = now;
	history->snapshots++;
}

struct store_track *history_find_store(const struct history *history, enum store_kind kind,
				       uint64_t id)
{
	struct store_track *home;

	list_for_each(home, &history->stores)
		if (home->store->kind == kind && home->store->id == id)
			return home;
	return NULL;
}

static int compare_tracks(const void *a, const void *b)
{
	const struct track *left = a, *right = b;

	return compare_numbers((uintptr_t)left->home, (uintptr_t)right->home) ?:
		       compare_sites(&left->tally->site, &right->tally->site);
}

static struct track *find_track(const struct history *history, const struct store_track *home,
				const struct site *site)
{
	static struct track key; /* too large to clear for each look-up */
	struct tally tally = { .site = *site };
	struct track **found;

	key.home = home;
	key.tally = &tally;
	found = tfind(&key, &history->index, compare_tracks);
	key.tally = NULL;
	return found ? *found : NULL;
}

const struct track *history_find(const struct history *history, enum store_kind kind,
				 uint64_t store, const struct site *site)
{
	return find_track(history, history_find_store(history, kind, store), site);
}

/* A job frees everything as it ends, and is judged by what it had before. */
static void keep_tally(struct track *track, const struct tally *tally)
{
	bool rose = !track->tally || tally->bytes > track->tally->bytes;
	bool fell = !rose && tally->bytes < track->tally->bytes;
	bool at_crest = track->crest == track->tally;
	struct tally *copy;

	if (fell && at_crest) {
		track->crest_pool = track->pool;
		track->pool = (struct pool){ 0 };
	}
	pool_free(&track->pool);
	copy = schema_copy(&track->pool, &tally_schema, tally);
	copy->store = track->home->store;
	track->tally = copy;
	if (rose || (at_crest && !fell)) {
		pool_free(&track->crest_pool);
		track->crest = copy;
	}
}

struct track *history_new_track(struct history *history, const struct store_track *home,
				const struct tally *tally)
{
	struct track *track = must(calloc(1, sizeof(*track)));

	track->home = home;
	keep_tally(track, tally);
	must(tsearch(track, &history->index, compare_tracks));
	list_append(&history->pool, &history->tracks, track);
	return track;
}

/* A track is displaced only by a site that deserves one twice as much, as its past goes with it. */
static struct track *admit(struct history *history, const struct candidates *before,
			   const struct store_track *home, const struct tally *tally)
{
	struct candidate candidate = candidate_of(before, home->store, tally);
	struct track *track;

	if (priority_of(&candidate.highs, tally->bytes) <= 2 * history->least_priority ||
	    history->tracks.count >= HISTORY_TRACKS + MOST_NEWCOMERS) {
		if (tally->bytes)
			candidates_add(&history->candidates, &candidate);
		return NULL;
	}
	track = history_new_track(history, home, tally);
	track->highs = candidate.highs;
	return track;
}

static void add_tally(struct history *history, const struct candidates *before,
		      struct store_track *home, const struct store *store,
		      const struct tally *tally)
{
	struct track *track = find_track(history, home, &tally->site);

	if (track)
		keep_tally(track, tally);
	else
		track = admit(history, before, home, tally);
	if (!track)
		return;
	highs_put(&track->highs, tally->bytes);
	track->present = true;
	series_put(&track->series, history->points - 1, tally->bytes, tally->oldest_ns);
	if (store->kind != STORE_ARENA)
		strands_add(history, track, store, tally);
}

/* The tallies point to the store, so it stays in its place. */
static void keep_store(struct store_track *home, const struct store *store)
{
	struct store bare = *store;

	bare.tallies = (struct list){ 0 };
	pool_free(&home->pool);
	home->kept = *(struct store *)schema_copy(&home->pool, &store_schema, &bare);
	home->store = &home->kept;
}

struct store_track *history_new_store(struct history *history, const struct store *store)
{
	struct store_track *home;

	if (history->stores.count >= HISTORY_STORES) {
		history_miss(history, TOO_MANY_STORES);
		return NULL;
	}
	home = must(calloc(1, sizeof(*home)));
	keep_store(home, store);
	list_append(&history->pool, &history->stores, home);
	return home;
}

static void add_store(struct history *history, const struct candidates *before,
		      const struct store *store)
{
	struct store_track *home = history_find_store(history, store->kind, store->id);
	const struct tally *tally;
	struct track *track;

	miss_all(history, &store->unseen);
	home = home ?: history_new_store(history, store);
	if (!home)
		return;
	home->present = true;
	series_put(&home->series, history->points - 1, store->bytes, 0);
	list_for_each(tally, &store->tallies)
		add_tally(history, before, home, store, tally);
	list_for_each(track, &history->tracks) {
		if (track->home != home || track->present)
			continue;
		series_put(&track->series, history->points - 1, 0, 0);
		strands_add(history, track, store, NULL);
	}
	keep_store(home, store);
}

static uint64_t priority_of_track(const struct track *track)
{
	return priority_of(&track->highs, series_size(&track->series, !track->home->present));
}

/* Drops the tracks of @home, which may be NULL, and all beyond the first @most. */
static void drop_tracks(struct history *history, const struct store_track *home, size_t most)
{
	struct track *track;
	size_t kept = 0;

	list_for_each(track, &history->tracks) {
		if (track->home != home && kept < most) {
			history->tracks.items[kept++] = track;
			continue;
		}
		tdelete(track, &history->index, compare_tracks);
		strands_free(history, track);
		pool_free(&track->pool);
		pool_free(&track->crest_pool);
		free(track);
	}
	history->tracks.count = kept;
}

static void drop_store(struct history *history, size_t index)
{
	struct store_track *home = history->stores.items[index];

	drop_tracks(history, home, SIZE_MAX);
	history->stores.items[index] = history->stores.items[--history->stores.count];
	pool_free(&home->pool);
	free(home);
}

/* Of those that have ended, the smallest go. One that had grown might have had a leak. */
static bool drop_ended_store(struct history *history)
{
	const struct store_track *home, *least = NULL;
	size_t index = 0;

	list_for_each(home, &history->stores) {
		if (!home->present && (!least || home->series.peak < least->series.peak)) {
			least = home;
			index = home_index;
		}
	}
	if (!least)
		return false;
	if (trend_of(history, &least->series, true, 0).shape == SHAPE_RISING)
		history_miss(history, TOO_MANY_STORES);
	drop_store(history, index);
	return true;
}

static int highest_priority_first(const void *a, const void *b)
{
	const struct track *left = a, *right = b;

	return compare_numbers(priority_of_track(right), priority_of_track(left)) ?:
		       compare_sites(&left->tally->site, &right->tally->site);
}

/* Leaves room for what the next snapshot brings. */
static void prune(struct history *history)
{
	while (history->stores.count > HISTORY_STORES / 4 * 3 && drop_ended_store(history))
		continue;
	history->least_priority = 0;
	if (history->tracks.count < HISTORY_TRACKS)
		return;
	list_sort(&history->tracks, highest_priority_first);
	drop_tracks(history, NULL, HISTORY_TRACKS);
	history->least_priority = priority_of_track(history->tracks.items[HISTORY_TRACKS - 1]);
}

void history_add(struct history *history, const struct snapshot *snapshot)
{
	struct candidates before;
	const struct store *store;
	struct store_track *home;
	struct track *track;

	advance(history, snapshot);
	before = history->candidates;
	history->candidates = (struct candidates){ 0 };
	miss_all(history, &snapshot->unseen);
	list_for_each(home, &history->stores)
		home->present = false;
	list_for_each(track, &history->tracks)
		track->present = false;
	list_for_each(store, &snapshot->stores)
		add_store(history, &before, store);
	pool_free(&before.pool);
	candidates_sort(&history->candidates);
	list_for_each(track, &history->tracks)
		if (!track->home->present)
			strands_add(history, track, NULL, NULL);
	prune(history);
}

void history_free(struct history *history)
{
	while (history->stores.count)
		drop_store(history, 0);
	pool_free(&history->candidates.pool);
	pool_free(&history->pool);
	*history = (struct history){ 0 };
}

enum status history_take(struct history *history, const struct scope *scope)
{
	struct pool pool = { 0 };
	struct snapshot snapshot;
	enum status status = snapshot_take(&pool, scope, &snapshot);

	history_add(history, &snapshot);
	pool_free(&pool);
	return status;
}

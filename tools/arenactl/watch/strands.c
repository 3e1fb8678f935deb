// SPDX-License-Identifier: GPL-2.0
#include "watch/strands.h"

#include <search.h>
#include <stdlib.h>
#include <sys/param.h>

#include "watch/series.h"

/* Less than this is below what a heap's samples resolve. */
#define LEAST_STRAND_BYTES (256 << 10)

static int compare_strands(const void *a, const void *b)
{
	return compare_numbers(((const struct strand *)a)->owner.id,
			       ((const struct strand *)b)->owner.id);
}

static struct strand *find_strand(const struct track *track, uint64_t id)
{
	struct strand key = { .owner.id = id };
	struct strand **found = tfind(&key, &track->strand_index, compare_strands);

	return found ? *found : NULL;
}

static struct strand *new_strand(struct track *track, const struct strand *model)
{
	struct strand *strand = must(malloc(sizeof(*strand)));

	*strand = *model;
	strand->series = NULL;
	strand->next = track->strands;
	must(tsearch(strand, &track->strand_index, compare_strands));
	return track->strands = strand;
}

static void give_series(struct history *history, struct strand *strand)
{
	strand->series = must(calloc(1, sizeof(*strand->series)));
	history->strands++;
}

static void take_series(struct history *history, struct strand *strand)
{
	history->strands -= !!strand->series;
	free(strand->series);
	strand->series = NULL;
}

static void free_strand(struct history *history, struct track *track, struct strand **link)
{
	struct strand *strand = *link;

	*link = strand->next;
	tdelete(strand, &track->strand_index, compare_strands);
	take_series(history, strand);
	free(strand);
}

void strands_free(struct history *history, struct track *track)
{
	while (track->strands)
		free_strand(history, track, &track->strands);
}

void strands_adopt(struct history *history, struct track *track, const struct strand *strand)
{
	struct strand *copy;

	if (find_strand(track, strand->owner.id))
		return;
	copy = new_strand(track, strand);
	copy->owner.name = copy->owner.cgroup = copy->crest.name = copy->crest.cgroup = "";
	if (strand->series && history->strands < HISTORY_STRANDS) {
		give_series(history, copy);
		*copy->series = *strand->series;
	}
}

static struct strand *strand_of(struct history *history, struct track *track,
				const struct party *owner)
{
	struct strand *strand = find_strand(track, owner->id);

	if (strand || owner->bytes < LEAST_STRAND_BYTES)
		return strand;
	strand = new_strand(track, &(struct strand){ .owner.id = owner->id,
						     .forerunner_ns = track->forerunner_ns });
	if (history->strands < HISTORY_STRANDS)
		give_series(history, strand);
	return strand;
}

static bool is_nearly_reached(const struct limit *limit, uint64_t margin)
{
	return limit->kind && limit_room(limit) <= MAX(margin, limit->allowed / 10);
}

/* The track's home still has the limit as it was before the end, when that memory counted. */
static void end_strand(struct track *track, struct strand *strand, uint64_t last_rise)
{
	const struct store *before = track->home->store;

	strand->ended = true;
	strand->ended_at_limit = !strand->owner.exited && before->kind == STORE_HEAP &&
				 is_nearly_reached(&before->limit, last_rise);
	if (!strand->ended_at_limit)
		track->forerunner_ns = MAX(track->forerunner_ns, strand->crest.oldest_ns);
}

static void add_reading(struct history *history, struct track *track, struct strand *strand,
			const struct party *owner)
{
	uint64_t rise = owner->bytes - MIN(owner->bytes, strand->owner.bytes);
	struct series *series = strand->series;

	strand->seen = history->snapshots;
	if (strand->ended && owner->gone)
		return;
	strand->ended = false;
	strand->owner = *owner;
	strand->owner.name = strand->owner.cgroup = "";
	if (rise)
		strand->crest = strand->owner;
	highs_put(&strand->highs, owner->bytes);
	if (series)
		series_put(series, history->points - 1, owner->bytes, owner->oldest_ns);
	if (owner->gone)
		end_strand(track, strand, series && series->end - series->first > 1 ? rise : 0);
}

const struct party *find_process(const struct store *store, uint64_t id)
{
	const struct party *process;

	list_for_each(process, &store->processes)
		if (process->id == id)
			return process;
	return NULL;
}

/* Its owner has nothing at the site now, or is gone. */
static void add_absence(struct history *history, struct track *track, struct strand *strand,
			const struct store *store)
{
	const struct party *process = store ? find_process(store, strand->owner.id) : NULL;
	struct party emptied;

	if (!process) {
		end_strand(track, strand, 0);
		return;
	}
	emptied = *process;
	emptied.count = emptied.bytes = 0;
	add_reading(history, track, strand, &emptied);
}

void strands_add(struct history *history, struct track *track, const struct store *store,
		 const struct tally *tally)
{
	const struct party *owner;
	struct strand *strand;

	if (tally) {
		track->most_owners = MAX(track->most_owners, tally->owners.count);
		list_for_each(owner, &tally->owners) {
			strand = strand_of(history, track, owner);
			if (strand)
				add_reading(history, track, strand, owner);
		}
	}
	for (struct strand **link = &track->strands; (strand = *link);) {
		bool absent = strand->seen != history->snapshots;

		if (absent && !strand->ended)
			add_absence(history, track, strand, store);
		if (absent && !strand->series)
			free_strand(history, track, link);
		else
			link = &strand->next;
	}
}

/* A series is taken over only by one that deserves it twice as much, as its past goes with it. */
static uint64_t claim_of(const struct strand *strand)
{
	if (strand->series)
		return 2 * priority_of(&strand->highs, series_size(strand->series, strand->ended));
	return strand->ended ? 0 : priority_of(&strand->highs, strand->owner.bytes);
}

static int strongest_claim_first(const void *a, const void *b)
{
	return compare_numbers(claim_of(b), claim_of(a)) ?: compare_strands(a, b);
}

static void share_series(struct history *history, struct list *strands)
{
	struct strand *strand;

	list_sort(strands, strongest_claim_first);
	for (size_t i = HISTORY_STRANDS; i < strands->count; i++)
		take_series(history, strands->items[i]);
	list_for_each(strand, strands) {
		if (strand_index >= HISTORY_STRANDS || strand->series || strand->ended)
			continue;
		give_series(history, strand);
		series_put(strand->series, history->points - 1, strand->owner.bytes,
			   strand->owner.oldest_ns);
	}
}

void strands_review(struct history *history)
{
	struct pool pool = { 0 };
	struct list strands = { 0 };
	struct track *track;

	list_for_each(track, &history->tracks) {
		for (struct strand **link = &track->strands, *strand; (strand = *link);) {
			/* One that its store still lists would come back as new. */
			if (strand->series && strand->seen != history->snapshots &&
			    !strand_matters(history, strand)) {
				free_strand(history, track, link);
				continue;
			}
			if (!strand->ended)
				highs_begin_span(&strand->highs);
			list_append(&pool, &strands, strand);
			link = &strand->next;
		}
	}
	if (strands.count > history->strands)
		share_series(history, &strands);
	pool_free(&pool);
}

bool strand_matters(const struct history *history, const struct strand *strand)
{
	return !strand->ended || strand->ended_at_limit ||
	       !series_is_stale(history, strand->series);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * A heap and Ray's store have no record of touches. A buffer that fills and a leak are then alike in
 * all but their end, so a leak takes more than growth: something must say that no end will come.
 */
#include <sys/param.h>

#include "watch/series.h"
#include "watch/spread.h"
#include "watch/strands.h"

#define LEAST_LEAK_BYTES (4 << 20)
#define LEAST_PENDING 8
#define OBJECTS (KEEPER(OBJECT) | KEEPER(OBJECT_QUEUE))

/* One process's part of a site, as of the verdict. */
struct suspect {
	const struct strand *strand;
	const struct party *owner;
	struct trend trend;
};

/* At least four standard deviations of an estimate from samples. */
static uint64_t noise_of(const struct store *store, const struct series *series)
{
	uint64_t samples = store->sample_bytes ? series->peak / store->sample_bytes : 0;
	uint64_t root = 1;

	while (root < UINT32_MAX / 2 && root * root < samples)
		root += root / 8 + 1;
	return 4 * root * store->sample_bytes;
}

/* What was freed had lived far shorter than what stays, or than the growth has gone on. */
static bool keeps_all_that_is_old(const struct suspect *suspect)
{
	const struct party *owner = suspect->owner;

	if (suspect->trend.renewed || suspect->strand->forerunner_ns > owner->oldest_ns / 2)
		return false;
	if (owner->freed_old <= owner->bytes / 16)
		return owner->longest_life_ns < owner->oldest_ns / 2;
	return owner->longest_life_ns < MIN(owner->oldest_ns, suspect->trend.span_ns) / 4;
}

static const struct keeper *object_that_keeps(const struct verdict *verdict)
{
	const struct keeper *keeper = largest_keeper(verdict->tally, OBJECTS);
	uint64_t bytes = MIN(verdict->bytes, verdict->tally->bytes);

	return keeper && keeper->bytes >= bytes / 2 ? keeper : NULL;
}

/* One that has outgrown its supposed bound has none. Each may be one over until it evicts. */
static bool is_bounded(const struct keeper *keeper)
{
	return keeper && keeper->bound && keeper->count <= keeper->bound + keeper->processes;
}

static bool judge_backlog(const struct trial *trial, const struct suspect *suspect,
			  struct verdict *verdict)
{
	const struct keeper *task = largest_keeper(verdict->tally, KEEPER(PENDING_TASK));
	const struct keeper *keeper = object_that_keeps(verdict);
	bool rising = suspect->trend.shape == SHAPE_RISING;

	if (!rising && !suspect->trend.standing)
		return false;
	if (task && verdict->tally->count >= LEAST_PENDING &&
	    kept_bytes(verdict->tally, KEEPER(PENDING_TASK)) > verdict->tally->bytes / 2 &&
	    (rising || suspect->owner->oldest_ns >= trial->patience_ns)) {
		verdict->keeper = task;
		conclude(verdict, VERDICT_BACKLOG, GROUND(PENDING_TASKS));
		return true;
	}
	if (keeper && keeper->kind == KEEPER_OBJECT_QUEUE &&
	    (rising || (keeper->count > 1 && keeper->bound && keeper->count >= keeper->bound))) {
		conclude(verdict, VERDICT_BACKLOG, GROUND(QUEUED));
		return true;
	}
	return false;
}

/* Why the growth will not end by itself, or 0. */
static uint64_t ground_for_no_end(const struct trial *trial, const struct suspect *suspect,
				  const struct verdict *verdict)
{
	uint64_t grounds = object_that_keeps(verdict) ? GROUND(UNBOUNDED) : 0;
	const struct party *last = &suspect->strand->owner;

	if (suspect->strand->ended_at_limit)
		return grounds | GROUND(KILLED_AT_LIMIT);
	if (grounds)
		return grounds;
	if (verdict->tally->native && last->exited && !last->freed_at_exit &&
	    last->bytes >= verdict->bytes)
		return GROUND(KEPT_AT_EXIT);
	return trial->patience_is_given ? GROUND(PAST_PATIENCE) : 0;
}

/* A watch may see little of a curve, but knows how fast it must have risen before. */
static bool is_slowing(const struct suspect *suspect)
{
	const struct trend *trend = &suspect->trend;
	double oldest_seconds = (double)suspect->owner->oldest_ns / NS_PER_SECOND;

	return trend->slowing || (double)trend->rate * oldest_seconds < 0.6 * (double)trend->bytes;
}

static void judge_growth(const struct trial *trial, const struct suspect *suspect,
			 struct verdict *verdict)
{
	const struct keeper *keeper = object_that_keeps(verdict);
	const struct party *owner = suspect->owner;
	uint64_t no_end = ground_for_no_end(trial, suspect, verdict);
	bool killed = suspect->strand->ended_at_limit;

	/* Blocks from before the growth say nothing of it, unless they have piled up at its pace. */
	double paced_ns = (double)verdict->bytes * NS_PER_SECOND / (double)(verdict->rate + 1);
	double grown_ns = MIN((double)owner->oldest_ns,
			      MAX((double)suspect->trend.span_ns, paced_ns));

	if (verdict->tally->importing) {
		verdict->rate = 0;
		conclude(verdict, VERDICT_TOO_EARLY, GROUND(IMPORT));
		return;
	}
	if (is_bounded(keeper)) {
		conclude(verdict, keeper->count < keeper->bound ? VERDICT_IN_USE : VERDICT_GROWING,
			 GROUND(BOUNDED));
		return;
	}
	if (!keeps_all_that_is_old(suspect)) {
		verdict->grounds |= GROUND(OLD_FREED);
		return;
	}
	verdict->grounds |= GROUND(NEVER_FREED);

	/* Near its limit a process slows down because it has no room, and then has no more time. */
	if (is_slowing(suspect) && !killed) {
		verdict->grounds |= GROUND(SLOWING);
		return;
	}
	if (suspect->trend.stopped && !killed)
		return;
	if ((grown_ns < (double)trial->patience_ns && !killed) ||
	    (!trial->patience_is_given && grown_ns < (double)owner->age_ns / 4))
		verdict->grounds |= GROUND(YOUNG);
	else if (is_slight(verdict, LEAST_LEAK_BYTES))
		verdict->grounds |= GROUND(SLIGHT);
	else if (no_end)
		conclude(verdict, VERDICT_LEAK, no_end);
	else
		verdict->grounds |= GROUND(NO_KEEPER);
}

static struct verdict judge_strand(const struct trial *trial, const struct track *track,
				   const struct strand *strand, struct trend trend)
{
	struct suspect suspect = { .strand = strand, .trend = trend };
	struct verdict verdict = verdict_by_trend(trial, track, &suspect.trend);

	suspect.owner = suspect.trend.trimmed ? &strand->crest : &strand->owner;
	verdict.ended = strand->ended;
	if (strand->ended && (!track->present || track->tally->bytes < verdict.bytes))
		verdict.tally = track->crest;
	verdict.count = suspect.owner->count;
	verdict.keeper = largest_keeper(verdict.tally, OBJECTS) ?:
								  largest_keeper(verdict.tally, ~0U);
	if (verdict.bytes && !judge_backlog(trial, &suspect, &verdict) &&
	    suspect.trend.shape == SHAPE_RISING)
		judge_growth(trial, &suspect, &verdict);
	return verdict;
}

/* A process too young to judge says nothing against those that have settled. */
static int gravity(const struct verdict *verdict)
{
	return verdict->grounds & GROUND(SHORT_WATCH) ? -VERDICT_KINDS : -(int)verdict->kind;
}

/* What the processes of a site come to, one by one. */
struct parts {
	bool any;
	struct verdict gravest; /* with the rate of all that are like it in having ended or not */
	bool any_without_series, any_rises_unfollowed;
};

static struct parts judge_parts(const struct trial *trial, const struct track *track)
{
	uint64_t live_rate = 0, ended_rate = 0;
	struct parts parts = { 0 };
	struct verdict *gravest = &parts.gravest;

	for (const struct strand *strand = track->strands; strand; strand = strand->next) {
		struct verdict part;

		if (!strand->series) {
			parts.any_without_series = true;
			parts.any_rises_unfollowed |= highs_are_steady(&strand->highs) &&
						      strand->owner.bytes >= LEAST_LEAK_BYTES;
			continue;
		}
		if (!strand_matters(trial->history, strand))
			continue;
		part = judge_strand(trial, track, strand,
				    trend_of(trial->history, strand->series, strand->ended,
					     noise_of(track->home->store, strand->series)));
		*(part.ended ? &ended_rate : &live_rate) += part.rate;
		if (!parts.any || gravity(&part) > gravity(gravest) ||
		    (gravity(&part) == gravity(gravest) && part.bytes > gravest->bytes))
			*gravest = part;
		parts.any = true;
	}
	if (gravest->rate)
		gravest->rate = gravest->ended ? ended_rate : live_rate;
	return parts;
}

/* Where processes have no series, or each gains too little to be judged, their sum is judged. */
static void add_sum(const struct trial *trial, const struct track *track, struct parts *parts)
{
	struct verdict *gravest = &parts->gravest, verdict;
	struct owners_sum sum;

	if (track->most_owners < 2 && !parts->any_without_series)
		return;
	if (!sum_owners(trial->history, track, noise_of(track->home->store, &track->series), &sum))
		return;
	if (!parts->any_without_series && parts->any &&
	    !(gravest->grounds & (GROUND(SHORT_WATCH) | GROUND(SLIGHT))) &&
	    gain_of(&sum.trend) >= (double)track->most_owners * LEAST_LEAK_BYTES)
		return;
	verdict = judge_strand(trial, track, &sum.strand, sum.trend);
	verdict.grounds |= track->most_owners > 1 ? GROUND(MANY_PROCESSES) : 0;

	/* That a sum merely grows says less than what is known of a part that grows. */
	if (!parts->any || gravest->kind >= VERDICT_TOO_EARLY ||
	    (verdict.kind <= VERDICT_BACKLOG && verdict.kind < gravest->kind))
		*gravest = verdict;
	else
		gravest->rate = MAX(gravest->rate, verdict.rate);
	parts->any = true;
}

struct verdict judge_tracked_site(const struct trial *trial, const struct track *track)
{
	const struct store_track *home = track->home;
	struct trend trend = trend_of(trial->history, &track->series,
				      !home->present || home->store->ended,
				      noise_of(home->store, &track->series));
	struct verdict whole = verdict_by_trend(trial, track, &trend), gravest;
	struct parts parts = judge_parts(trial, track);

	add_sum(trial, track, &parts);
	gravest = parts.gravest;
	if (!parts.any || (gravest.grounds & GROUND(SHORT_WATCH) && trend.shape == SHAPE_LEVEL))
		gravest = whole;
	if (parts.any_rises_unfollowed && gravest.kind >= VERDICT_TOO_EARLY) {
		gravest.kind = VERDICT_GROWING;
		gravest.grounds = GROUND(NEW_HIGHS);
	}
	if (!gravest.ended || gravest.kind >= VERDICT_TOO_EARLY)
		gravest.ended = whole.ended;
	if (gravest.kind >= VERDICT_TOO_EARLY || whole.bytes >= gravest.bytes) {
		gravest.bytes = whole.bytes;
		gravest.count = whole.count;
	} else if (gravest.tally->bytes > gravest.bytes) {
		gravest.bytes = gravest.tally->bytes;
		gravest.count = gravest.tally->count;
	}
	return gravest;
}

// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "model/group.h"
#include "watch/spread.h"

#define LEAST_PATIENCE_NS (3 * NS_PER_SECOND)

/* No training job runs for longer, so a limit that is further off is never reached. */
#define HORIZON_SECONDS (UINT64_C(90) * 24 * 3600)

static bool is_among(const struct keeper *keeper, unsigned int kinds)
{
	return keeper->kind < KEEPER_KINDS && kinds & 1U << keeper->kind;
}

const struct keeper *largest_keeper(const struct tally *tally, unsigned int kinds)
{
	const struct keeper *keeper;

	list_for_each(keeper, &tally->keepers)
		if (is_among(keeper, kinds))
			return keeper;
	return NULL;
}

uint64_t kept_bytes(const struct tally *tally, unsigned int kinds)
{
	const struct keeper *keeper;
	uint64_t bytes = 0;

	list_for_each(keeper, &tally->keepers)
		if (is_among(keeper, kinds))
			bytes += keeper->bytes;
	return bytes;
}

void conclude(struct verdict *verdict, enum verdict_kind kind, uint64_t grounds)
{
	verdict->kind = kind;
	verdict->grounds |= grounds;
}

bool is_slight(const struct verdict *verdict, uint64_t least_bytes)
{
	const struct limit *limit = &verdict->tally->store->limit;

	return verdict->bytes < least_bytes ||
	       (verdict->bytes < limit->allowed / 100 &&
		limit_room(limit) / HORIZON_SECONDS > verdict->rate);
}

struct verdict verdict_by_trend(const struct trial *trial, const struct track *track,
				const struct trend *trend)
{
	const struct tally *tally = trend->trimmed ? track->crest : track->tally;
	struct verdict verdict = {
		.track = track,
		.tally = tally,
		.span_ns = trend->span_ns,
		.patience_ns = trial->patience_ns,
		.ended = !track->home->present || track->home->store->ended,
		.bytes = trend->bytes,
		.count = trend->bytes ? tally->count : 0,
		.peak = track->series.peak,
		.rate = trend->rate,
	};

	if (trend->bytes)
		verdict.keeper = largest_keeper(tally, KEEPER(OBJECT) | KEEPER(OBJECT_QUEUE)) ?:
					 largest_keeper(tally, ~KEEPER(PIN));
	if (trend->shape == SHAPE_RISING)
		conclude(&verdict, VERDICT_GROWING,
			 GROUND(GROWS) | (trend->slowing ? GROUND(SLOWING) : 0) |
				 (trend->stopped ? GROUND(STOPPED) : 0));
	else if (trend->shape == SHAPE_LEVEL)
		conclude(&verdict, VERDICT_PLATEAU,
			 trend->falls_back ? GROUND(FALLS_BACK) : GROUND(LEVEL));
	else
		conclude(&verdict, VERDICT_TOO_EARLY,
			 trend->shape == SHAPE_STEPPED ? GROUND(ROSE_LATELY) : GROUND(SHORT_WATCH));
	return verdict;
}

/* What the site had when its keeper's items were counted. */
static uint64_t bytes_when_counted(const struct history *history, const struct verdict *verdict)
{
	const struct series *series = &verdict->track->series;
	uint64_t ago = verdict->keeper ? verdict->keeper->stale_ns : 0, unseen;
	uint64_t end = history->times_ns[series->end - 1], bytes;
	size_t point = series->end - 1;

	if (!ago || verdict->ended)
		return verdict->bytes - MIN(verdict->bytes, verdict->rate * (ago / NS_PER_SECOND));
	while (point > series->first && end - history->times_ns[point] < ago)
		point--;
	bytes = series->points[point].bytes;
	unseen = ago - MIN(ago, end - history->times_ns[point]);
	return bytes - MIN(bytes, verdict->rate * (unseen / NS_PER_SECOND));
}

static uint64_t bytes_when_full(const struct history *history, const struct verdict *verdict)
{
	const struct queue_state *queue = verdict->queue;
	const struct keeper *keeper = verdict->keeper;
	double share = 0;

	if (queue && queue->max_items)
		share = (double)queue->items / (double)queue->max_items;
	if (queue && queue->max_bytes)
		share = MAX(share, (double)queue->bytes / (double)queue->max_bytes);
	if (!queue && keeper && keeper->bound && keeper->count <= keeper->bound)
		share = (double)keeper->count / (double)keeper->bound;
	if (share <= 0)
		return 0;
	return MAX(verdict->bytes,
		   (uint64_t)MIN((double)bytes_when_counted(history, verdict) / share, 1e18));
}

/* What will be full before it has used up the room takes that much of it, and then no more. */
static void forecast(const struct store_track *home, const struct list *verdicts)
{
	uint64_t whole_room = limit_room(&home->store->limit), room = whole_room, rate = 0;
	struct pool pool = { 0 };
	struct list unbounded = { 0 };
	struct verdict *verdict;

	list_for_each(verdict, verdicts) {
		uint64_t full = verdict->full_bytes;

		if (verdict->track->home != home || !verdict->rate || verdict->ended)
			continue;
		if (full && full <= verdict->bytes + whole_room) {
			room -= MIN(room, full - MIN(full, verdict->bytes));
		} else {
			rate += verdict->rate;
			list_append(&pool, &unbounded, verdict);
		}
	}
	if (home->store->limit.kind && rate && room / rate < HORIZON_SECONDS)
		list_for_each(verdict, &unbounded)
			verdict->limit_in_ns = (uint64_t)((double)room / (double)rate * 1e9) + 1;
	pool_free(&pool);
}

/* Among those that merely grow, one that lacks only the last proof of a leak comes first. */
static bool is_suspect(const struct verdict *verdict)
{
	return verdict->grounds & (GROUND(NEVER_FREED) | GROUND(UNTOUCHED) | GROUND(ORPHANED)) &&
	       !(verdict->grounds & (GROUND(SLOWING) | GROUND(OLD_FREED) | GROUND(SLIGHT)));
}

static int gravest_first(const void *a, const void *b)
{
	const struct verdict *left = a, *right = b;
	int order = compare_numbers(MIN(left->kind, VERDICT_TOO_EARLY),
				    MIN(right->kind, VERDICT_TOO_EARLY));

	if (!order && left->kind < VERDICT_TOO_EARLY)
		order = compare_numbers(is_suspect(right), is_suspect(left)) ?:
				compare_numbers(right->rate, left->rate);
	order = order ?: compare_numbers(right->peak, left->peak);
	return order ?: compare_sites(&left->tally->site, &right->tally->site);
}

struct list judge(struct pool *pool, const struct history *history, const struct rules *rules)
{
	uint64_t by_watch = MAX(LEAST_PATIENCE_NS, history_length_ns(history) / 2);
	struct trial trial = {
		.history = history,
		.patience_ns = rules->patience_ns ?: MIN(by_watch, FULL_PATIENCE_NS),
		.patience_is_given = rules->patience_ns,
	};
	const struct store_track *home;
	struct list verdicts = { 0 };
	const struct track *track;

	list_for_each(track, &history->tracks) {
		struct verdict *verdict = pool_new(pool, struct verdict);

		*verdict = track->home->store->kind == STORE_ARENA ?
				   judge_arena_site(&trial, track) :
				   judge_tracked_site(&trial, track);
		verdict->full_bytes = bytes_when_full(history, verdict);
		list_append(pool, &verdicts, verdict);
	}
	list_for_each(home, &history->stores) {
		judge_other_sites(pool, &trial, home, &verdicts);
		forecast(home, &verdicts);
	}
	list_sort(&verdicts, gravest_first);
	return verdicts;
}

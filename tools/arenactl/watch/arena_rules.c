// SPDX-License-Identifier: GPL-2.0
/* In an arena the kernel sees touches, holders and queues, so the evidence is direct. */
#include <string.h>
#include <sys/param.h>

#include "watch/rules.h"

#define LEAST_LEAK_BYTES (1 << 20)

/* Among fewer old regions, a buffer that is sampled at random could well have none touched. */
#define LEAST_OLD_REGIONS 6

static uint64_t unused_regions(const struct usage *usage)
{
	return usage->untouched + usage->orphaned;
}

/* One in fifty may be looked at: the first frame, say, for its shape. */
static bool is_unused(const struct usage *usage)
{
	return usage->regions && unused_regions(usage) >= usage->regions - usage->regions / 50;
}

static uint64_t ground_of_unused(const struct usage *usage)
{
	return usage->orphaned > usage->untouched ? GROUND(ORPHANED) : GROUND(UNTOUCHED);
}

static bool mostly_kept_by(const struct tally *tally, unsigned int kinds)
{
	return tally->bytes && kept_bytes(tally, kinds) >= tally->bytes / 2;
}

/* The queue in which the site's blocks wait for a live consumer. */
static const struct queue_state *queue_of(const struct tally *tally)
{
	const struct keeper *keeper = largest_keeper(tally, KEEPER(QUEUE));
	const struct queue_state *queue;

	if (!keeper)
		return NULL;
	list_for_each(queue, &tally->store->queues)
		if (!strcmp(queue->name, keeper->name) && queue->consumers.count)
			return queue;
	return NULL;
}

/* Senders that wait each hold a block too, and a short queue may have less than they do. */
static bool is_backlog(const struct tally *tally, const struct trend *trend,
		       const struct queue_state *queue)
{
	if (!queue || queue->items < 2)
		return false;
	if (trend->shape == SHAPE_RISING)
		return mostly_kept_by(tally, KEEPER(QUEUE));
	return trend->standing && (mostly_kept_by(tally, KEEPER(QUEUE)) ||
				   (queue->send_wait_ns > queue->receive_wait_ns &&
				    tally->count <= 2 * (queue->items + queue->producers.count)));
}

/*
 * A buffer that is filled and emptied in turn looks like a leak each time that it fills. So the
 * filling must have taken most of its client's life: or a good part, if the watch saw all the rest.
 */
static bool has_lasted(const struct trial *trial, const struct tally *tally)
{
	uint64_t life = tally->usage.client_age_ns;
	bool seen_throughout = history_length_ns(trial->history) >= life - life / 8;

	/* A few blocks from long before do not make a filling old. */
	uint64_t age = MIN(tally->oldest_ns, 2 * tally->usage.median_age_ns);

	if (age < trial->patience_ns || tally->usage.unused_ns < trial->patience_ns / 2)
		return false;
	return trial->patience_is_given || age > (seen_throughout ? life / 4 : life - life / 4);
}

/* Half of the regions are from before the median. If there was more then, the rest was freed. */
static bool frees_old_blocks(const struct trial *trial, const struct trend *trend,
			     const struct verdict *verdict)
{
	return trend->renewed ||
	       floor_before(trial->history, &verdict->track->series, trend,
			    verdict->tally->usage.median_age_ns) > verdict->bytes / 5 * 3;
}

static void judge_growth(const struct trial *trial, const struct trend *trend,
			 struct verdict *verdict)
{
	const struct tally *tally = verdict->tally;
	const struct usage *usage = &tally->usage;

	if (trend->renewed && mostly_kept_by(tally, KEEPER(TICKET))) {
		verdict->keeper = largest_keeper(tally, KEEPER(TICKET));
		conclude(verdict, VERDICT_BACKLOG, GROUND(UNCLAIMED));
		return;
	}
	if (usage->reused && usage->reused >= usage->regions / 8) {
		conclude(verdict, VERDICT_IN_USE, GROUND(REUSED));
		return;
	}
	if (!is_unused(usage) || usage->regions < LEAST_OLD_REGIONS) {
		verdict->grounds |= usage->reused ? GROUND(SELDOM_REUSED) : GROUND(USE_UNKNOWN);
		return;
	}
	verdict->grounds |= ground_of_unused(usage);
	if (frees_old_blocks(trial, trend, verdict))
		verdict->grounds |= GROUND(OLD_FREED);
	else if (!has_lasted(trial, tally))
		verdict->grounds |= GROUND(YOUNG);
	else if (is_slight(verdict, LEAST_LEAK_BYTES))
		verdict->grounds |= GROUND(SLIGHT);
	else if (!trend->slowing && !trend->stopped)
		verdict->kind = VERDICT_LEAK;
}

/*
 * One block a minute cannot be seen in a short watch, but the blocks' ages show it: they are spread
 * evenly over the client's whole life, and the next one is not overdue.
 */
static bool grows_by_ages(const struct trial *trial, const struct tally *tally,
			  const struct trend *trend)
{
	const struct usage *usage = &tally->usage;
	uint64_t age = tally->oldest_ns, pause = age / MAX(tally->count, 1);

	return usage->regions >= LEAST_OLD_REGIONS && !trend->renewed && !trend->falls_back &&
	       age >= MAX(FULL_PATIENCE_NS, 4 * history_length_ns(trial->history)) &&
	       age >= usage->client_age_ns / 8 * 7 && usage->median_age_ns >= age / 8 * 3 &&
	       usage->median_age_ns <= age / 8 * 5 && usage->newest_ns <= 2 * pause;
}

/* Whether allocations fail or wait because of this site. */
static bool fills_its_limit(const struct tally *tally)
{
	const struct store *store = tally->store;

	return (store->refusals || store->waiters) && tally->bytes > store->bytes / 2 &&
	       limit_room(&store->limit) <
		       store->limit.allowed / 4 + 2 * tally->bytes / MAX(tally->count, 1);
}

/*
 * What does not grow is a leak only if nobody can want it, or if it is why nothing can grow. The
 * module says what is an orphan, but in recordings of release 0.1 it counted standing tickets too.
 */
static void judge_hoard(const struct trial *trial, struct verdict *verdict)
{
	uint64_t full = trial->patience_is_given ? trial->patience_ns : FULL_PATIENCE_NS;
	const struct tally *tally = verdict->tally;
	const struct usage *usage = &tally->usage;

	if (!is_unused(usage) || tally->bytes < LEAST_LEAK_BYTES)
		return;
	if (usage->regions >= LEAST_OLD_REGIONS && fills_its_limit(tally) &&
	    usage->unused_ns >= (tally->store->refusals ? trial->patience_ns : full))
		verdict->grounds = GROUND(AT_LIMIT) | ground_of_unused(usage);
	else if (usage->orphaned > usage->untouched && usage->unused_ns >= full &&
		 mostly_kept_by(tally, KEEPER(TICKET) | KEEPER(QUEUE)))
		verdict->grounds = GROUND(ORPHANED);
	else
		return;
	verdict->kind = VERDICT_LEAK;
}

struct verdict judge_arena_site(const struct trial *trial, const struct track *track)
{
	struct trend trend = trend_of(trial->history, &track->series, !track->home->present, 0);
	struct verdict verdict = verdict_by_trend(trial, track, &trend);
	const struct tally *tally = verdict.tally;
	const struct queue_state *queue = queue_of(tally);

	if (!verdict.bytes)
		return verdict;
	if (is_backlog(tally, &trend, queue)) {
		verdict.queue = queue;
		verdict.keeper = largest_keeper(tally, KEEPER(QUEUE));
		conclude(&verdict, VERDICT_BACKLOG,
			 GROUND(QUEUED) | (fills_its_limit(tally) ? GROUND(AT_LIMIT) : 0));
	} else if (trend.shape == SHAPE_RISING) {
		judge_growth(trial, &trend, &verdict);
	} else if (trend.shape != SHAPE_UNKNOWN && grows_by_ages(trial, tally, &trend)) {
		verdict.kind = VERDICT_GROWING;
		verdict.grounds = GROUND(GROWS_BY_AGES);
		verdict.span_ns = tally->oldest_ns;
		verdict.rate = tally->bytes / (tally->oldest_ns / NS_PER_SECOND);
		judge_growth(trial, &trend, &verdict);
	} else if (trend.shape != SHAPE_UNKNOWN && !trend.renewed) {
		judge_hoard(trial, &verdict);
	}
	return verdict;
}

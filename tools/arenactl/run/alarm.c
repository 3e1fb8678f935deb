// SPDX-License-Identifier: GPL-2.0
#include "run/alarm.h"

#include <sys/param.h>

#include "base/clock.h"
#include "print/describe.h"
#include "print/text.h"
#include "print/verdicts.h"

#define MOST_GROWERS 5
#define SITE_WIDTH 120

/* A job is near its limit when a tenth is left, or what it takes in this time. */
#define NEAR_SHARE 10
#define NEAR_NS (300 * NS_PER_MS)

/* A site that rose too lately to have a rate may well be the one, so it goes by its size. */
static int fastest_first(const void *a, const void *b)
{
	const struct verdict *left = a, *right = b;

	return compare_numbers(left->kind == VERDICT_PLATEAU, right->kind == VERDICT_PLATEAU) ?:
		       compare_numbers(right->rate, left->rate)				      ?:
		       compare_numbers(right->bytes, left->bytes);
}

static const char *describe_grower(const struct verdict *verdict)
{
	const char *text = textf("%s: %s", describe_site(&verdict->tally->site, SITE_WIDTH),
				 size_text(verdict->bytes));

	if (verdict->rate)
		text = joined(text, textf("+%s/s", size_text(verdict->rate)));
	if (verdict->kind == VERDICT_PLATEAU)
		text = joined(text, "level");
	return verdict->keeper ? joined(text, describe_keeper(verdict->keeper)) : text;
}

static void print_growers(const struct history *history, const struct limit *limit)
{
	struct pool pool = { 0 };
	struct list verdicts = judge(&pool, history, &(struct rules){ 0 }), growers = { 0 };
	const struct verdict *verdict;

	list_for_each(verdict, &verdicts)
		if (!verdict->ended && verdict->bytes > verdict->tally->store->bytes / 100)
			list_append(&pool, &growers, verdict);
	list_sort(&growers, fastest_first);
	complain("%s is left of %s%s", size_text(limit_room(limit)), describe_limit(limit),
		 growers.count ? "; the largest growers first:" : "");
	list_for_each(verdict, &growers)
		if (verdict_index < MOST_GROWERS)
			complain("  %s", describe_grower(verdict));
	pool_free(&pool);
}

/* Sets the forecast, and returns whether @bytes are more than ever. */
static bool follow(struct alarm *alarm, uint64_t clock_ns, uint64_t bytes, uint64_t room)
{
	bool grows = alarm->clock_ns && bytes > alarm->peak;

	alarm->limit_in_ns = 0;
	if (grows) {
		double readings = (double)room / (double)(bytes - alarm->bytes);

		alarm->limit_in_ns =
			1 + (uint64_t)MIN(readings * (double)(clock_ns - alarm->clock_ns), 1e18);
	}
	alarm->clock_ns = clock_ns;
	alarm->bytes = bytes;
	alarm->peak = MAX(alarm->peak, bytes);
	return grows;
}

static bool is_near(const struct alarm *alarm, const struct limit *limit)
{
	return limit_room(limit) <= limit->allowed / NEAR_SHARE ||
	       (limit_room(limit) <= limit->allowed / 2 && alarm->limit_in_ns <= NEAR_NS);
}

void alarm_check(struct alarm *alarm, const struct history *history,
		 const struct snapshot *snapshot)
{
	const struct limit *limit = NULL;
	const struct store *store;
	uint64_t bytes = 0;

	list_for_each(store, &snapshot->stores) {
		bytes += store->bytes - store->spilled;
		if (store->kind == STORE_HEAP && store->limit.kind)
			limit = &store->limit;
	}
	if (alarm->raised || !limit)
		return;

	/* A cgroup also sees a block fill up. A host has other jobs, and a small one is not to blame. */
	if (!follow(alarm, snapshot->clock_ns, limit->kind == LIMIT_CGROUP ? limit->used : bytes,
		    limit_room(limit)) ||
	    !is_near(alarm, limit) || bytes < limit_room(limit) / 4)
		return;
	print_growers(history, limit);
	*alarm = (struct alarm){ .raised = true };
}

// SPDX-License-Identifier: GPL-2.0
/* Growth shows among more processes and sites than a history can follow, and however it is spread. */
#include <malloc.h>

#include "support/crowd.h"
#include "test.h"

#define LAST_LINE 41
#define MIB ((double)MEBI)

static void expect_leak_at(const struct verdict *verdict, uint32_t line)
{
	ck_assert_int_eq(verdict->kind, VERDICT_LEAK);
	ck_assert_uint_eq(verdict->tally->site.line, line);
}

static double all_leak_beside_buffers(struct part part)
{
	return part.line < LAST_LINE ? 20 * MIB : part.seconds * MIB / 2;
}

TEST(a_leak_in_each_worker_is_found_beside_their_larger_buffers, .loops = 2)
{
	unsigned int workers = _i ? 1000 : 64;
	struct crowd_stage *crowd = crowd_new(workers, LAST_LINE, all_leak_beside_buffers);
	const struct verdict *verdict = crowd_watch(crowd, 25, 1);

	expect_leak_at(verdict, LAST_LINE);
	ck_assert_uint_eq(verdict->rate, workers * MEBI / 2);
	ck_assert_uint_le(crowd->stage->history.strands, HISTORY_STRANDS);
	ck_assert_uint_lt(mallinfo2().uordblks, 64 * MEBI);
}

/* The others' bursts drown it in the site's sum. */
static double one_leaks_among_bursts(struct part part)
{
	if (part.line < LAST_LINE)
		return 20 * MIB;
	return part.worker == 63 ? part.seconds * MIB / 2 : ((int)part.seconds % 2 ? 10 : 30) * MIB;
}

TEST(a_leak_in_one_worker_takes_the_place_of_a_larger_buffer)
{
	expect_leak_at(crowd_watch(crowd_new(64, LAST_LINE, one_leaks_among_bursts), 25, 1),
		       LAST_LINE);
}

/* Each gains a sample every 10 s, at a time of its own. */
static double all_leak_thinly(struct part part)
{
	return (int)(part.seconds / 10 + part.worker * 37 % 100 / 100.0) * MIB / 2;
}

static double all_leak_thinly_and_end(struct part part)
{
	if (part.worker == 0)
		return 0;
	return part.seconds > 25 + part.worker % 3 ? -1 : all_leak_thinly(part);
}

static double all_leak_thinly_after_a_slow_start(struct part part)
{
	double age = part.seconds - part.worker / 60.0;

	return age < 0 ? -1 : all_leak_thinly((struct part){ part.worker, part.line, age });
}

TEST(a_leak_that_is_too_thin_in_each_worker_is_found_in_their_sum, .loops = 3)
{
	crowd_model *models[] = { all_leak_thinly, all_leak_thinly_and_end,
				  all_leak_thinly_after_a_slow_start };
	const struct verdict *verdict = crowd_watch(crowd_new(1000, 1, models[_i]), 35, 0.5);

	expect_leak_at(verdict, 1);
	ck_assert(verdict->grounds & GROUND(MANY_PROCESSES));
}

static double all_leak_slowly(struct part part)
{
	return part.seconds * 4096;
}

TEST(a_leak_that_would_take_each_worker_too_long_to_matter_is_found_in_their_sum)
{
	expect_leak_at(crowd_watch(crowd_new(64, 1, all_leak_slowly), 86400, 3600), 1);
}

static double workers_keep_starting(struct part part)
{
	return part.seconds < part.worker / 4.0 ? -1 : MIB;
}

static double workers_are_replaced(struct part part)
{
	double age = part.seconds + 5 - part.worker / 3.0;

	return age < 0 || age >= 5 ? -1 : (age < 1 ? 1 : 2) * MIB;
}

TEST(workers_that_start_or_are_replaced_are_no_growth, .loops = 2)
{
	struct crowd_stage *crowd = crowd_new(120, LAST_LINE,
					      _i ? workers_are_replaced : workers_keep_starting);

	ck_assert_int_ge(crowd_watch(crowd, 30, 0.5)->kind, VERDICT_TOO_EARLY);
}

static double last_of_many_sites_leaks(struct part part)
{
	return part.line < 2 * HISTORY_TRACKS ? 100 * MIB : part.seconds * MIB;
}

TEST(a_leak_is_named_among_more_larger_sites_than_are_followed)
{
	expect_leak_at(crowd_watch(crowd_new(1, 2 * HISTORY_TRACKS, last_of_many_sites_leaks), 25,
				   1),
		       2 * HISTORY_TRACKS);
}

static double each_site_creeps(struct part part)
{
	return MIB + part.seconds * 4096;
}

static double ever_more_sites(struct part part)
{
	return part.line <= part.seconds * 120 ? MIB : 0;
}

TEST(growth_that_is_too_thin_at_each_site_is_found_in_their_sum, .loops = 2)
{
	struct crowd_stage *crowd = crowd_new(1, 3000, _i ? ever_more_sites : each_site_creeps);
	const struct verdict *verdict = crowd_watch(crowd, 25, 1);

	ck_assert_int_eq(verdict->kind, VERDICT_GROWING);
	ck_assert(verdict->grounds & GROUND(MANY_SITES));
	ck_assert_uint_eq(verdict->rate, _i ? 120 * MEBI : 3000 * 4096);
}

static double one_leaks_among_bursts_and_growth(struct part part)
{
	return part.line < LAST_LINE ? (100 + part.seconds) * MIB : one_leaks_among_bursts(part);
}

TEST(a_growing_worker_that_cannot_be_followed_is_still_told_of)
{
	struct crowd_stage *crowd = crowd_new(64, LAST_LINE, one_leaks_among_bursts_and_growth);
	const struct verdict *last;
	struct list verdicts;

	crowd_watch(crowd, 25, 1);
	verdicts = judge(&crowd->moment, &crowd->stage->history, &crowd->stage->rules);
	last = verdicts.items[verdicts.count - 1];
	ck_assert_uint_eq(last->tally->site.line, LAST_LINE);
	ck_assert_int_eq(last->kind, VERDICT_GROWING);
}

TEST(more_stores_than_can_be_followed_are_not_seen_whole)
{
	struct stage *stage = stage_new(STORE_ARENA);

	for (uint64_t id = 100; stage->snapshot.stores.count <= HISTORY_STORES; id++) {
		struct store *store = pool_new(&stage->pool, struct store);

		stage_shoot(stage, 0);
		ck_assert_uint_eq(stage->history.unseen.count, 0);
		*store = (struct store){ .id = id, .name = "more" };
		list_append(&stage->pool, &stage->snapshot.stores, store);
	}
	stage_shoot(stage, 1);
	ck_assert_uint_eq(stage->history.unseen.count, 1);
}

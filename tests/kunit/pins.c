// SPDX-License-Identifier: GPL-2.0
/* Counted pins on ranges of pages. */

#include "fixture.h"
#include "pin.h"

#include <linux/prandom.h>

#define PAGES 32

static void overlapping_pins_count_a_page_once(struct kunit *test)
{
	u64 offset = fixture_alloc(test, 0, 0, oa_bytes(PAGES), 0).offset;

	KUNIT_ASSERT_EQ(test, fixture_pin(test, 0, offset, 0, 10), 0);
	KUNIT_ASSERT_EQ(test, fixture_pin(test, 0, offset, 5, 15), 0);
	KUNIT_EXPECT_EQ(test, fixture_arena(test)->totals.pinned, 15);
	KUNIT_ASSERT_EQ(test, fixture_unpin(test, 0, offset, 0, 10), 0);
	KUNIT_EXPECT_EQ(test, fixture_arena(test)->totals.pinned, 10);
}

static void unpinning_the_middle_leaves_both_ends(struct kunit *test)
{
	u64 offset = fixture_alloc(test, 0, 0, oa_bytes(PAGES), 0).offset;
	struct oa_region *region = fixture_region(test, offset);
	pgoff_t start = offset >> PAGE_SHIFT;

	KUNIT_ASSERT_EQ(test, fixture_pin(test, 0, offset, 0, PAGES), 0);
	KUNIT_ASSERT_EQ(test, fixture_unpin(test, 0, offset, 8, 12), 0);
	KUNIT_EXPECT_EQ(test, oa_pins_count(region, start, start + 8), 8);
	KUNIT_EXPECT_EQ(test, oa_pins_count(region, start + 8, start + 12), 0);
	KUNIT_EXPECT_EQ(test, region->pinned, PAGES - 4);
}

static void unpinning_across_a_gap_changes_nothing(struct kunit *test)
{
	u64 offset = fixture_alloc(test, 0, 0, oa_bytes(PAGES), 0).offset;

	KUNIT_ASSERT_EQ(test, fixture_pin(test, 0, offset, 0, 4), 0);
	KUNIT_ASSERT_EQ(test, fixture_pin(test, 0, offset, 5, 8), 0);
	KUNIT_EXPECT_EQ(test, fixture_unpin(test, 0, offset, 0, 8), -ENOENT);
	KUNIT_EXPECT_EQ(test, fixture_arena(test)->totals.pinned, 7);
}

static void a_clients_end_drops_its_pins_and_no_others(struct kunit *test)
{
	struct objarena_ioc_block block = fixture_alloc(test, 0, 0, oa_bytes(PAGES), 0), claimed;

	KUNIT_ASSERT_EQ(test, fixture_claim(test, 1, fixture_share(test, 0, block, 0), &claimed),
			0);
	KUNIT_ASSERT_EQ(test, fixture_pin(test, 0, block.offset, 0, 20), 0);
	KUNIT_ASSERT_EQ(test, fixture_pin(test, 1, block.offset, 18, 21), 0);
	KUNIT_EXPECT_EQ(test, fixture_unpin(test, 1, block.offset, 0, 1), -ENOENT);
	fixture_end_client(test, 0);
	KUNIT_EXPECT_EQ(test, fixture_arena(test)->totals.pinned, 3);
}

static void random_pins_agree_with_a_count_per_page(struct kunit *test)
{
	u64 offset = fixture_alloc(test, 0, 0, oa_bytes(PAGES), 0).offset;
	struct rnd_state random;
	u8 counts[PAGES] = {};
	int step, page;

	prandom_seed_state(&random, 2);
	for (step = 0; step < 500; step++) {
		int first = prandom_u32_state(&random) % PAGES;
		int end = min(first + 1 + (int)(prandom_u32_state(&random) % 8), PAGES);
		int change = prandom_u32_state(&random) % 3 ? -1 : 1;
		long pinned = 0;

		if (change > 0) {
			KUNIT_ASSERT_EQ(test, fixture_pin(test, 0, offset, first, end), 0);
		} else {
			change = memchr(counts + first, 0, end - first) ? 0 : -1;
			KUNIT_ASSERT_EQ(test, fixture_unpin(test, 0, offset, first, end),
					change ? 0 : -ENOENT);
		}
		for (page = first; page < end; page++)
			counts[page] += change;
		for (page = 0; page < PAGES; page++)
			pinned += counts[page] > 0;
		KUNIT_ASSERT_EQ(test, fixture_arena(test)->totals.pinned, pinned);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(overlapping_pins_count_a_page_once),
	KUNIT_CASE(unpinning_the_middle_leaves_both_ends),
	KUNIT_CASE(unpinning_across_a_gap_changes_nothing),
	KUNIT_CASE(a_clients_end_drops_its_pins_and_no_others),
	KUNIT_CASE(random_pins_agree_with_a_count_per_page),
	{},
};

static struct kunit_suite suite = {
	.name = "objarena_pins",
	.init = fixture_init,
	.exit = fixture_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);

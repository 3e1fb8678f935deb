// SPDX-License-Identifier: GPL-2.0
/* The extent tree, by itself. */

#include "extent.h"

#include <kunit/test.h>
#include <linux/prandom.h>

#define START 1000
#define PAGES 256

static void full_zone_refuses_and_a_removal_makes_room(struct kunit *test)
{
	struct oa_extent low, high, more;
	struct oa_zone zone;

	oa_zone_init(&zone, START, START + PAGES);
	KUNIT_EXPECT_EQ(test, oa_extent_insert(&zone, &more, PAGES + 1), -ENOSPC);
	KUNIT_ASSERT_EQ(test, oa_extent_insert(&zone, &low, 56), 0);
	KUNIT_ASSERT_EQ(test, oa_extent_insert(&zone, &high, PAGES - 56), 0);
	KUNIT_EXPECT_EQ(test, oa_extent_insert(&zone, &more, 1), -ENOSPC);

	oa_extent_remove(&zone, &low);
	KUNIT_EXPECT_EQ(test, oa_extent_insert(&zone, &more, 57), -ENOSPC);
	KUNIT_ASSERT_EQ(test, oa_extent_insert(&zone, &more, 56), 0);
	KUNIT_EXPECT_EQ(test, more.start, START);
}

static void neighbouring_gaps_join(struct kunit *test)
{
	struct oa_extent extents[4], wide;
	struct oa_zone zone;
	int i;

	oa_zone_init(&zone, START, START + 40);
	for (i = 0; i < ARRAY_SIZE(extents); i++)
		KUNIT_ASSERT_EQ(test, oa_extent_insert(&zone, &extents[i], 10), 0);
	oa_extent_remove(&zone, &extents[0]);
	oa_extent_remove(&zone, &extents[2]);
	KUNIT_EXPECT_EQ(test, oa_extent_insert(&zone, &wide, 11), -ENOSPC);

	oa_extent_remove(&zone, &extents[1]);
	KUNIT_ASSERT_EQ(test, oa_extent_insert(&zone, &wide, 30), 0);
	KUNIT_EXPECT_EQ(test, wide.start, START);
}

static void a_page_leads_to_its_extent_or_else_the_next(struct kunit *test)
{
	struct oa_extent first, gap, last;
	struct oa_zone zone;

	oa_zone_init(&zone, START, START + PAGES);
	KUNIT_ASSERT_EQ(test, oa_extent_insert(&zone, &first, 4), 0);
	KUNIT_ASSERT_EQ(test, oa_extent_insert(&zone, &gap, 4), 0);
	KUNIT_ASSERT_EQ(test, oa_extent_insert(&zone, &last, 4), 0);
	oa_extent_remove(&zone, &gap);

	KUNIT_EXPECT_PTR_EQ(test, oa_extent_from(&zone, 0), &first);
	KUNIT_EXPECT_PTR_EQ(test, oa_extent_from(&zone, START + 3), &first);
	KUNIT_EXPECT_PTR_EQ(test, oa_extent_from(&zone, START + 4), &last);
	KUNIT_EXPECT_PTR_EQ(test, oa_extent_from(&zone, START + 11), &last);
	KUNIT_EXPECT_NULL(test, oa_extent_from(&zone, START + 12));
}

static void random_use_agrees_with_first_fit_in_a_bitmap(struct kunit *test)
{
	struct oa_extent *extents = kunit_kcalloc(test, 64, sizeof(*extents), GFP_KERNEL);
	DECLARE_BITMAP(used, PAGES) = {};
	struct rnd_state random;
	struct oa_zone zone;
	int step;

	KUNIT_ASSERT_NOT_NULL(test, extents);
	prandom_seed_state(&random, 1);
	oa_zone_init(&zone, START, START + PAGES);
	for (step = 0; step < 3000; step++) {
		struct oa_extent *extent = &extents[prandom_u32_state(&random) % 64];
		unsigned int pages = 1 + prandom_u32_state(&random) % 16;
		unsigned long lowest = bitmap_find_next_zero_area(used, PAGES, 0, pages, 0);

		if (extent->pages) {
			oa_extent_remove(&zone, extent);
			bitmap_clear(used, extent->start - START, extent->pages);
			extent->pages = 0;
		} else if (lowest >= PAGES) {
			KUNIT_ASSERT_EQ(test, oa_extent_insert(&zone, extent, pages), -ENOSPC);
		} else {
			KUNIT_ASSERT_EQ(test, oa_extent_insert(&zone, extent, pages), 0);
			KUNIT_ASSERT_EQ(test, extent->start, START + lowest);
			bitmap_set(used, lowest, pages);
		}
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(full_zone_refuses_and_a_removal_makes_room),
	KUNIT_CASE(neighbouring_gaps_join),
	KUNIT_CASE(a_page_leads_to_its_extent_or_else_the_next),
	KUNIT_CASE(random_use_agrees_with_first_fit_in_a_bitmap),
	{},
};

static struct kunit_suite suite = { .name = "objarena_extents", .test_cases = cases };

kunit_test_suite(suite);

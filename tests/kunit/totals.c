// SPDX-License-Identifier: GPL-2.0
/* The running totals, against a walk of the regions. */

#include "fixture.h"
#include "alloc.h"
#include "cgroup.h"
#include "site.h"

#include <linux/prandom.h>

#define BLOCKS 16

static void add_region(struct oa_totals *totals, const struct oa_region *region)
{
	totals->regions++;
	totals->bytes += region->whole.length;
	totals->resident += oa_region_resident(region);
	totals->pinned += region->pinned;
}

/* Whether the totals of @region's line, site and cgroup are the sums of their regions. */
static bool groups_balance(struct oa_arena *arena, const struct oa_region *region)
{
	struct oa_totals line = {}, site = {}, cgroup = {};
	struct oa_region *other;

	oa_for_each_region(arena, other) {
		if (other->line == region->line)
			add_region(&line, other);
		if (other->line->site == region->line->site)
			add_region(&site, other);
		if (other->cgroup == region->cgroup)
			add_region(&cgroup, other);
	}
	return !memcmp(&line, &region->line->totals, sizeof(line)) &&
	       !memcmp(&site, &region->line->site->totals, sizeof(site)) &&
	       !memcmp(&cgroup, &region->cgroup->totals, sizeof(cgroup)) &&
	       region->cgroup->charged == cgroup.resident + region->cgroup->warm;
}

static bool books_balance(struct oa_arena *arena)
{
	struct oa_totals all = {};
	struct oa_region *region;
	bool balanced = true;

	oa_arena_lock(arena);
	oa_for_each_region(arena, region) {
		add_region(&all, region);
		balanced &= groups_balance(arena, region);
	}
	balanced &= !memcmp(&all, &arena->totals, sizeof(all));
	balanced &= oa_arena_resident(arena) == arena->mapping->nrpages;
	oa_arena_unlock(arena);
	return balanced;
}

static void a_block_counts_its_bytes_and_its_whole_pages(struct kunit *test)
{
	struct oa_arena *arena = fixture_arena(test);

	fixture_alloc(test, 0, 0, PAGE_SIZE + 1, 0);
	fixture_alloc(test, 1, 0, 0, 0);
	KUNIT_EXPECT_EQ(test, arena->totals.regions, 2);
	KUNIT_EXPECT_EQ(test, arena->totals.bytes, PAGE_SIZE + 1);
	KUNIT_EXPECT_EQ(test, arena->totals.resident, 3);
	KUNIT_EXPECT_TRUE(test, books_balance(arena));
}

static void a_full_budget_refuses_and_a_release_makes_room(struct kunit *test)
{
	struct objarena_ioc_block all = fixture_alloc(test, 0, 0, oa_bytes(FIXTURE_BUDGET_PAGES),
						      0);
	struct fixture *fixture = test->priv;
	struct objarena_ioc_alloc more = { .length = 1, .site = fixture->sites[1] };

	KUNIT_EXPECT_EQ(test, fixture_call(test, 1, oa_ioctl_alloc, &more), -ENOMEM);
	KUNIT_EXPECT_EQ(test, more.refusal.limit, OBJARENA_LIMIT_BUDGET);
	KUNIT_EXPECT_EQ(test, more.refusal.used, oa_bytes(FIXTURE_BUDGET_PAGES));

	KUNIT_ASSERT_EQ(test, fixture_release(test, 0, &all), 0);
	KUNIT_EXPECT_EQ(test, fixture_call(test, 1, oa_ioctl_alloc, &more), 0);
	KUNIT_EXPECT_EQ(test, fixture->arena->peak, FIXTURE_BUDGET_PAGES);
	KUNIT_EXPECT_TRUE(test, books_balance(fixture->arena));
}

static void a_dead_owner_keeps_its_line(struct kunit *test)
{
	struct objarena_ioc_block block = fixture_alloc(test, 0, 0, oa_bytes(3), 0);
	struct oa_line *line = fixture_region(test, block.offset)->line;

	fixture_alloc(test, 0, 0, oa_bytes(5), 0);
	fixture_share(test, 0, block, 0);
	KUNIT_EXPECT_EQ(test, line->totals.resident, 8);
	fixture_end_client(test, 0);
	KUNIT_EXPECT_EQ(test, line->totals.resident, 3);
	KUNIT_EXPECT_TRUE(test, books_balance(fixture_arena(test)));
}

static void the_books_balance_after_each_random_step(struct kunit *test)
{
	struct objarena_ioc_block *blocks = kunit_kcalloc(test, BLOCKS, sizeof(*blocks),
							  GFP_KERNEL);
	struct rnd_state random;
	int step;

	KUNIT_ASSERT_NOT_NULL(test, blocks);
	prandom_seed_state(&random, 3);
	for (step = 0; step < 200; step++) {
		int index = prandom_u32_state(&random) % BLOCKS, client = index % FIXTURE_CLIENTS;
		struct objarena_ioc_block *block = &blocks[index];
		u32 choice = prandom_u32_state(&random);

		if (!block->hold) {
			*block = fixture_alloc(test, client, choice % FIXTURE_SITES,
					       PAGE_SIZE + choice % oa_bytes(12), 0);
		} else if (choice % 3) {
			KUNIT_ASSERT_EQ(test, fixture_release(test, client, block), 0);
			block->hold = 0;
		} else {
			KUNIT_ASSERT_EQ(test, fixture_pin(test, client, block->offset, 0, 1), 0);
		}
		KUNIT_ASSERT_TRUE_MSG(test, books_balance(fixture_arena(test)), "step %d", step);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_block_counts_its_bytes_and_its_whole_pages),
	KUNIT_CASE(a_full_budget_refuses_and_a_release_makes_room),
	KUNIT_CASE(a_dead_owner_keeps_its_line),
	KUNIT_CASE(the_books_balance_after_each_random_step),
	{},
};

static struct kunit_suite suite = {
	.name = "objarena_totals",
	.init = fixture_init,
	.exit = fixture_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);

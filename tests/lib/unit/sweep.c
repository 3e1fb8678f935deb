// SPDX-License-Identifier: GPL-2.0
/* What is left of sites that are no longer used, and what a return to them costs. */
#include "lib/arena.h" /* first, as its parameters are called arena too */
#include "lib/heap.h"
#include "tests/lib/double/ledger.h"
#include "tests/lib/support/library.h"

#define BOUND 600

ARENA_TEST(a_tag_for_each_step_leaves_a_bounded_number_of_everything, .loops = 2)
{
	unsigned int nr_bins = 0;
	char tag[16];

	OK(objarena_release(arena, MUST(objarena_alloc(arena, SMALL))));
	for (int step = 0; step < 10 * BOUND; step++) {
		snprintf(tag, sizeof(tag), "step %d", step);
		OK(objarena_push_tag(tag));
		OK(objarena_release(arena, MUST(objarena_alloc(arena, EITHER_SIZE))));
		OK(objarena_pop_tag());
		REQUIRE(arena->nr_slabs < BOUND, "empty slabs pile up");
	}
	ck_assert_uint_lt(ledger->nr_sites - ledger->nr_forgotten_sites, BOUND);
	oa_lock();
	for (struct oa_site_bins *site = oa_thread.heaps->sites; site; site = site->next)
		nr_bins++;
	oa_unlock();
	ck_assert_uint_lt(nr_bins, BOUND);
	ck_assert_uint_lt(oa_thread.heaps->nr_routes, BOUND);
}

ARENA_TEST(a_program_that_goes_round_many_sites_soon_tells_of_none)
{
	static struct objarena_site sites[2 * BOUND];
	unsigned int told = 0;

	for (size_t i = 0; i < ARRAY_SIZE(sites); i++)
		sites[i] = (struct objarena_site)OBJARENA_SITE_INIT("a.py", i, NULL);
	for (int round = 0; round < 5; round++) {
		told = ledger->nr_sites;
		for (size_t i = 0; i < ARRAY_SIZE(sites); i++)
			OK(objarena_release(arena,
					    MUST(objarena_alloc_at(arena, LARGE, &sites[i]))));
	}
	ck_assert_uint_eq(ledger->nr_sites, told);
}

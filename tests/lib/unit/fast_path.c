// SPDX-License-Identifier: GPL-2.0
/* What the common path does not do, as the double counts it. */
#include "lib/heap.h"
#include "tests/lib/double/ledger.h"
#include "tests/lib/support/library.h"

/* Returns how many calls reached the device. */
static uint64_t churn(int count)
{
	uint64_t before = ledger->nr_calls;

	for (int i = 0; i < count; i++)
		OK(objarena_release(arena, MUST(objarena_alloc(arena, 16 + i % 100 * 40))));
	return ledger->nr_calls - before;
}

/* Holding the lock keeps the janitor away, and would hang a path that took it. */
ARENA_TEST(the_common_path_takes_no_lock_and_makes_no_call)
{
	for (bool warm = false; !warm;) {
		while (churn(100))
			;
		oa_lock();
		warm = oa_heap_is_open(oa_thread.heap, arena);
		if (warm)
			ck_assert_int_eq(churn(100000), 0);
		oa_unlock();
	}
}

ARENA_TEST(the_fast_paths_stay_shut_where_the_kernel_has_no_membarrier)
{
	urcu_bp_has_sys_membarrier = 0;
	churn(1000);
	ck_assert_ptr_eq(oa_thread.heap, &oa_no_heap);
}

ARENA_TEST(the_fast_paths_do_not_end_a_read_section_of_the_program)
{
	churn(100);
	urcu_bp_read_lock();
	ck_assert_ptr_null(oa_quick_read_lock());
	OK(objarena_release(arena, NULL));
	ck_assert(urcu_bp_read_ongoing());
	urcu_bp_read_unlock();
}

ARENA_TEST(many_large_blocks_are_released_in_few_calls)
{
	static struct objarena_block blocks[2 * OBJARENA_BATCH_MAX];
	uint64_t before;

	for (size_t i = 0; i < ARRAY_SIZE(blocks); i++)
		blocks[i].data = MUST(objarena_alloc(arena, 20000));
	before = ledger->nr_calls;
	ck_assert_int_eq(objarena_release_many(arena, blocks, ARRAY_SIZE(blocks)),
			 ARRAY_SIZE(blocks));
	ck_assert_int_eq(ledger->nr_calls - before, 2);
}

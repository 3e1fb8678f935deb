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
		churn(100);
		oa_lock();
		warm = oa_heap_is_open(oa_thread.heap, arena);
		if (warm)
			ck_assert_int_eq(churn(100000), 0);
		oa_unlock();
	}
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

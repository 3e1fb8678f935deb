// SPDX-License-Identifier: GPL-2.0
/* Pins and prefetch, and slabs under a spill. */
#include "tests/lib/support/library.h"

/* A page that is busy for a moment needs another try. */
static void spill_everything(void)
{
	WAIT_UNTIL((spill_all(id_of(arena)), !in_use(arena)));
}

ARENA_TEST(pins_are_counted_and_go_with_the_last_hold, .loops = 2)
{
	char *data = MUST(objarena_alloc(arena, EITHER_SIZE));

	FAILS(objarena_unpin(arena, data, 1), ENOENT, "pair each unpin");
	for (int i = 0; i < 2; i++)
		OK(objarena_pin(arena, data + 8, 8));
	for (int i = 0; i < 2; i++) {
		ck_assert_int_eq(info_of(arena).pinned, PAGE);
		OK(objarena_unpin(arena, data + 8, 8));
	}
	ck_assert_int_eq(info_of(arena).pinned, 0);
	FAILS(objarena_unpin(arena, data + 8, 8), ENOENT, "pair each unpin");
	OK(objarena_pin(arena, data, EITHER_SIZE));
	OK(objarena_release(arena, data));
	ck_assert_int_eq(info_of(arena).pinned, 0);
}

ARENA_TEST(a_range_must_lie_in_one_held_block, .loops = 2)
{
	char *data = MUST(objarena_alloc(arena, EITHER_SIZE));

	OK(objarena_pin(arena, data, 0));
	FAILS(objarena_pin(arena, data + 1, EITHER_SIZE), ERANGE, "past the end");
	FAILS(objarena_prefetch(arena, data, EITHER_SIZE + 1), ERANGE, "past the end");
	ck_assert_int_lt(objarena_pin(arena, data + 1, SIZE_MAX), 0);
	FAILS(objarena_pin(arena, &data, 1), EFAULT, "is not in arena");
	ck_assert_int_eq(info_of(arena).pinned, 0);
	OK(objarena_release(arena, data));
	FAILS(objarena_pin(arena, data, 1), ENOENT, "no such hold");
	FAILS(objarena_prefetch(arena, data, 1), ENOENT, "no such hold");
}

ARENA_TEST(pin_and_prefetch_restore_a_block, .loops = 4)
{
	size_t size = _i % 2 ? LARGE : SMALL;
	void *data = alloc_filled(arena, size, 1);

	spill_everything();
	if (_i / 2) {
		OK(objarena_pin(arena, data, size));
		ck_assert_int_eq(info_of(arena).spilled, 0);
	} else {
		OK(objarena_prefetch(arena, data, size));
		WAIT_UNTIL(!info_of(arena).spilled);
	}
	ASSERT_PATTERN(data, size, 1);
	OK(objarena_release(arena, data));
}

ARENA_TEST(releasing_never_touches_a_spilled_slab)
{
	struct batch batch = batch_alloc(1000, SMALL);

	spill_everything();
	for (size_t i = 0; i < batch.count; i++)
		OK(objarena_release(arena, batch.blocks[i]));
	ck_assert_int_eq(in_use(arena), 0);
}

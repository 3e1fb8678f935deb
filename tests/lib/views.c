// SPDX-License-Identifier: GPL-2.0
/* Private views. */
#include "support/library.h"

static char *view_of(const void *data)
{
	return MUST(objarena_map_private(arena, data));
}

ARENA_TEST(writes_to_a_view_reach_neither_the_block_nor_another_view, .loops = 2)
{
	char *data = alloc_filled(arena, EITHER_SIZE, 1);
	char *first = view_of(data), *second;

	ASSERT_PATTERN(first, EITHER_SIZE, 1);
	pattern_fill(first, EITHER_SIZE, 2);
	second = view_of(data);
	ASSERT_PATTERN(second, EITHER_SIZE, 1);
	pattern_fill(second, EITHER_SIZE, 3);
	ASSERT_PATTERN(data, EITHER_SIZE, 1);
	ASSERT_PATTERN(first, EITHER_SIZE, 2);

	OK(objarena_unmap_private(arena, first));
	ASSERT_PATTERN(second, EITHER_SIZE, 3);
	ASSERT_PATTERN(view_of(data), EITHER_SIZE, 1); /* closing the arena ends this one */
	OK(objarena_unmap_private(arena, second));
	OK(objarena_release(arena, data));
}

ARENA_TEST(a_read_only_hold_has_a_writable_view, .loops = 2)
{
	struct objarena_ticket ticket;
	char *data, *view;

	OK(objarena_share(arena, alloc_filled(arena, EITHER_SIZE, 1), OBJARENA_SHARE_MOVE,
			  &ticket));
	data = MUST(objarena_claim(arena, &ticket, NULL));
	view = view_of(data);
	pattern_fill(view, EITHER_SIZE, 2);
	ASSERT_PATTERN(data, EITHER_SIZE, 1);
	OK(objarena_unmap_private(arena, view));
	OK(objarena_release(arena, data));
}

ARENA_TEST(a_view_is_aligned_as_its_block_is_even_if_that_is_empty)
{
	for (size_t alignment = 16; alignment <= PAGE; alignment *= 4) {
		char *data = MUST(objarena_aligned_alloc(arena, alignment, 0));
		char *view = view_of(data);

		ck_assert_int_eq((uintptr_t)view % alignment, 0);
		OK(objarena_unmap_private(arena, view));
		OK(objarena_release(arena, data));
	}
}

ARENA_TEST(views_of_ranges_are_apart_even_where_they_share_a_page)
{
	static const size_t ranges[][2] = {
		{ 1, 40 * KIB },
		{ 40 * KIB + 1, 20 * KIB },
		{ 0, 128 * KIB },
		{ 99 * KIB, 5 },
	};
	char *data = alloc_filled(arena, 128 * KIB, 1), *views[ARRAY_SIZE(ranges)];

	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
		views[i] = MUST(objarena_map_private_range(arena, data + *ranges[i], ranges[i][1]));
		ck_assert(!memcmp(views[i], data + *ranges[i], ranges[i][1]));
		pattern_fill(views[i], ranges[i][1], 2 + i);
	}
	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
		ASSERT_PATTERN(views[i], ranges[i][1], 2 + i);
		OK(objarena_unmap_private(arena, views[i]));
	}
	ASSERT_PATTERN(view_of(data), 128 * KIB, 1);
	FAILS_NULL(objarena_map_private_range(arena, data + 1, 128 * KIB), ERANGE, "past the end");
	OK(objarena_release(arena, data));
}

ARENA_TEST(a_wrong_pointer_for_a_view_is_refused, .loops = 2)
{
	char *data = alloc_filled(arena, EITHER_SIZE, 1), *view = view_of(data);

	FAILS_NULL(objarena_map_private(NULL, data), EINVAL, "handle is NULL");
	FAILS_NULL(objarena_map_private(arena, view), EFAULT, "is not in arena");
	FAILS_NULL(objarena_map_private(arena, data + 16), ENOENT, "16 bytes into a block");
	FAILS(objarena_unmap_private(arena, data), ENOENT, "none that starts there");
	FAILS(objarena_unmap_private(arena, view + 16), ENOENT, "none that starts there");
	OK(objarena_unmap_private(arena, NULL));
	OK(objarena_unmap_private(arena, view));
	FAILS(objarena_unmap_private(arena, view), ENOENT, "ended already");
	OK(objarena_release(arena, data));
	FAILS_NULL(objarena_map_private(arena, data), ENOENT, "no such hold");
}

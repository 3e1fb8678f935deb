// SPDX-License-Identifier: GPL-2.0
/* The budget: what fits, and what a refusal says. */
#include "support/system.h"

TEST(a_full_arena_refuses_and_names_its_sites)
{
	struct objarena *arena = open_arena(.budget = 64 * MIB, .flags = OBJARENA_OPEN_NO_SPILL);
	struct objarena_site *replay = OBJARENA_HERE;
	struct objarena_site *weights = OBJARENA_HERE;
	const char *first, *second;
	void *blocks[8];

	for (int i = 0; i < 8; i++)
		blocks[i] = alloc_filled_at(arena, 8 * MIB, i, i < 2 ? weights : replay);

	ck_assert(!objarena_alloc(arena, 8 * MIB) && errno == ENOMEM);
	ASSERT_CONTAINS(objarena_last_error(), "budget");
	first = strstr(objarena_last_error(), format("space.c:%lu", replay->line));
	second = strstr(objarena_last_error(), format("space.c:%lu", weights->line));
	ck_assert_msg(first && second > first, "not by size: %s", objarena_last_error());

	for (int i = 0; i < 8; i++)
		ASSERT_PATTERN(blocks[i], 8 * MIB, i);
	ck_assert_int_eq(json_int(books_of(id_of(arena)), "resident_bytes"), 64 * MIB);

	OK(objarena_release(arena, blocks[0]));
	alloc_filled(arena, 8 * MIB, 8);
}

TEST(a_large_block_fits_between_scattered_small_ones)
{
	struct objarena *arena = open_arena(.budget = 32 * MIB, .flags = OBJARENA_OPEN_NO_SPILL);
	void *blocks[32], *large;

	for (int i = 0; i < 32; i++)
		blocks[i] = alloc_filled(arena, MIB, i);
	ck_assert_ptr_null(objarena_alloc(arena, MIB));
	for (int i = 0; i < 32; i += 2)
		OK(objarena_release(arena, blocks[i]));

	large = alloc_filled(arena, 16 * MIB, 32);

	for (int i = 1; i < 32; i += 2)
		ASSERT_PATTERN(blocks[i], MIB, i);
	ASSERT_PATTERN(large, 16 * MIB, 32);
	ck_assert_int_eq(json_int(books_of(id_of(arena)), "peak_bytes"), 32 * MIB);
}

// SPDX-License-Identifier: GPL-2.0
/* Private views, under all that the module does to pages. */
#include <sys/mman.h>
#include <sys/resource.h>

#include "support/memory.h"
#include "support/system.h"
#include "support/text.h"

/* For a case with .loops = 2: small folios, and then huge ones. */
#define EITHER_SIZE (_i ? 4 * MIB : 64 * KIB)

static struct objarena *arena;
static char *block, *view;
static size_t size;

/* The view has read every page, and written to the first half. */
static void make_view(size_t bytes)
{
	size = bytes;
	arena = open_arena(.budget = 64 * MIB);
	block = alloc_filled(arena, size, 1);
	view = MUST(objarena_map_private(arena, block));
	ASSERT_PATTERN(view, size, 1);
	pattern_fill(view, size / 2, 2);
}

static void check_view(void)
{
	ASSERT_PATTERN(view, size / 2, 2);
	ck_assert(!memcmp(view + size / 2, block + size / 2, size / 2));
	ASSERT_PATTERN(block, size, 1);
}

/* Unlike the counters of status, smaps is exact. */
static int64_t private_bytes(void)
{
	return read_field("/proc/self/smaps_rollup", "Anonymous:") * (int64_t)KIB;
}

TEST(only_written_pages_cost_memory_and_only_until_the_end)
{
	int64_t before = private_bytes();

	make_view(16 * MIB);
	ck_assert_int_eq((private_bytes() - before + MIB / 2) / MIB, 8);
	OK(objarena_unmap_private(arena, view));
	ck_assert_int_lt(private_bytes() - before, MIB);
}

TEST(private_pages_survive_a_forced_spill, .loops = 2)
{
	make_view(EITHER_SIZE);
	OK(objarena_pin(arena, block, size));
	ck_assert_int_eq(spill_all(id_of(arena)), size);
	ASSERT_PATTERN(view, size / 2, 2);
	ck_assert_int_eq(bytes_in_core(block, size), 0);
	check_view();

	/* The first touch of a spilled page may also be a write. */
	ck_assert_int_eq(spill_all(id_of(arena)), size);
	view[size - 1] ^= 1;
	ck_assert_int_eq(view[size - 1], block[size - 1] ^ 1);
	view[size - 1] ^= 1;
	check_view();
}

TEST(private_pages_survive_idle_sampling)
{
	make_view(4 * MIB);
	WAIT_UNTIL(json_count(arenactl_json(0, "regions %s --idle 1s", case_name()), "regions"));
	check_view();
}

TEST(a_child_has_its_own_copy_of_a_view, .loops = 2)
{
	pid_t child;

	make_view(EITHER_SIZE);
	CHILD(child) {
		check_view();
		pattern_fill(view, size, 3);
		ASSERT_PATTERN(MUST(objarena_map_private(arena, block)), size, 1);
		child_pause();
		ASSERT_PATTERN(view, size, 3);
		OK(objarena_unmap_private(arena, view));
		ASSERT_PATTERN(MUST(objarena_map_private(arena, block)), size, 1);
	}
	child_await(child);
	check_view();
	OK(objarena_unmap_private(arena, view));
	OK(objarena_release(arena, block));
	child_resume(child);
	child_join(child);
}

TEST(a_later_block_at_the_same_address_shows_no_private_page, .loops = 2)
{
	make_view(EITHER_SIZE);
	SYS(mlock(view, size));
	OK(objarena_unmap_private(arena, view));
	OK(objarena_release(arena, block));
	ck_assert_ptr_eq(alloc_filled(arena, size, 4), block);
	ck_assert_ptr_eq(objarena_map_private(arena, block), view);
	ASSERT_PATTERN(view, size, 4);
}

TEST(a_view_that_outlived_its_hold_does_not_show_in_a_later_block)
{
	make_view(64 * KIB);
	OK(objarena_release(arena, block));
	ck_assert_ptr_eq(alloc_filled(arena, size, 4), block);
	ASSERT_PATTERN(MUST(objarena_map_private(arena, block)), size, 4);
}

TEST(views_add_no_mappings)
{
	size_t before;

	make_view(64 * KIB);
	before = count_occurrences(read_file("/proc/self/maps"), "\n");
	for (int i = 0; i < 500; i++)
		*(char *)MUST(objarena_map_private(arena, MUST(objarena_alloc(arena, 16 * KIB)))) =
			1;
	ck_assert_int_eq(count_occurrences(read_file("/proc/self/maps"), "\n"), before);
}

TEST(a_view_does_without_the_private_mapping_where_that_is_refused)
{
	struct rlimit limit = { .rlim_max = RLIM_INFINITY };

	arena = open_arena();
	block = alloc_filled(arena, MIB, 1);
	limit.rlim_cur = strtoull(read_file("/proc/self/statm"), NULL, 10) * PAGE + 256 * MIB;
	SYS(setrlimit(RLIMIT_AS, &limit));
	view = MUST(objarena_map_private(arena, block));
	ASSERT_PATTERN(view, MIB, 1);
	OK(objarena_unmap_private(arena, view));
}

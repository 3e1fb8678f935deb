// SPDX-License-Identifier: GPL-2.0
/* Releasing a block whose pages the kernel still references. A pipe stands in for a device. */
#include "support/memory.h"
#include "support/module.h"
#include "support/pile.h"
#include "support/probe.h"
#include "support/system.h"

/* Longer than two of the module's looks at the references. */
#define SETTLE_MS 700

static struct raw_client client;
static char *base;

static void open_raw(void)
{
	client = raw_open(64 * MIB);
	base = raw_map(&client, MAP_SHARED);
}

/* A failed try keeps its block, so the next one gets the lowest free address anew. */
static bool is_given_out(uint64_t offset, size_t size)
{
	return raw_alloc(&client, size).offset == offset;
}

static void assert_pipe_has(int pipe, uint64_t seed)
{
	uint64_t contents[PAGE / sizeof(uint64_t)];

	ck_assert_int_eq(read(pipe, contents, PAGE), PAGE);
	ASSERT_PATTERN(contents, PAGE, seed);
}

static const struct {
	size_t size;
	bool was_spilled;
} blocks[] = { { PAGE, false },
	       { 5 * PAGE, false },
	       { HUGE_PAGE + PAGE, false },
	       { 5 * PAGE, true } };

TEST(an_address_stays_out_of_use_until_the_last_reference_ends, .setup = open_raw,
     .loops = ARRAY_SIZE(blocks))
{
	size_t size = blocks[_i].size;
	struct objarena_ioc_block block = raw_alloc(&client, size);
	char *first = base + block.offset, *last = first + size - PAGE;
	int pipes[2];

	pattern_fill(first, PAGE, 1);
	pattern_fill(last, PAGE, 1);
	if (blocks[_i].was_spilled)
		spill_all(client.info.arena);
	pipes[0] = make_busy(first, PAGE);
	pipes[1] = make_busy(last, PAGE);
	raw_release(&client, block);
	ck_assert_int_eq(json_int(books_of(client.info.arena), "resident_bytes"), 0);
	assert_touch_raises(first, false, SIGBUS);

	for (int i = 0; i < 2; i++) {
		ck_assert(!is_given_out(block.offset, size));
		sleep_ms(SETTLE_MS);
		ck_assert(!is_given_out(block.offset, size));
		assert_pipe_has(pipes[i], 1);
	}
	sleep_ms(SETTLE_MS);
	WAIT_UNTIL(is_given_out(block.offset, size));
}

TEST(the_cgroup_gets_back_each_folio_as_its_references_end)
{
	const char *cgroup = cgroup_create(CGROUP_ROOT, 0);
	struct objarena *arena;
	int64_t before;
	char *block;
	int pipe;

	cgroup_enter(cgroup);
	arena = open_arena(.budget = 64 * MIB);
	block = alloc_filled(arena, 16 * HUGE_PAGE, 1);
	make_busy(block, PAGE);
	pipe = make_busy(block + HUGE_PAGE, PAGE);
	OK(objarena_release(arena, block));
	before = cgroup_current(cgroup);
	ck_assert_int_lt(before, 8 * HUGE_PAGE);
	close(pipe);
	WAIT_UNTIL(cgroup_current(cgroup) < before - (int64_t)MIB);
}

/* While its slab lives, a slot has the same page for every block, so a registration stays right. */
TEST(a_small_blocks_address_never_gets_another_page_while_the_old_one_is_referenced)
{
	struct objarena *arena = open_arena();
	struct objarena_site *site = site_in("step.py");
	char *block = MUST(objarena_alloc_at(arena, 64, site)), seen[8];
	int pipe = make_busy(block, sizeof(seen));

	make_busy(block, sizeof(seen));
	OK(objarena_release(arena, block));
	ck_assert_ptr_eq(objarena_alloc_at(arena, 64, site), block);
	strcpy(block, "second");
	ck_assert_int_eq(read(pipe, seen, sizeof(seen)), sizeof(seen));
	ck_assert_str_eq(seen, "second");

	OK(objarena_release(arena, block));
	ck_assert_int_gt(objarena_trim(arena), 0);
	ck_assert_uint_ne((uintptr_t)MUST(objarena_alloc_at(arena, 64, site)) / PAGE,
			  (uintptr_t)block / PAGE);
}

TEST(a_reference_keeps_its_page_but_neither_the_arena_nor_the_module,
     .setup = wait_until_module_is_unused)
{
	struct objarena *arena = open_arena();
	char *block = alloc_filled(arena, PAGE, 1);
	int pipe = make_busy(block, PAGE);

	OK(objarena_release(arena, block));
	objarena_close(arena);
	WAIT_UNTIL(module_unloads());
	must_run("modprobe objarena");
	assert_pipe_has(pipe, 1);
}

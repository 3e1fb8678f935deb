// SPDX-License-Identifier: GPL-2.0
/* The library across fork(). */
#include "support/library.h"

/* Enough slots for two slabs, and fewer regions than overwrite_free_memory() makes. */
#define EITHER_COUNT (_i ? 10 : 50)

static atomic_int *stage;

static void open_with_stage(void)
{
	open_case_arena();
	stage = shared_memory(sizeof(*stage));
}

#define FORK_TEST(name, ...) \
	TEST(name, .setup = open_with_stage, .teardown = close_empty_arena, __VA_ARGS__)

static void overwrite_free_memory(size_t size)
{
	struct batch batch = batch_alloc(size == SMALL ? 200 : 20, size);

	for (size_t i = 0; i < batch.count; i++) {
		memset(batch.blocks[i], 0xff, size);
		OK(objarena_release(arena, batch.blocks[i]));
	}
	free(batch.blocks);
}

FORK_TEST(a_child_keeps_what_its_parent_releases, .loops = 2)
{
	struct batch batch = batch_alloc(EITHER_COUNT, EITHER_SIZE);
	pid_t child;

	CLOSING_CHILD(child) {
		WAIT_UNTIL(*stage);
		batch_release(&batch);
		WAIT_UNTIL(objarena_trim(arena) >= 0 && !in_use(arena));
	}
	batch_release(&batch);
	overwrite_free_memory(EITHER_SIZE);
	*stage = 1;
	child_join(child);
}

FORK_TEST(a_parent_keeps_what_its_child_releases, .loops = 2)
{
	struct batch batch = batch_alloc(EITHER_COUNT, EITHER_SIZE);
	pid_t child;

	CLOSING_CHILD(child) {
		batch_release(&batch);
		overwrite_free_memory(EITHER_SIZE);
	}
	child_join(child);
	batch_release(&batch);
}

FORK_TEST(a_child_shares_inherited_blocks_and_owns_its_new_ones, .loops = 2)
{
	struct batch batch = batch_alloc(1, EITHER_SIZE);
	uint64_t parent = info_of(arena).client;
	pid_t child;

	CLOSING_CHILD(child) {
		struct batch own = batch_alloc(1, EITHER_SIZE);

		ck_assert_int_ne(info_of(arena).client, parent);
		ck_assert_int_eq(record_of(own.blocks[0]).owner, info_of(arena).client);
		ck_assert_int_eq(record_of(batch.blocks[0]).owner, parent);
		ck_assert(!is_sole(batch.blocks[0]));
		pattern_fill(batch.blocks[0], EITHER_SIZE, 9);
	}
	child_join(child);
	ASSERT_PATTERN(batch.blocks[0], EITHER_SIZE, 9);
	ck_assert(is_sole(batch.blocks[0]));
	pattern_fill(batch.blocks[0], EITHER_SIZE, 0);
	batch_release(&batch);
}

FORK_TEST(the_parent_reuses_its_slab_once_the_child_is_gone)
{
	struct batch first = batch_alloc(1, SMALL), second;
	pid_t child;

	CLOSING_CHILD(child)
		batch_check(&first);
	child_join(child);
	OK(objarena_trim(arena));
	second = batch_alloc(1, SMALL);
	ck_assert_int_eq(record_of(second.blocks[0]).offset, record_of(first.blocks[0]).offset);
	batch_release(&first);
	batch_release(&second);
}

FORK_TEST(a_frozen_slab_finds_its_site_again_after_others_have_ended)
{
	struct batch first = batch_alloc(1, SMALL), second;
	pid_t child;

	CLOSING_CHILD(child)
		WAIT_UNTIL(*stage);
	for (unsigned int line = 0; line < 600; line++) {
		struct objarena_site site = OBJARENA_SITE_INIT("a.py", line, NULL);

		OK(objarena_release(arena, MUST(objarena_alloc_at(arena, SMALL, &site))));
		objarena_forget_site(&site);
	}
	*stage = 1;
	child_join(child);
	OK(objarena_trim(arena));
	second = batch_alloc(1, SMALL);
	ck_assert_int_eq(record_of(second.blocks[0]).offset, record_of(first.blocks[0]).offset);
	batch_release(&first);
	batch_release(&second);
}

FORK_TEST(a_ticket_for_an_inherited_slot_outlives_the_child)
{
	struct objarena_ticket *ticket = shared_memory(sizeof(*ticket));
	struct batch batch = batch_alloc(2, SMALL);
	const void *data;
	pid_t child;

	CLOSING_CHILD(child)
		OK(objarena_share(arena, batch.blocks[1], 0, ticket));
	child_join(child);
	OK(objarena_release(arena, batch.blocks[1]));
	batch.blocks[1] = NULL;
	OK(objarena_trim(arena));
	overwrite_free_memory(SMALL);
	data = MUST(objarena_claim(arena, ticket, NULL));
	ASSERT_PATTERN(data, SMALL, 1);
	OK(objarena_release(arena, data));
	batch_release(&batch);
}

FORK_TEST(a_slot_that_another_process_holds_is_not_reused)
{
	struct objarena_ticket *ticket = shared_memory(sizeof(*ticket));
	struct batch batch;
	pid_t child;

	CLOSING_CHILD(child) {
		const void *data;

		WAIT_UNTIL(*stage == 1);
		data = MUST(objarena_claim(arena, ticket, NULL));
		*stage = 2;
		WAIT_UNTIL(*stage == 3);
		ASSERT_PATTERN(data, SMALL, 0);
	}
	batch = batch_alloc(1, SMALL);
	OK(objarena_share(arena, batch.blocks[0], 0, ticket));
	batch_release(&batch);
	*stage = 1;
	WAIT_UNTIL(*stage == 2);
	OK(objarena_trim(arena));
	overwrite_free_memory(SMALL);
	*stage = 3;
	child_join(child);
}

FORK_TEST(dropping_inherited_holds_spares_those_of_the_child, .loops = 2)
{
	struct batch batch = batch_alloc(EITHER_COUNT, EITHER_SIZE);
	pid_t child;

	CLOSING_CHILD(child) {
		struct batch own = batch_alloc(1, EITHER_SIZE);

		WAIT_UNTIL(*stage);
		OK(objarena_drop_inherited(arena));
		WAIT_UNTIL(in_use(arena) == record_of(own.blocks[0]).length);
		FAILS(objarena_size(arena, batch.blocks[0]), ENOENT, "no such hold");
		batch_release(&own);
	}
	batch_release(&batch);
	*stage = 1;
	child_join(child);
}

FORK_TEST(a_grandchild_keeps_what_both_others_release, .loops = 2)
{
	struct batch batch = batch_alloc(EITHER_COUNT, EITHER_SIZE);
	pid_t child, grandchild;

	/* One slot is in the ledger already. */
	OK(objarena_hold(arena, batch.blocks[0], NULL));
	OK(objarena_release(arena, batch.blocks[0]));
	CLOSING_CHILD(child) {
		CLOSING_CHILD(grandchild) {
			WAIT_UNTIL(*stage == 2);
			batch_release(&batch);
		}
		batch_release(&batch);
		overwrite_free_memory(EITHER_SIZE);
		++*stage;
		child_join(grandchild);
	}
	batch_release(&batch);
	overwrite_free_memory(EITHER_SIZE);
	++*stage;
	child_join(child);
}

static void *use_everything(void *unused)
{
	for (uint64_t i = 0; !*stage; i++) {
		size_t size = i % 8 ? i % 3000 : LARGE;
		void *data = alloc_filled(arena, size, i);

		OK(objarena_push_tag(i % 2 ? "odd" : NULL));
		if (i % 5 == 0) {
			OK(objarena_hold(arena, data, NULL));
			OK(objarena_release(arena, data));
		}
		ASSERT_PATTERN(data, size, i);
		OK(objarena_release(arena, data));
		OK(objarena_pop_tag());
		if (i % 64 == 0)
			sched_yield();
	}
	return unused;
}

FORK_TEST(fork_is_safe_while_other_threads_are_in_the_library)
{
	pthread_t threads[] = { thread_start(use_everything, NULL),
				thread_start(use_everything, NULL) };

	for (int i = 0; i < repeats(20, 5); i++) {
		struct batch batch = batch_alloc(10, SMALL);
		pid_t child;

		CLOSING_CHILD(child) {
			overwrite_free_memory(SMALL);
			batch_release(&batch);
			OK(objarena_trim(arena));
		}
		batch_release(&batch);
		child_join(child);
	}
	*stage = 1;
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		thread_join(threads[i]);
}

// SPDX-License-Identifier: GPL-2.0
/* Quotas for a client and for a tag. */
#include "support/pile.h"
#include "support/probe.h"
#include "support/system.h"

#define QUOTA (4 * MIB)

static struct objarena *arena;
static struct pile owned;

static void use_up_client_quota(void)
{
	arena = open_arena(.budget = 8 * QUOTA, .client_quota = QUOTA);
	owned = pile_up(arena, "greedy.py", QUOTA / MIB, MIB);
}

static void use_up_tag_quota(void)
{
	arena = open_arena(.budget = 8 * QUOTA);
	OK(objarena_set_tag_quota(arena, "replay", QUOTA));
	OK(objarena_push_tag("replay"));
	owned = pile_up(arena, "greedy.py", QUOTA / MIB, MIB);
}

static void (*const use_up_quota[])(void) = { use_up_client_quota, use_up_tag_quota };

static void assert_refused(size_t size, enum objarena_when_full when_full)
{
	ck_assert_int_ne(try_alloc(arena, size, when_full, 100), 0);
	ASSERT_CONTAINS(objarena_last_error(), "quota has no room, with 4 MiB of 4 MiB taken");
}

TEST(a_quota_has_room_again_after_a_release, .loops = ARRAY_SIZE(use_up_quota))
{
	use_up_quota[_i]();
	assert_refused(MIB, OBJARENA_FULL_FAIL);
	assert_refused(16, OBJARENA_FULL_FAIL);
	OK(objarena_release(arena, owned.blocks[0]));
	ck_assert_int_eq(try_alloc(arena, MIB, OBJARENA_FULL_FAIL, 0), 0);
	assert_refused(MIB, OBJARENA_FULL_WAIT);
}

TEST(spilling_is_no_way_round_a_quota, .loops = ARRAY_SIZE(use_up_quota))
{
	use_up_quota[_i]();
	assert_refused(MIB, OBJARENA_FULL_SPILL);
	spill_all(id_of(arena));
	ck_assert_uint_eq(info_of(arena).spilled, QUOTA);
	assert_refused(MIB, OBJARENA_FULL_FAIL);
}

TEST(a_client_at_its_quota_leaves_the_rest_to_others, .setup = use_up_client_quota)
{
	pid_t other;

	CHILD(other) {
		pile_up(arena, "other.py", QUOTA / MIB, MIB);
		assert_refused(MIB, OBJARENA_FULL_FAIL);
	}
	child_join(other);
}

TEST(a_producer_at_its_quota_waits_for_what_it_sent_to_be_released)
{
	struct objarena_queue *queue;
	pid_t producer;

	arena = open_arena(.budget = 8 * QUOTA, .client_quota = QUOTA,
			   .when_full = OBJARENA_FULL_WAIT);
	queue = MUST(objarena_queue_open(arena, "batches", 2 * QUOTA));
	CHILD(producer) {
		for (size_t sent = 0; sent <= QUOTA; sent += MIB)
			OK(objarena_send(queue, MUST(objarena_alloc(arena, MIB)), 0));
	}
	await_sleep_in(producer, OBJARENA_IOC_ALLOC);
	ck_assert_uint_eq(in_use(arena), QUOTA);

	/* Its wait holds up nobody else. */
	ck_assert_int_eq(try_alloc(arena, QUOTA, OBJARENA_FULL_WAIT, PATIENCE_MS), 0);
	OK(objarena_release(arena, MUST(objarena_receive(queue, NULL, 0))));
	child_join(producer);
}

TEST(a_tags_quota_spans_clients_and_spares_other_tags, .setup = use_up_tag_quota)
{
	pid_t waiter = start_waiter(arena, MIB);
	json_object *quota;

	OK(objarena_pop_tag());
	pile_up(arena, "untagged.py", 1, 2 * QUOTA);
	OK(objarena_push_tag("weights"));
	pile_up(arena, "weights.py", 1, 2 * QUOTA);

	quota = json_find_text(books_of(id_of(arena)), "tag_quotas", "tag", "replay");
	ck_assert_int_eq(json_int(quota, "max_bytes"), QUOTA);
	ck_assert_int_eq(json_int(quota, "used_bytes"), QUOTA);
	arenactl(0, "set %s --tag-quota replay=none", case_name());
	child_await(waiter);
}

TEST(a_new_quota_counts_what_is_already_there)
{
	arena = open_arena(.budget = 8 * QUOTA);
	OK(objarena_push_tag("replay"));
	owned = pile_up(arena, "greedy.py", QUOTA / MIB, MIB);

	arenactl(0, "set %s --tag-quota replay=%zu", case_name(), QUOTA);
	assert_refused(MIB, OBJARENA_FULL_FAIL);
	OK(objarena_pop_tag());
	OK(objarena_set_client_quota(arena, QUOTA));
	assert_refused(MIB, OBJARENA_FULL_FAIL);
	pile_verify(&owned);
}

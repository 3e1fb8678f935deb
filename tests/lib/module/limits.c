// SPDX-License-Identifier: GPL-2.0
/* Labels, quotas and settings, and what running out says and does. */
#include "tests/lib/support/library.h"

#define ALLOC_WHEN_FULL(size, how, timeout)                                                   \
	objarena_alloc_with(arena, size,                                                      \
			    OPTIONS(objarena_alloc_options, .when_full = OBJARENA_FULL_##how, \
				    .timeout_ms = (timeout)))

TEST(options_reach_a_new_arena)
{
	json_object *books;

	arena = open_arena(.label = "learner", .budget = MIB, .mode = 0640, .spill_dir = DISK_DIR,
			   .spill_quota = 2 * MIB, .client_quota = 3 * MIB,
			   .when_full = OBJARENA_FULL_WAIT, .timeout_ms = 250);
	books = books_of(id_of(arena));
	ck_assert_str_eq(json_text(books, "clients/0/label"), "learner");
	ck_assert_str_eq(json_text(books, "mode"), "0640");
	ck_assert_int_eq(json_int(books, "spill_quota_bytes"), 2 * MIB);
	ck_assert_int_eq(json_int(books, "client_quota_bytes"), 3 * MIB);
	ck_assert_int_eq(info_of(arena).when_full, OBJARENA_FULL_WAIT);
	ck_assert_int_eq(info_of(arena).timeout_ms, 250);

	OK(objarena_set_label(arena, format("%0100d", 0)));
	ck_assert_str_eq(json_text(books_of(id_of(arena)), "clients/0/label"),
			 format("%060d...", 0));
}

TEST(a_spill_directory_from_the_environment_must_be_usable)
{
	setenv("OBJARENA_SPILL_DIR", "/dev/shm", 1);
	FAILS_NULL(objarena_open(case_name(), NULL), EMEDIUMTYPE, "it is on tmpfs");
	arena = open_arena(.flags = OBJARENA_OPEN_NO_SPILL, .budget = MIB);
	MUST(objarena_alloc(arena, MIB));
	FAILS_NULL(ALLOC_WHEN_FULL(LARGE, SPILL, 1000), ENOMEM, "spill");
}

TEST(a_stack_and_its_mark_reach_the_ledger)
{
	struct objarena_site site = { .size = sizeof(site),
				      .flags = OBJARENA_SITE_NOT_USER,
				      .file = "pool.py",
				      .stack = format("a.py:1\nb.py:2\n%03000d", 0) };
	json_object *region;

	open_case_arena();
	MUST(objarena_alloc_at(arena, SMALL, &site));
	region = json_at(arenactl_json(0, "regions %s", case_name()), "regions/0");
	ck_assert(!json_flag(region, "site/user_frame"));
	ck_assert_int_eq(json_count(region, "stack"), 2);
	ck_assert_str_eq(json_text(region, "stack/1"), "b.py:2");
}

TEST(running_out_names_the_request_the_limit_and_the_holders, .loops = 2)
{
	struct objarena_site hoarder = OBJARENA_SITE_INIT("replay.c", 41, "keep");

	arena = open_arena(.budget = MIB, .label = "work\ner");
	OK(objarena_push_tag("old"));
	while (objarena_alloc_at(arena, EITHER_SIZE, &hoarder))
		;
	FAILS(-errno, ENOMEM, _i ? "cannot allocate 100 KiB" : "cannot allocate 100 B");
	ASSERT_CONTAINS(objarena_last_error(), "the budget has no room");
	ASSERT_CONTAINS(objarena_last_error(), "replay.c:41 in keep [old]");
	ASSERT_CONTAINS(objarena_last_error(), format("held by 'work\\ner' (pid %d)", getpid()));
}

ARENA_TEST(quotas_refuse_until_they_are_lifted, .loops = 2)
{
	void *first = MUST(objarena_alloc(arena, MIB)), *tagged;

	OK(objarena_set_client_quota(arena, MIB));
	FAILS_NULL(objarena_alloc(arena, EITHER_SIZE), ENOMEM, "client's quota");
	OK(objarena_set_client_quota(arena, 0));

	FAILS(objarena_set_tag_quota(arena, "", MIB), EINVAL, "the tag is empty");
	OK(objarena_set_tag_quota(arena, "replay", MIB));
	OK(objarena_push_tag("replay"));
	tagged = MUST(objarena_alloc(arena, MIB));
	FAILS_NULL(objarena_alloc(arena, EITHER_SIZE), ENOMEM, "tag's quota");
	OK(objarena_set_tag_quota(arena, "replay", 0));
	OK(objarena_release(arena, MUST(objarena_alloc(arena, EITHER_SIZE))));
	OK(objarena_release(arena, tagged));
	OK(objarena_release(arena, first));
}

TEST(a_call_may_wait_or_spill_in_an_arena_that_fails, .loops = 2)
{
	void *first;
	int64_t start;

	arena = open_arena(.budget = MIB);
	first = alloc_filled(arena, MIB, 1);
	start = now_ms();
	FAILS_NULL(ALLOC_WHEN_FULL(EITHER_SIZE, WAIT, 150), ETIMEDOUT, "in time");
	ck_assert_int_ge(now_ms() - start, 149);
	MUST(ALLOC_WHEN_FULL(EITHER_SIZE, SPILL, PATIENCE_MS));
	ck_assert_int_gt(info_of(arena).spilled, 0);
	ASSERT_PATTERN(first, MIB, 1);
}

/* A process that has slabs asks several times for one block, with a trim between. */
TEST(only_a_refusal_that_the_caller_sees_is_counted, .loops = 2)
{
	arena = open_arena(.budget = MIB);
	MUST(objarena_alloc(arena, 16));
	MUST(objarena_alloc(arena, MIB - PAGE));
	FAILS_NULL(ALLOC_WHEN_FULL(EITHER_SIZE, FAIL, 0), ENOMEM, "budget");
	FAILS_NULL(ALLOC_WHEN_FULL(EITHER_SIZE, WAIT, 50), ETIMEDOUT, "in time");
	MUST(ALLOC_WHEN_FULL(EITHER_SIZE, SPILL, PATIENCE_MS));
	ck_assert_int_eq(json_int(books_of(id_of(arena)), "refusals"), 2);
}

static void *release_when_somebody_waits(void *batch)
{
	WAIT_UNTIL(json_int(books_of(id_of(arena)), "waiters"));
	batch_release(batch);
	return NULL;
}

/* The kernel cannot see these releases, so only the library can end the wait. */
TEST(a_wait_ends_when_another_thread_releases_small_blocks, .loops = 2)
{
	struct batch batch;
	pthread_t releaser;

	arena = open_arena(.budget = MIB, .when_full = OBJARENA_FULL_WAIT,
			   .timeout_ms = PATIENCE_MS);
	batch = batch_alloc(MIB / 512, 512);
	releaser = thread_start(release_when_somebody_waits, &batch);
	MUST(objarena_alloc(arena, EITHER_SIZE));
	thread_join(releaser);
}

TEST(a_producer_of_slots_waits_for_its_consumer)
{
	const int count = 3000;
	struct objarena_queue *queue;
	pid_t consumer;

	arena = open_arena(.budget = 64 * KIB, .when_full = OBJARENA_FULL_WAIT,
			   .timeout_ms = PATIENCE_MS);
	queue = MUST(objarena_queue_open(arena, "q", GIB));
	CHILD(consumer) {
		WAIT_UNTIL(in_use(arena) == 64 * KIB);
		for (int i = 0; i < count; i++) {
			void *data = MUST(objarena_receive(queue, NULL, PATIENCE_MS));

			ASSERT_PATTERN(data, 512, i);
			OK(objarena_release(arena, data));
		}
	}
	for (int i = 0; i < count; i++)
		OK(objarena_send(queue, alloc_filled(arena, 512, i), 0));
	child_join(consumer);
}

ARENA_TEST(two_arenas_keep_their_blocks_apart, .loops = 2)
{
	struct objarena *other = MUST(objarena_open(format("%s-2", case_name()), NULL));
	struct objarena *arenas[] = { arena, other };
	void *blocks[20];

	capture_stderr();
	for (size_t i = 0; i < ARRAY_SIZE(blocks); i++)
		blocks[i] = alloc_filled(arenas[i % 2], EITHER_SIZE, i);
	for (size_t i = 0; i < ARRAY_SIZE(blocks); i++) {
		FAILS(objarena_release(arenas[1 - i % 2], blocks[i]), EFAULT, "is not in arena");
		ASSERT_PATTERN(blocks[i], EITHER_SIZE, i);
		OK(objarena_release(arenas[i % 2], blocks[i]));
	}
	objarena_close(other);
}

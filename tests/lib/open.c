// SPDX-License-Identifier: GPL-2.0
/* Opening and closing, and the errors that need no arena. */
#include "support/library.h"

#define OPEN(name, ...) objarena_open(name, OPTIONS(objarena_options, __VA_ARGS__))

ARENA_TEST(every_way_to_name_an_arena_gives_one_counted_handle)
{
	void *data = alloc_filled(arena, SMALL, 1);
	char by_uid[128];

	snprintf(by_uid, sizeof(by_uid), "%u/%s", geteuid(), case_name());
	ck_assert_ptr_eq(objarena_open(case_name(), NULL), arena);
	ck_assert_ptr_eq(objarena_open(by_uid, NULL), arena);
	ck_assert_ptr_eq(OPEN(NULL, .id = id_of(arena)), arena);
	ck_assert_ptr_eq(OPEN(case_name(), .flags = OBJARENA_OPEN_EXISTING, .budget = BUDGET),
			 arena);
	ck_assert_int_eq(info_of(arena).budget, BUDGET);
	for (int i = 0; i < 4; i++)
		objarena_close(arena);
	objarena_close(NULL);
	ASSERT_PATTERN(data, SMALL, 1);
	OK(objarena_release(arena, data));
}

ARENA_TEST(open_says_what_is_wrong_with_its_arguments)
{
	char too_long[65] = { 0 };

	memset(too_long, 'x', 64);
	FAILS_NULL(OPEN(NULL), EINVAL, "a name or an id");
	FAILS_NULL(OPEN("a", .id = 1), EINVAL, "a name or an id");
	FAILS_NULL(OPEN(""), EINVAL, "malformed");
	FAILS_NULL(OPEN("root/a/b"), EINVAL, "malformed");
	FAILS_NULL(OPEN("/a"), EINVAL, "no user");
	FAILS_NULL(OPEN("no such user/a"), EINVAL, "no user");
	FAILS_NULL(OPEN(too_long), ENAMETOOLONG, "63 bytes");
	FAILS_NULL(OPEN("a", .flags = 1u << 9), EOPNOTSUPP, "flag");
	FAILS_NULL(OPEN("a", .flags = OBJARENA_OPEN_EXISTING | OBJARENA_OPEN_EXCLUSIVE), EINVAL,
		   "both existing and new");
	FAILS_NULL(OPEN("a", .flags = OBJARENA_OPEN_NO_SPILL, .spill_quota = MIB), EINVAL,
		   "may not spill");
	FAILS_NULL(OPEN("a", .when_full = 4), EINVAL, "when_full");
	FAILS_NULL(OPEN("a", .timeout_ms = -2), EINVAL, "timeout");
	FAILS_NULL(OPEN("a", .mode = 660), EINVAL, "0660");
	FAILS_NULL(OPEN("a", .spill_dir = "/no/such"), ENOENT, "cannot spill to '/no/such'");
	FAILS_NULL(OPEN("a\033[2J", .flags = OBJARENA_OPEN_EXISTING), ENOENT, "'a\\x1b[2J'");
	FAILS_NULL(OPEN("54321/a"), ENOENT, "none that you may read");
	FAILS_NULL(OPEN(NULL, .id = UINT64_MAX), ESTALE, "none that you may read");
	FAILS_NULL(OPEN(case_name(), .flags = OBJARENA_OPEN_EXCLUSIVE), EEXIST, "exists already");
}

ARENA_TEST(a_second_open_refuses_another_budget_and_counts_for_nothing)
{
	FAILS_NULL(OPEN(case_name(), .budget = GIB), EEXIST, "its budget is 64 MiB, not 1 GiB");
	FAILS_NULL(OPEN(NULL, .id = id_of(arena), .budget = BUDGET + 1), EEXIST,
		   "its budget is 64 MiB, not 65");
	ck_assert_ptr_eq(OPEN(case_name(), .budget = BUDGET - 1), arena);
	objarena_close(arena);
	objarena_close(arena);
	arena = open_arena(.budget = GIB);
}

TEST(the_environment_sets_the_default_budget)
{
	setenv("OBJARENA_BUDGET", "lots", 1);
	FAILS_NULL(OPEN(case_name()), EINVAL, "OBJARENA_BUDGET is 'lots'");
	setenv("OBJARENA_BUDGET", "1.5 mb", 1);
	arena = open_arena();
	ck_assert_int_eq(info_of(arena).budget, 3 * MIB / 2);
	objarena_close(arena);
	arena = open_arena(.budget = MIB);
	ck_assert_int_eq(info_of(arena).budget, MIB);
	objarena_close(arena);
}

ARENA_TEST(info_has_the_totals_and_fills_a_newer_struct_with_zero)
{
	void *data = MUST(objarena_alloc(arena, MIB));
	struct {
		struct objarena_info known;
		uint64_t newer;
	} info = { .known.size = sizeof(info), .newer = 1 };

	OK(objarena_get_info(arena, &info.known));
	ck_assert_str_eq(info.known.name, case_name());
	ck_assert_int_eq(info.known.resident, MIB);
	ck_assert_int_eq(info.known.peak, MIB);
	ck_assert_int_eq(info.known.when_full, OBJARENA_FULL_FAIL);
	ck_assert_int_eq(info.known.timeout_ms, OBJARENA_FOREVER);
	ck_assert_int_eq(info.known.uid, geteuid());
	ck_assert_int_eq(info.known.size, sizeof(info));
	ck_assert_int_eq(info.newer, 0);
	info.known.size = 8;
	FAILS(objarena_get_info(arena, &info.known), EMSGSIZE, "sizeof");
	OK(objarena_release(arena, data));
}

/* The new handle tends to get the old one's address, which the thread's heap still remembers. */
TEST(an_arena_can_be_closed_full_and_opened_anew)
{
	for (int round = 0; round < 5; round++) {
		struct batch batch;

		open_case_arena();
		ck_assert_int_eq(in_use(arena), 0);
		batch = batch_alloc(100, SMALL);
		ck_assert_int_gt(in_use(arena), 0);
		batch_check(&batch);
		free(batch.blocks);
		objarena_close(arena);
	}
}

#define NO_HANDLE(call) FAILS(call, EINVAL, "the handle is NULL")
#define NO_HANDLE_NULL(call) FAILS_NULL(call, EINVAL, "the handle is NULL")

TEST(every_call_refuses_the_result_of_a_failed_open)
{
	struct objarena_ticket ticket = { 0 };
	struct objarena_block block = { .data = &ticket };
	void *data = &ticket;

	NO_HANDLE(objarena_get_info(NULL, OPTIONS(objarena_info)));
	NO_HANDLE(objarena_set_label(NULL, "a"));
	NO_HANDLE(objarena_set_client_quota(NULL, 1));
	NO_HANDLE(objarena_set_tag_quota(NULL, "a", 1));
	NO_HANDLE(objarena_trim(NULL));
	NO_HANDLE(objarena_drop_inherited(NULL));
	NO_HANDLE_NULL(objarena_alloc(NULL, 8));
	NO_HANDLE_NULL(objarena_realloc(NULL, data, 8));
	NO_HANDLE(objarena_release(NULL, data));
	NO_HANDLE(objarena_release_many(NULL, &block, 1));
	NO_HANDLE(objarena_hold(NULL, data, NULL));
	NO_HANDLE(objarena_lookup(NULL, data, &block));
	NO_HANDLE(objarena_size(NULL, data));
	NO_HANDLE(objarena_pin(NULL, data, 1));
	NO_HANDLE(objarena_unpin(NULL, data, 1));
	NO_HANDLE(objarena_prefetch(NULL, data, 1));
	NO_HANDLE(objarena_share(NULL, data, 0, &ticket));
	NO_HANDLE_NULL(objarena_claim(NULL, &ticket, NULL));
	NO_HANDLE(objarena_revoke(NULL, &ticket));
	NO_HANDLE_NULL(objarena_queue_open(NULL, "a", 0));
	NO_HANDLE(objarena_send(NULL, data, 0));
	NO_HANDLE_NULL(objarena_receive(NULL, NULL, 0));
	NO_HANDLE(objarena_queue_end(NULL));
	NO_HANDLE(objarena_queue_fd(NULL));
	NO_HANDLE(objarena_queue_get_info(NULL, OPTIONS(objarena_queue_info)));
	ck_assert(!objarena_writable(NULL, data));
	objarena_queue_close(NULL);
}

static void *fail_differently(void *unused)
{
	uint64_t value;

	ck_assert_str_eq(objarena_last_error(), "no failure is recorded");
	FAILS(objarena_parse_time("soon", &value), EINVAL, "cannot read 'soon' as a time");
	return unused;
}

TEST(the_last_error_is_that_of_the_thread_and_outlasts_a_success)
{
	uint64_t value;

	FAILS(objarena_parse_size("99999 EiB", &value), ERANGE, "too large");
	thread_join(thread_start(fail_differently, NULL));
	OK(objarena_parse_size("4G", &value));
	ck_assert_int_eq(value, 4 * GIB);
	OK(objarena_parse_time("1.5s", &value));
	ck_assert_int_eq(value, 1500000000);
	ASSERT_CONTAINS(objarena_last_error(), "'99999 EiB'");
}

// SPDX-License-Identifier: GPL-2.0
/* Which cgroup pays for a region, as it is shared, spilled and restored. */
#include "support/system.h"

#define SIZE (256 * MIB)
#define MOST_OF_IT ((int64_t)(SIZE * 0.95))

static const char *cgroup;
static struct objarena_ticket *ticket;
static pid_t owner;

/* The owner fills a block, and checks it when it is resumed. This process stays outside. */
static void start_owner(void)
{
	cgroup = cgroup_create(CGROUP_ROOT, 0);
	ticket = shared_memory(sizeof(*ticket));
	case_name();
	CHILD(owner) {
		struct objarena *arena;
		void *block;

		cgroup_enter(cgroup);
		arena = open_arena(.budget = 2 * SIZE);
		block = alloc_filled(arena, SIZE, 1);
		OK(objarena_share(arena, block, OBJARENA_SHARE_STANDING, ticket));
		child_pause();
		ASSERT_PATTERN(block, SIZE, 1);
	}
	child_await(owner);
}

static void read_block(void)
{
	ASSERT_PATTERN(MUST(objarena_claim(open_arena(), ticket, NULL)), SIZE, 1);
}

static void finish_owner(void)
{
	child_resume(owner);
	child_join(owner);
	ck_assert_int_eq(cgroup_oom_kills(cgroup), 0);
}

static int64_t booked_to(const char *path)
{
	json_object *row = json_find_text(books_of(ticket->arena), "cgroups", "path", path);

	return row ? json_int(row, "resident_bytes") : 0;
}

static void assert_charged_once(const char *payer)
{
	ck_assert_int_ge(cgroup_current(payer), SIZE);
	ck_assert_int_le(cgroup_current(payer), SIZE + SIZE / 20);
	ck_assert_int_eq(booked_to(payer), SIZE);
}

TEST(shared_pages_are_charged_once_and_a_spill_returns_the_charge, .setup = start_owner)
{
	int64_t before;
	pid_t reader;

	CHILD(reader) {
		cgroup_enter(cgroup);
		read_block();
		child_pause();
	}
	child_await(reader);
	assert_charged_once(cgroup);
	before = cgroup_current(cgroup);

	arenactl(0, "spill %s --all", case_name());

	test_note("memory.current fell from %ld to %ld", before, cgroup_current(cgroup));
	ck_assert_int_ge(before - cgroup_current(cgroup), MOST_OF_IT);
	ck_assert_int_eq(booked_to(cgroup), 0);
	child_kill(reader);
	finish_owner();
}

TEST(a_restore_from_outside_charges_the_owners_cgroup, .setup = start_owner)
{
	const char *operators = cgroup_create(CGROUP_ROOT, 0);

	cgroup_enter(operators);
	ck_assert_int_eq(spill_all(ticket->arena), SIZE);
	ck_assert_int_lt(cgroup_current(cgroup), SIZE - MOST_OF_IT);

	arenactl(0, "restore %s --all", case_name());

	assert_charged_once(cgroup);
	ck_assert_int_lt(cgroup_current(operators), SIZE - MOST_OF_IT);
	finish_owner();
}

TEST(a_reader_outside_a_full_cgroup_pays_itself_and_kills_nobody, .setup = start_owner)
{
	const char *readers = cgroup_create(CGROUP_ROOT, 0);
	json_object *job;

	ck_assert_int_eq(spill_all(ticket->arena), SIZE);
	cgroup_set_limit(cgroup, cgroup_current(cgroup) + MIB);

	job = arenactl_json(3, "restore %s --all", case_name());
	ck_assert_str_eq(json_text(job, "arenas/0/limit/name"), "cgroup");

	cgroup_enter(readers);
	read_block();

	ck_assert_int_eq(read_field(cgroup_file(cgroup, "memory.events"), "oom"), 0);
	ck_assert_int_ge(cgroup_current(readers), MOST_OF_IT);
	ck_assert_int_eq(booked_to(readers) + booked_to(cgroup), SIZE);
	ck_assert_int_ge(booked_to(readers), MOST_OF_IT);
	finish_owner();
}

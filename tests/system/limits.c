// SPDX-License-Identifier: GPL-2.0
/* A refusal names the request, the limit, and the three largest sites with their holders. */
#include "support/disk.h"
#include "support/events.h"
#include "support/pile.h"
#include "support/system.h"
#include "support/text.h"

#define BUDGET (32 * MIB)
#define REQUEST (28 * MIB)

static struct objarena *arena;

static void raise_budget(void)
{
	arenactl(0, "set %s --budget 1G", case_name());
}

static void limit_client(void)
{
	raise_budget();
	OK(objarena_set_client_quota(arena, BUDGET));
}

static void limit_tag(void)
{
	raise_budget();
	OK(objarena_set_tag_quota(arena, "replay", REQUEST / 2));
	OK(objarena_push_tag("replay"));
}

static void limit_cgroup(void)
{
	raise_budget();
	cgroup_enter(cgroup_create(CGROUP_ROOT, REQUEST));
}

static void limit_parent_cgroup(void)
{
	raise_budget();
	cgroup_enter(cgroup_create(cgroup_create(CGROUP_ROOT, REQUEST), 0));
}

static void limit_spill(void)
{
	arenactl(0, "set %s --spill-quota 4M", case_name());
}

static void use_small_disk(void)
{
	arenactl(0, "set %s --spill-dir %s", case_name(), ext4_disk(8 * MIB).dir);
}

static void use_broken_disk(void)
{
	struct disk disk = ext4_disk(64 * MIB);

	arenactl(0, "set %s --spill-dir %s", case_name(), disk.dir);
	disk_fail_writes(&disk, true);
}

static const struct {
	const char *name, *reason;
	enum objarena_when_full when_full;
	void (*impose)(void);
	unsigned int open_flags;
	bool pinned;
} limits[] = {
	{ "budget", "the budget has no room, with 20 MiB of 32 MiB taken",
	  .when_full = OBJARENA_FULL_FAIL },
	{ "client_quota", "the client's quota", OBJARENA_FULL_FAIL, .impose = limit_client },
	{ "tag_quota", "the tag's quota", OBJARENA_FULL_FAIL, .impose = limit_tag },
	{ "cgroup", "the cgroup's memory limit", OBJARENA_FULL_FAIL, .impose = limit_cgroup },
	{ "cgroup", "the cgroup's memory", OBJARENA_FULL_FAIL, .impose = limit_parent_cgroup },
	{ "spill_quota", "the spill quota", OBJARENA_FULL_SPILL, .impose = limit_spill },
	{ "disk", "the spill file's disk", OBJARENA_FULL_SPILL, .impose = use_small_disk },
	{ "spill_error", "cannot be written", OBJARENA_FULL_SPILL, .impose = use_broken_disk },
	{ "no_spill_file", "has no spill file", OBJARENA_FULL_SPILL,
	  .open_flags = OBJARENA_OPEN_NO_SPILL },
	{ "unspillable", "is pinned or busy", OBJARENA_FULL_SPILL, .pinned = true },
};

/* Four sites, each kept in another way. Returns the largest. */
static struct pile hoard(void)
{
	struct objarena_queue *queue = MUST(objarena_queue_open(arena, "batches", BUDGET));
	struct objarena_ticket ticket;

	pile_up(arena, "smallest.py", 1, 2 * MIB);
	OK(objarena_send(queue, *pile_up(arena, "rollout.py", 1, 6 * MIB).blocks, 0));
	OK(objarena_share(arena, *pile_up(arena, "weights.py", 1, 4 * MIB).blocks,
			  OBJARENA_SHARE_MOVE, &ticket));
	return pile_up(arena, "replay.py", 4, 2 * MIB);
}

TEST(the_error_and_its_event_name_the_request_the_limit_and_the_holders,
     .loops = ARRAY_SIZE(limits))
{
	struct pile largest;
	json_object *event;

	arena = open_arena(.budget = BUDGET, .label = "learner", .flags = limits[_i].open_flags);
	largest = hoard();
	if (limits[_i].pinned)
		pile_pin(&largest);
	if (limits[_i].impose)
		limits[_i].impose();

	ck_assert_int_eq(try_alloc(arena, REQUEST, limits[_i].when_full, 0), ENOMEM);
	assert_in_order(objarena_last_error(),
			format("cannot allocate 28 MiB in arena '%s'", case_name()),
			limits[_i].reason, "replay.py:41 in step", "in 4 regions",
			format("8 MiB held by 'learner' (pid %d)", getpid()), "rollout.py:41",
			"6 MiB in queue 'batches'", "weights.py:41",
			"4 MiB in unclaimed tickets from 'learner'", NULL);
	ck_assert_ptr_null(strstr(objarena_last_error(), "smallest.py"));
	pile_verify(&largest);

	event = await_event(id_of(arena), "refused");
	ck_assert_str_eq(json_text(event, "limit/name"), limits[_i].name);
	ck_assert_int_eq(json_int(event, "bytes"), REQUEST);
	ck_assert_str_eq(json_text(event, "site/file"), "request.py");
	ck_assert_uint_eq(json_count(event, "sites"), 3);
	ck_assert_str_eq(json_text(event, "sites/1/holds/0/queue"), "batches");
}

TEST(a_budget_beyond_the_hosts_memory_fails_without_a_kill)
{
	size_t ram = read_field("/proc/meminfo", "MemTotal") * KIB;
	int64_t kills = read_field("/proc/vmstat", "oom_kill");

	arena = open_arena(.budget = 2 * ram);
	ck_assert_int_eq(try_alloc(arena, ram, OBJARENA_FULL_FAIL, 0), ENOMEM);
	ASSERT_CONTAINS(objarena_last_error(), "the host has too little memory");
	ck_assert_int_eq(read_field("/proc/vmstat", "oom_kill"), kills);
	ck_assert_uint_eq(info_of(arena).resident, 0);
}

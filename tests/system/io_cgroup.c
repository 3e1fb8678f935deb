// SPDX-License-Identifier: GPL-2.0
/* The I/O of spill and restore is that of the job's cgroup, so io.max and io.weight apply. */
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "support/pile.h"
#include "support/system.h"

#define SIZE (8 * MIB)

/* Summed over the disks. */
static size_t bytes_counted(const char *cgroup, const char *key)
{
	size_t sum = 0;

	for (char *at = read_file(cgroup_file(cgroup, "io.stat")); (at = strstr(at, key));)
		sum += strtoull(at + strlen(key), &at, 10);
	return sum;
}

static const char *enter_io_cgroup(void)
{
	const char *cgroup;

	if (access(cgroup_file(CGROUP_ROOT, "io.stat"), F_OK))
		test_skip("this kernel has no I/O controller");
	write_file(cgroup_file(CGROUP_ROOT, "cgroup.subtree_control"), "+io");
	cgroup = cgroup_create(CGROUP_ROOT, 0);
	cgroup_enter(cgroup);
	return cgroup;
}

TEST(a_spill_from_outside_counts_in_the_owners_cgroup)
{
	const char *cgroup = enter_io_cgroup();
	struct objarena *arena = open_arena(.budget = 2 * SIZE);
	struct pile pile = pile_up(arena, "replay.py", 1, SIZE);

	cgroup_enter(CGROUP_ROOT);
	spill_all(id_of(arena));
	ck_assert_uint_ge(bytes_counted(cgroup, "wbytes="), SIZE);
	pile_verify(&pile);
	ck_assert_uint_ge(bytes_counted(cgroup, "rbytes="), SIZE);
	write_file(cgroup_file(CGROUP_ROOT, "cgroup.subtree_control"), "-io");
}

/* The arena is over its budget with either chunk, and has the time to spill it during the other's read. */
TEST(a_load_across_two_spilled_chunks_ends_on_a_slow_disk)
{
	const char *cgroup = enter_io_cgroup();
	struct objarena *arena = open_arena(.budget = SIZE, .when_full = OBJARENA_FULL_SPILL);
	char *block = memset(MUST(objarena_alloc(arena, 2 * HUGE_PAGE)), 1, 2 * HUGE_PAGE);
	const volatile struct __attribute__((packed)) {
		uint64_t value;
	} *across = (void *)(block + HUGE_PAGE - 4);
	struct stat disk;

	spill_all(id_of(arena));
	OK(objarena_pin(arena, MUST(objarena_alloc(arena, SIZE)), SIZE));
	SYS(fstat(open_disk_file(0), &disk));
	write_file(cgroup_file(cgroup, "io.max"),
		   format("%u:%u rbps=%zu", major(disk.st_dev), minor(disk.st_dev), 2 * HUGE_PAGE));

	ck_assert_uint_eq(across->value, 0x0101010101010101);
	/* Each chunk once, and some more times if this task is stalled until it loses the swap token. */
	ck_assert_uint_le(bytes_counted(cgroup, "rbytes="), 6 * HUGE_PAGE);
	WAIT_UNTIL(info_of(arena).resident <= SIZE);
	write_file(cgroup_file(CGROUP_ROOT, "cgroup.subtree_control"), "-io");
}

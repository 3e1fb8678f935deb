// SPDX-License-Identifier: GPL-2.0
/* What one user can stall holds up no other. */
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "support/disk.h"
#include "support/probe.h"
#include "support/stall.h"
#include "support/system.h"
#include "support/text.h"

struct sighting {
	uint64_t arena;
	bool locked;
};

static struct stall stall;

static void see(const struct record *record, void *context)
{
	struct sighting *sighting = context;

	if (record->value[OBJARENA_A_ARENA_ID] == sighting->arena)
		sighting->locked = record->has[OBJARENA_A_LOCKED];
	ck_assert(record->kind != OBJARENA_RECORD_ARENA ||
		  record->has[OBJARENA_A_LOCKED] != record->has[OBJARENA_A_BUDGET]);
}

static bool is_listed_as_locked(uint64_t arena)
{
	struct request request = request_for(OBJARENA_CMD_LIST, 0);
	struct sighting sighting = { .arena = arena };
	struct netlink link = netlink_open();

	request_add_u32(&request, OBJARENA_A_LOCK_TIMEOUT_MS, 200);
	ck_assert_int_eq(netlink_call(&link, &request, see, &sighting), 0);
	close(link.fd);
	return sighting.locked;
}

static void lock_an_arena(enum stall_owner owner)
{
	stall = stall_prepare(owner);
	stall_begin(&stall);
}

static void lock_alices_arena(void)
{
	lock_an_arena(STALL_BY_ALICE);
}

static void unlock_alices_arena(void)
{
	ck_assert(is_listed_as_locked(stall.arena));
	stall_end(&stall);
}

/* Its end takes a while, in which the next case would see it and its event. */
static void end_alices_arena(void)
{
	stall_finish(&stall);
}

#define WITH_ALICES_ARENA .setup = lock_alices_arena, .teardown = end_alices_arena, .timeout = 600

static void work_as_bob(volatile uint64_t *own)
{
	struct objarena *arena;

	become_user(BOB);
	arena = open_arena(.budget = 8 * MIB);
	*own = id_of(arena);
	alloc_filled(arena, MIB, 1);
	arenactl(0, "spill %s --all", case_name());
}

TEST(an_arena_that_stays_locked_stalls_no_other_user, WITH_ALICES_ARENA)
{
	volatile uint64_t *bobs_arena = shared_memory(sizeof(*bobs_arena));
	struct request request = job_request(stall.arena, OBJARENA_JOB_RESTORE);
	struct netlink link = netlink_open();
	pid_t bob;

	CHILD(bob)
		work_as_bob(bobs_arena);
	child_join(bob);
	WAIT_UNTIL(!arena_exists(*bobs_arena));
	ck_assert_int_eq(netlink_call(&link, &request, NULL, NULL), 0);
	unlock_alices_arena();
}

static const struct {
	const char *arguments, *prints;
} on_every_arena[] = {
	{ "stat", "unlocked" },
	{ "metrics", "unlocked" },
	{ "events --no-follow", "unlocked" },
	{ "leaks --for 1s --json", "unlocked" },
	{ "spill --all --dry-run", "1 MiB" },
	{ "restore --all", "estored" },
};

TEST(commands_on_every_arena_go_on_without_a_locked_one_and_say_so, WITH_ALICES_ARENA)
{
	struct objarena *own = MUST(objarena_open("unlocked", NULL));
	struct command commands[ARRAY_SIZE(on_every_arena)];

	alloc_filled(own, MIB, 1);
	ck_assert_ptr_null(objarena_alloc(own, 16 * GIB));
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		commands[i] = command_start("arenactl %s", on_every_arena[i].arguments);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		struct command ended = command_finish(commands[i]);

		ASSERT_CONTAINS(command_expect(ended, 3), on_every_arena[i].prints);
		assert_in_order(ended.err, case_name(), "name it, to wait for it", NULL);
	}
	unlock_alices_arena();
}

TEST(a_containers_root_is_another_user_than_the_hosts, .teardown = end_alices_arena, .timeout = 600)
{
	lock_an_arena(STALL_BY_A_CONTAINERS_ROOT);
	ASSERT_CONTAINS(run_command("arenactl stat").err, "name it, to wait for it");
	unlock_alices_arena();
}

/* The second request waits for the first one's dump, under a lock of all generic netlink. */
TEST(a_dump_that_waits_for_an_arena_lets_go_of_its_socket, WITH_ALICES_ARENA)
{
	struct request request = request_for(OBJARENA_CMD_SUMMARY, stall.arena);
	volatile unsigned int *turns = shared_memory(sizeof(*turns));
	struct netlink link = netlink_open();
	char message[256];
	pid_t reader;

	netlink_send(&link, &request);
	CHILD(reader)
		while (recv(link.fd, message, sizeof(message), 0) > 0)
			++*turns;
	WAIT_UNTIL(*turns >= 3);
	netlink_send(&link, &request);
	child_kill(reader);
	unlock_alices_arena();
}

TEST(a_reader_far_over_memory_high_does_not_keep_the_lock)
{
	const char *cgroup = cgroup_create(CGROUP_ROOT, 0);
	volatile bool *gathered = shared_memory(sizeof(*gathered));
	struct raw_client client = raw_open(16 * MIB);
	pid_t reader;

	hold_at_many_sites(&client);
	CHILD(reader) {
		struct request request = request_for(OBJARENA_CMD_SUMMARY, client.info.arena);
		struct netlink link = netlink_open();
		char first[256];

		cgroup_enter(cgroup);
		memset(shared_memory(MIB), 1, MIB);
		netlink_send(&link, &request);
		write_file(cgroup_file(cgroup, "memory.high"), "4K");
		SYS(recv(link.fd, first, sizeof(first), 0));
		*gathered = true;
		pause();
	}
	WAIT_UNTIL(*gathered || is_throttled_in_the_module(reader));
	ck_assert(*gathered);
	child_kill(reader);
}

static bool sleeps_in_the_kernel(pid_t pid)
{
	return strstr(read_file(format("/proc/%d/status", pid)), "D (disk sleep)");
}

TEST(whoever_names_a_locked_arena_waits_until_a_timeout_or_a_kill, WITH_ALICES_ARENA)
{
	struct command patient = command_start("arenactl events id:%ju --no-follow",
					       (uintmax_t)stall.arena);
	struct request request = request_for(OBJARENA_CMD_SUMMARY, stall.arena);
	struct netlink link = netlink_open();
	int device = raw_device();
	pid_t waiters[2];

	CHILD(waiters[0])
		raw_ioctl(device, OBJARENA_IOC_DESTROY, &RAW(destroy, .address.id = stall.arena));
	CHILD(waiters[1])
		raw_ioctl(device, OBJARENA_IOC_READ, &RAW(read, .arena = stall.arena));
	for (size_t i = 0; i < ARRAY_SIZE(waiters); i++) {
		WAIT_UNTIL(sleeps_in_the_kernel(waiters[i]));
		child_kill(waiters[i]);
	}

	request_add_u32(&request, OBJARENA_A_LOCK_TIMEOUT_MS, 10);
	ck_assert_int_eq(netlink_call(&link, &request, NULL, NULL), -ETIMEDOUT);
	unlock_alices_arena();
	ASSERT_CONTAINS(command_expect(command_finish(patient), 0), "job.py");
}

static size_t refusals_shown(const struct command *follower)
{
	return count_occurrences(peek_descriptor(follower->out_fd), "\"refused\"");
}

TEST(the_events_of_a_locked_arena_come_late_and_others_come_once, WITH_ALICES_ARENA)
{
	struct command follower = command_start("arenactl events --past --json");
	struct objarena *own = MUST(objarena_open("unlocked", NULL));

	WAIT_UNTIL(strstr(peek_descriptor(follower.err_fd), case_name()));
	for (size_t refusals = 1; refusals <= 3; refusals++) {
		ck_assert_ptr_null(objarena_alloc(own, (16 + refusals) * GIB));
		WAIT_UNTIL(refusals_shown(&follower) >= refusals);
	}
	unlock_alices_arena();
	WAIT_UNTIL(strstr(peek_descriptor(follower.out_fd), case_name()));

	ck_assert_uint_eq(refusals_shown(&follower), 4);
	ck_assert(!strstr(peek_descriptor(follower.out_fd), "lost"));
	SYS(kill(follower.pid, SIGINT));
	command_expect(command_finish(follower), 0);
}

static bool logs_alices_site(void)
{
	const char *totals = strstr(must_run("dmesg"), format("%s of uid %d", case_name(), ALICE));

	ck_assert_ptr_nonnull(totals);
	return strstr(totals, "8192 KiB resident, 0 spilled");
}

TEST(an_oom_kill_logs_a_locked_arenas_sites_later_and_delays_no_clean_up, WITH_ALICES_ARENA)
{
	volatile uint64_t *bobs_arena = shared_memory(sizeof(*bobs_arena));
	pid_t bob;

	CHILD(bob) {
		cgroup_enter(cgroup_create(CGROUP_ROOT, 32 * MIB));
		work_as_bob(bobs_arena);
		memset(shared_memory(64 * MIB), 1, 64 * MIB);
	}
	child_join_signalled(bob, SIGKILL);
	WAIT_UNTIL(!arena_exists(*bobs_arena));
	ck_assert(!logs_alices_site());

	unlock_alices_arena();
	WAIT_UNTIL(logs_alices_site());
}

/* The default is the one worker that closes files for every kernel thread. */
TEST(a_spill_file_on_a_frozen_disk_is_deleted_by_its_arenas_own_worker, .loops = 2)
{
	struct disk disk = ext4_disk(32 * MIB);
	int dir = open(disk.dir, O_RDONLY | O_CLOEXEC);
	const char *spill_dir = _i ? mount_overlay(disk.dir) : disk.dir, *stack;
	pid_t client;

	CHILD(client) {
		open_arena(.spill_dir = spill_dir);
		child_pause();
	}
	child_await(client);
	SYS(ioctl(dir, FIFREEZE, 0));
	child_kill(client);
	WAIT_UNTIL(*(stack = proc_files_with("stack", "ext4_evict_inode")));
	SYS(ioctl(dir, FITHAW, 0));
	ASSERT_CONTAINS(stack, "[objarena]");
}

static void ignore(int number __attribute__((unused)))
{
}

/* A walk that locked each mapping's file would give up at the first signal. */
TEST(attaching_does_not_walk_the_mappings_and_no_signal_interrupts_it)
{
	const size_t mappings = 10000;
	struct itimerval often = { { 0, 5000 }, { 0, 5000 } };
	char *pages = shared_memory(mappings * PAGE);
	struct raw_client first = raw_open(MIB);

	for (size_t i = 0; i < mappings; i += 2)
		SYS(mprotect(pages + i * PAGE, PAGE, PROT_READ));
	SYS(sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore }, NULL));
	SYS(setitimer(ITIMER_REAL, &often, NULL));
	for (int i = 0; i < 50; i++) {
		int result = raw_ioctl(first.device, OBJARENA_IOC_OPEN,
				       &RAW(open, .address.id = first.info.arena));

		REQUIRE(result >= 0, "cannot attach: %s", strerror(-result));
	}
	SYS(setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL));
}

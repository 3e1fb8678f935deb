// SPDX-License-Identifier: GPL-2.0
/* SIGKILL ends each wait for an arena whose lock stays taken, and the books come right afterwards. */
#include <linux/fs.h>
#include <sys/ioctl.h>

#include "support/disk.h"
#include "support/pile.h"
#include "support/probe.h"
#include "support/stall.h"
#include "support/system.h"

static struct stall stall;

/* Each of these pauses once it is a client, and then makes the call that waits. */
static void ask(void)
{
	struct raw_client client = raw_open(MIB);

	child_pause();
	raw_ioctl(client.fd, OBJARENA_IOC_INFO, &RAW(info));
}

static void release(void)
{
	struct raw_client client = raw_open(MIB);
	struct objarena_ioc_block block = raw_alloc(&client, PAGE);

	child_pause();
	raw_release(&client, block);
}

static void adopt(void)
{
	int forked = raw_ioctl(raw_open(MIB).fd, OBJARENA_IOC_FORK, &RAW(plain));

	child_pause();
	raw_ioctl(forked, OBJARENA_IOC_ADOPT, &RAW(plain));
}

static void close_descriptor(void)
{
	struct raw_client client = raw_open(MIB);

	child_pause();
	close(client.fd);
}

static void set(void)
{
	struct objarena_ioc_settings settings = RAW(settings);

	child_pause();
	raw_ioctl(raw_device(), OBJARENA_IOC_SET,
		  &RAW(set, .address.id = stall.arena, .settings = (uintptr_t)&settings));
}

static void destroy(void)
{
	child_pause();
	raw_ioctl(raw_device(), OBJARENA_IOC_DESTROY, &RAW(destroy, .address.id = stall.arena));
}

static volatile char *untouched_page(void)
{
	struct raw_client client = raw_open(MIB);

	return raw_map(&client, MAP_SHARED) + raw_alloc(&client, PAGE).offset;
}

static void touch(void)
{
	volatile char *page = untouched_page();

	child_pause();
	*page = 1;
}

static void touch_in_a_system_call(void)
{
	volatile char *page = untouched_page();

	child_pause();
	(void)!read(open("/dev/zero", O_RDONLY), (char *)page, 1);
}

static void (*const latecomers[])(void) = { ask, release, adopt, close_descriptor,
					    set, destroy, touch, touch_in_a_system_call };

static bool waits_for_the_lock(pid_t pid)
{
	return strstr(read_file(format("/proc/%d/status", pid)), "D (disk sleep)");
}

/* Whatever a killed call had taken would keep the arena, or be a warning at its end. */
static void assert_nothing_is_left(void)
{
	struct objarena *arena = open_arena();

	WAIT_UNTIL(!figure_of(arena, OBJARENA_A_WAITERS) && !info_of(arena).pinned);
	objarena_close(arena);
	stall_finish(&stall);
}

TEST(a_call_or_a_fault_that_finds_the_arena_locked_can_be_killed, .timeout = 600)
{
	pid_t victims[ARRAY_SIZE(latecomers)];

	stall = stall_prepare(STALL_BY_THE_CALLERS_USER);
	for (size_t i = 0; i < ARRAY_SIZE(victims); i++) {
		CHILD(victims[i])
			latecomers[i]();
		child_await(victims[i]);
	}
	stall_begin(&stall);
	for (size_t i = 0; i < ARRAY_SIZE(victims); i++) {
		child_resume(victims[i]);
		WAIT_UNTIL(waits_for_the_lock(victims[i]));
		child_kill(victims[i]);
	}
	stall_end(&stall);
	assert_nothing_is_left();
}

static pid_t start_receiver(void)
{
	pid_t pid;

	CHILD(pid)
		objarena_receive(MUST(objarena_queue_open(open_arena(), "batches", MIB)), NULL,
				 OBJARENA_FOREVER);
	await_sleep_in(pid, OBJARENA_IOC_RECEIVE);
	return pid;
}

static pid_t start_allocator(enum objarena_when_full when_full)
{
	pid_t pid;

	CHILD(pid)
		try_alloc(open_arena(), 8 * MIB, when_full, OBJARENA_FOREVER);
	await_sleep_in(pid, OBJARENA_IOC_ALLOC);
	return pid;
}

static void pin_spilled_block(void)
{
	struct objarena *arena = open_arena();
	struct pile pile = pile_up(arena, "pinned.py", 1, 4 * MIB);

	arenactl(0, "spill %s --site pinned.py", case_name());
	pile_up(arena, "resident.py", 1, 6 * MIB);
	child_pause();
	pile_pin(&pile);
}

/* While the disk is frozen, nothing makes room for the pin and the allocations. */
TEST(a_call_that_slept_while_the_arena_was_locked_can_be_killed, .timeout = 600)
{
	struct disk disk = ext4_disk(64 * MIB);
	int dir = open(disk.dir, O_RDONLY | O_CLOEXEC);
	pid_t victims[4];

	stall = stall_prepare(STALL_BY_THE_CALLERS_USER);
	arenactl(0, "set %s --spill-dir %s", case_name(), disk.dir);
	CHILD(victims[0])
		pin_spilled_block();
	child_await(victims[0]);
	SYS(ioctl(dir, FIFREEZE, 0));
	arenactl(0, "set %s --when-full spill", case_name());
	child_resume(victims[0]);
	WAIT_UNTIL(strstr(read_file(format("/proc/%d/stack", victims[0])), "oa_restore_range"));
	victims[1] = start_receiver();
	victims[2] = start_allocator(OBJARENA_FULL_WAIT);
	victims[3] = start_allocator(OBJARENA_FULL_SPILL);

	stall_begin(&stall);
	for (size_t i = 0; i < ARRAY_SIZE(victims); i++)
		child_kill(victims[i]);
	SYS(ioctl(dir, FITHAW, 0));
	stall_end(&stall);
	assert_nothing_is_left();
}

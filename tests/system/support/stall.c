// SPDX-License-Identifier: GPL-2.0
#include "stall.h"

#include <sched.h>

#include "repeats.h"
#include "system.h"

/*
 * A copy of SITES * SITES holds takes up to a minute, at the kernel's two seconds for each 64 pages.
 * KASAN makes each record larger, and far slower to free.
 */
#define SITES 250
#define SITES_ON_DEBUG 100

void hold_at_many_sites(struct raw_client *client)
{
	const uint32_t count = repeats(SITES, SITES_ON_DEBUG);
	uint32_t sites[SITES];

	for (uint32_t line = 0; line < count; line++) {
		struct objarena_ioc_site site = RAW(site, .file = "job.py", .line = line);

		ck_assert_int_eq(raw_ioctl(client->fd, OBJARENA_IOC_SITE, &site), 0);
		sites[line] = site.id;
	}
	for (uint32_t origin = 0; origin < count; origin++) {
		struct objarena_ioc_block block;

		client->site = sites[origin];
		block = raw_alloc(client, origin ? PAGE : 8 * MIB);
		for (uint32_t i = 0; i < count; i++)
			REQUIRE(!raw_ioctl(client->fd, OBJARENA_IOC_HOLD,
					   &RAW(hold, .block = block, .site = sites[i])),
				"cannot hold");
	}
}

static void fork_slowly(const char *cgroup, enum stall_owner owner, volatile uint64_t *arena)
{
	int high = open(cgroup_file(cgroup, "memory.high"), O_WRONLY), forked;
	struct raw_client client;

	cgroup_enter(cgroup);
	if (owner == STALL_BY_A_CONTAINERS_ROOT)
		SYS(unshare(CLONE_NEWIPC));
	else if (owner == STALL_BY_ALICE)
		become_user(ALICE);
	client = raw_open(16 * MIB);
	arenactl(0, "set %s --mode 644", case_name());
	hold_at_many_sites(&client);
	ck_assert_int_eq(raw_ioctl(client.fd, OBJARENA_IOC_ALLOC,
				   &RAW(alloc, .length = GIB, .site = client.site)),
			 -ENOMEM);
	*arena = client.info.arena;
	child_pause();
	SYS(write(high, "8M", 2));
	forked = raw_ioctl(client.fd, OBJARENA_IOC_FORK, &RAW(plain));
	ck_assert_int_ge(forked, 0);
	child_pause();
}

bool is_throttled_in_the_module(pid_t pid)
{
	const char *stack = read_file(format("/proc/%d/stack", pid));

	return strstr(stack, "mem_cgroup_handle_over_high") && strstr(stack, "[objarena]");
}

struct stall stall_prepare(enum stall_owner owner)
{
	volatile uint64_t *arena = shared_memory(sizeof(*arena));
	struct stall stall = { .cgroup = cgroup_create(CGROUP_ROOT, 0) };

	case_name();
	CHILD(stall.pid)
		fork_slowly(stall.cgroup, owner, arena);
	child_await(stall.pid);
	stall.arena = *arena;
	return stall;
}

void stall_begin(const struct stall *stall)
{
	child_resume(stall->pid);
	WAIT_UNTIL(is_throttled_in_the_module(stall->pid));
}

void stall_end(const struct stall *stall)
{
	WAIT_UNTIL(is_throttled_in_the_module(stall->pid));
	write_file(cgroup_file(stall->cgroup, "memory.high"), "max");
	child_await(stall->pid);
}

/* It asks for no summary, which would keep the lock from the worker that drops all those holds. */
void stall_finish(const struct stall *stall)
{
	int device = raw_device();

	child_kill(stall->pid);
	WAIT_UNTIL(raw_ioctl(device, OBJARENA_IOC_GET, &RAW(get, .address.id = stall->arena)) ==
		   -ESTALE);
	close(device);
}

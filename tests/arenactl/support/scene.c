// SPDX-License-Identifier: GPL-2.0
#include "scene.h"

#include <grp.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

struct objarena *train;

void become(uid_t uid)
{
	ck_assert_int_eq(seteuid(0), 0);
	ck_assert_int_eq(setresgid(uid, uid, uid), 0);
	ck_assert_int_eq(setresuid(uid, uid, 0), 0);
}

void enter_scene(void)
{
	ck_assert_int_eq(unshare(CLONE_NEWIPC), 0);
	ck_assert_int_eq(setgroups(0, NULL), 0);
	become(USER);
	enter_scratch_directory();
}

struct objarena *open_named(const char *name, uint64_t budget)
{
	struct objarena_options options = { sizeof(options), .label = "learner", .budget = budget };

	return MUST(objarena_open(name, &options));
}

void open_train(void)
{
	train = open_named("train", 256 * MIB);
}

struct objarena_site *at(const char *file, unsigned int line)
{
	struct objarena_site *site = must(malloc(sizeof(*site)));

	*site = (struct objarena_site)OBJARENA_SITE_INIT(file, line, "step");
	return site;
}

char *make_in(struct objarena *arena, size_t size, struct objarena_site *site)
{
	return alloc_filled_at(arena, size, size, site);
}

struct objarena_ticket make_orphan(size_t size, const char *file, unsigned int line)
{
	struct objarena_ticket ticket;

	OK(objarena_share_at(train, make(size, file, line), OBJARENA_SHARE_MOVE, &ticket,
			     at(file, line + 1)));
	return ticket;
}

pid_t start_client(const char *label, void (*work)(void))
{
	pid_t pid;

	CHILD(pid) {
		OK(objarena_drop_inherited(train));
		OK(objarena_set_label(train, label));
		work();
		child_pause();
	}
	child_await(pid);
	return pid;
}

int keep_in_pipe(void *page)
{
	int ends[2];

	ck_assert_int_eq(pipe2(ends, O_CLOEXEC), 0);
	ck_assert_int_eq(vmsplice(ends[1], &(struct iovec){ page, PAGE }, 1, 0), PAGE);
	close(ends[1]);
	return ends[0];
}

int take_spill_file(void)
{
	struct objarena_ioc_settings settings = RAW(settings, .flags = OBJARENA_IOC_SET_SPILL_FILE,
						    .spill_fd = open_disk_file(0));

	SYS(ioctl(raw_device(), OBJARENA_IOC_SET,
		  &RAW(set, .address.id = id_of(train), .settings = (uintptr_t)&settings)));
	return settings.spill_fd;
}

json_object *stat_of(const char *arena)
{
	return json_at(run_json(0, "stat %s", arena), "arenas/0");
}

long region_of(const char *selector)
{
	json_object *report = run_json(0, "regions train %s", selector);

	ck_assert_int_eq(json_count(report, "regions"), 1);
	return json_int(report, "regions/0/id");
}

// SPDX-License-Identifier: GPL-2.0
#include "run/remarks.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "base/cgroup.h"
#include "heap/unseen.h"
#include "print/text.h"
#include "run/preloadable.h"

#define MOST_CGROUPS 64

static void add(struct remarks *remarks, const char *sentence)
{
	const char *known;

	list_for_each(known, &remarks->sentences)
		if (!strcmp(known, sentence))
			return;
	list_append(&remarks->pool, &remarks->sentences, pool_strdup(&remarks->pool, sentence));
}

void remark_on_untracked(struct remarks *remarks, const char *what)
{
	unseen_add(&remarks->pool, &remarks->unseen, textf("%s, so its heap is not tracked", what));
}

void remark_on_survivor(struct remarks *remarks, const struct heap_process *process)
{
	unseen_add(&remarks->pool, &remarks->unseen,
		   textf("%s still ran when the command ended (have the command wait for it)",
			 process->comm));
}

/* Kills are counted from the first sight of a cgroup on. */
static void watch_cgroup(struct remarks *remarks, const char *path)
{
	struct cgroup_memory *memory;

	if (!path || !*path || remarks->cgroups.count >= MOST_CGROUPS)
		return;
	list_for_each(memory, &remarks->cgroups)
		if (!strcmp(memory->path, path))
			return;
	memory = pool_new(&remarks->pool, struct cgroup_memory);
	cgroup_read(&remarks->pool, path, memory);
	memory->path = pool_strdup(&remarks->pool, path);
	list_append(&remarks->pool, &remarks->cgroups, memory);
}

void remark_on_program(struct remarks *remarks, const char *name)
{
	const char *path = find_program(name), *why;
	char real[PATH_MAX];

	watch_cgroup(remarks, cgroup_path_of(&remarks->pool, 0));
	why = path && realpath(path, real) ? why_not_preloadable(real) : NULL;
	if (why)
		remark_on_untracked(remarks, textf("%s %s", basename(real), why));
}

void remark_on_run(struct remarks *remarks, const struct heap_run *run, pid_t command)
{
	const struct heap_process *process;
	struct pool pool = { 0 };
	struct list untracked = find_untracked(&pool, &remarks->suspects, run, command);
	const char *what;

	list_for_each(process, &run->processes) {
		remarks->any_tracked = true;
		watch_cgroup(remarks, process->cgroup);
	}
	list_for_each(what, &run->unseen)
		unseen_add(&remarks->pool, &remarks->unseen, what);
	list_for_each(what, &untracked)
		remark_on_untracked(remarks, what);
	if (!command && !remarks->any_tracked && !remarks->unseen.count)
		unseen_add(&remarks->pool, &remarks->unseen,
			   "no process was tracked ('arenactl doctor' may say why)");
	pool_free(&pool);
}

static void add_kills(struct remarks *remarks, const struct cgroup_memory *before)
{
	struct cgroup_memory now, tightest;
	uint64_t kills;

	if (!cgroup_read(&remarks->pool, before->path, &now) || now.oom_kills <= before->oom_kills)
		return;
	kills = now.oom_kills - before->oom_kills;
	add(remarks,
	    textf("the OOM killer ended %s process%s in the cgroup %s%s", number_text(kills),
		  kills == 1 ? "" : "es", escaped(before->path),
		  cgroup_read_tightest(&remarks->pool, before->path, &tightest) && tightest.limit ?
			  textf(", whose limit is %s", size_text(tightest.limit)) :
			  ""));
}

void remark_on_end(struct remarks *remarks, int status)
{
	const struct cgroup_memory *cgroup;

	if (WIFSIGNALED(status))
		add(remarks, textf("the command was ended by signal %d (%s)", WTERMSIG(status),
				   strsignal(WTERMSIG(status))));
	list_for_each(cgroup, &remarks->cgroups)
		add_kills(remarks, cgroup);
}

// SPDX-License-Identifier: GPL-2.0
#include "run/untracked.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/kernel_file.h"
#include "heap/surplus.h"
#include "print/text.h"
#include "run/preloadable.h"
#include "tools/heap/handover.h"

#define MOST_DEPTH 64
#define PF_FORKNOEXEC 0x40

/*
 * A program has no file while it is being loaded. So it is untracked if it ends without one after
 * the first of these times, or still has none after the second.
 */
#define LEAST_LIFE_NS (500 * NS_PER_MS)
#define LONGEST_LOADING_NS (30 * NS_PER_SECOND)

struct suspect {
	pid_t pid;
	uint32_t own_pid; /* in its own namespace, which is the one in its file */
	const char *name;
	bool forked; /* and has not called exec, so it makes its file only when it first counts */
	bool has_grown;
	uint64_t first_ns, last_ns, first_bytes;
};

struct search {
	struct pool *pool;
	const struct heap_run *run;
	const struct suspects *before;
	struct suspects now;
	struct list found;
};

static bool has_file(const struct heap_run *run, uint32_t pid, bool must_live)
{
	const struct heap_process *process;

	list_for_each(process, &run->processes)
		if (process->pid == pid && (process->alive || !must_live))
			return true;
	return false;
}

static const struct suspect *recall(const struct suspects *suspects, pid_t pid)
{
	const struct suspect *suspect;

	list_for_each(suspect, &suspects->processes)
		if (suspect->pid == pid)
			return suspect;
	return NULL;
}

static void add_found(struct search *search, const char *name, const char *why)
{
	list_append(search->pool, &search->found,
		    pool_strdup(search->pool, textf("%s %s", name, why)));
}

static void convict(struct search *search, const struct suspect *suspect)
{
	add_found(search, suspect->name, "ran without the sampler, or could not reach the run");
}

static uint32_t own_pid_of(const char *status, pid_t pid)
{
	char *next = strstr(status, "\nNSpid:");

	for (next = next ? next + strlen("\nNSpid:") : NULL; next && *next == '\t';)
		pid = (pid_t)strtol(next, &next, 10);
	return pid;
}

static bool has_only_forked(struct pool *pool, pid_t pid)
{
	char *field = read_kernel_file(pool, textf("/proc/%d/stat", pid));

	/* The flags are the seventh field after the name. */
	field = field ? strrchr(field, ')') : NULL;
	for (int i = 0; field && i < 7; i++)
		field = strchr(field + 1, ' ');
	return !field || strtoul(field, NULL, 10) & PF_FORKNOEXEC;
}

/* The sampler's own helper is an orphan, and so turns up below any subreaper of the job. */
static bool is_helper(struct pool *pool, pid_t pid)
{
	const char *first_variable = read_kernel_file(pool, textf("/proc/%d/environ", pid));

	return first_variable && !strcmp(first_variable, "OBJARENA_HEAP_HELPER=1");
}

static void look_at(struct search *search, pid_t pid)
{
	const char *status = read_kernel_file(search->pool, textf("/proc/%d/status", pid));
	const char *name = read_kernel_file(search->pool, textf("/proc/%d/comm", pid)), *why;
	const struct suspect *old = recall(search->before, pid);
	uint64_t bytes, now_ns = monotonic_ns();
	struct suspect *suspect;
	char path[PATH_MAX];
	bool forked;

	/* One that is ending has no memory. */
	if (!name || !find_number(status, "RssAnon:", &bytes) ||
	    has_file(search->run, own_pid_of(status, pid), true) || is_helper(search->pool, pid))
		return;
	forked = has_only_forked(search->pool, pid);
	why = realpath(textf("/proc/%d/exe", pid), path) ? why_not_preloadable(path) : NULL;
	if (why && !is_system_helper(path))
		add_found(search, basename(path), why);
	if (why)
		return;

	suspect = pool_new(&search->now.pool, struct suspect);
	if (old && old->forked == forked && !has_file(search->run, old->own_pid, false))
		*suspect = *old;
	else
		*suspect = (struct suspect){ .pid = pid,
					     .own_pid = own_pid_of(status, pid),
					     .forked = forked,
					     .first_ns = now_ns,
					     .first_bytes = bytes };
	/* It may have made its file since this reading began, so growth counts only at the next. */
	if (suspect->has_grown || (!forked && now_ns - suspect->first_ns > LONGEST_LOADING_NS))
		convict(search, old);
	suspect->has_grown = bytes > suspect->first_bytes + LEAST_SURPLUS_BYTES;
	suspect->name = pool_strdup(&search->now.pool, name);
	suspect->last_ns = now_ns;
	list_append(&search->now.pool, &search->now.processes, suspect);
}

/* The kernel lists a child under the thread that started it. */
static struct list children_of(struct pool *pool, pid_t pid)
{
	DIR *threads = opendir(textf("/proc/%d/task", pid));
	const struct dirent *thread;
	struct list children = { 0 };

	if (!threads)
		return children;
	while ((thread = readdir(threads))) {
		char *pids = read_kernel_file(pool, textf("/proc/%d/task/%s/children", pid,
							  thread->d_name));

		for (const char *child; (child = strsep(&pids, " ")) && *child;)
			list_append(pool, &children, child);
	}
	closedir(threads);
	return children;
}

static void look_below(struct search *search, pid_t pid, int depth)
{
	struct list children = children_of(search->pool, pid);
	const char *child;

	if (!has_file(search->run, pid, true))
		look_at(search, pid);
	if (depth < MOST_DEPTH)
		list_for_each(child, &children)
			look_below(search, (pid_t)strtol(child, NULL, 10), depth + 1);
}

struct list find_untracked(struct pool *pool, struct suspects *suspects, const struct heap_run *run,
			   pid_t command)
{
	struct search search = { .pool = pool, .run = run, .before = suspects };
	const struct suspect *old;

	if (command)
		look_below(&search, command, 0);
	list_for_each(old, &suspects->processes)
		if (!old->forked && old->last_ns - old->first_ns >= LEAST_LIFE_NS &&
		    !recall(&search.now, old->pid) && !has_file(run, old->own_pid, false))
			convict(&search, old);
	pool_free(&suspects->pool);
	*suspects = search.now;
	return search.found;
}

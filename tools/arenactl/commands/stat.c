// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "heap/heap.h"
#include "kernel/query.h"
#include "killed/killed.h"
#include "print/describe.h"
#include "print/host.h"
#include "print/killed.h"
#include "print/reports.h"
#include "print/verdicts.h"
#include "resolve.h"
#include "values.h"

#define KEEPER_POLL_NS (100 * NS_PER_MS)
#define KEEPER_POLLS 20

/* Of the arena that is @named or, if that is NULL, of all. Some may be read in spite of a failure. */
static enum status read_summaries(struct pool *pool, const char *named, struct list *summaries)
{
	struct list arenas;
	enum status status = resolve_arenas(pool, named, &arenas);
	struct patience *patience = patience_new(pool, named);
	const struct arena *arena;

	if (status)
		return status;
	list_for_each(arena, &arenas) {
		struct summary *summary = pool_new(pool, struct summary);
		int err = query_summary(pool, arena->id, patience, summary);

		if (!err)
			list_append(pool, summaries, summary);
		else if (named || err != -ESTALE)
			status = fail("cannot read arena '%s': %s", describe_arena(arena),
				      query_error(err));
	}
	return status;
}

static bool owes_keepers(const struct heap_process *process, uint64_t asked_ns_ago)
{
	const struct heap_site *site;
	bool has_python = false;

	list_for_each(site, &process->sites) {
		if (site->keeper && site->keeper->age_ns < asked_ns_ago)
			return false;
		has_python |= !site->native;
	}
	return process->alive && has_python;
}

static bool any_owes_keepers(const struct list *runs, uint64_t asked_ns_ago)
{
	const struct heap_process *process;
	const struct heap_run *run;

	list_for_each(run, runs)
		list_for_each(process, &run->processes)
			if (owes_keepers(process, asked_ns_ago))
				return true;
	return false;
}

static void await_keepers(struct heap_reader *reader, struct pool *pool, struct list *runs)
{
	const struct heap_process *process;
	const struct heap_run *run;

	list_for_each(run, runs)
		list_for_each(process, &run->processes)
			heap_ask_keepers(reader, process, NULL, 0);
	for (int polls = 0; polls < KEEPER_POLLS && any_owes_keepers(runs, polls * KEEPER_POLL_NS);
	     polls++) {
		sleep_ns(KEEPER_POLL_NS);
		*runs = (struct list){ 0 };
		heap_read(reader, pool, runs);
	}
}

static void read_runs(struct pool *pool, bool with_keepers, struct list *runs)
{
	struct heap_reader *reader = heap_reader_new(NULL);

	heap_read(reader, pool, runs);
	if (with_keepers)
		await_keepers(reader, pool, runs);
	heap_reader_free(reader);
}

static bool module_is_missing(struct pool *pool)
{
	struct list arenas;

	return query_arenas(pool, &arenas) == -ENODEV;
}

static enum status run_host(const struct arguments *arguments, const struct screen *screen)
{
	struct list summaries = { 0 };
	enum status status = STATUS_DONE;
	struct host host;
	int err;

	if (arguments->operands[0] || arguments->by.given || arguments->keepers)
		return bad_usage(arguments, "--host takes no ARENA, --by or --keepers");
	if (!module_is_missing(arguments->pool))
		status = read_summaries(arguments->pool, NULL, &summaries);
	err = host_read(arguments->pool, &summaries, &host);
	if (err)
		return fail("cannot read /proc: %s (is it mounted?)", strerror(-err));

	if (arguments->json)
		print_host_json(stdout, &host);
	else
		print_host(screen, &host);
	return status ? STATUS_IN_PART : STATUS_DONE;
}

static void print_all(const struct arguments *arguments, const struct screen *screen,
		      const struct list *summaries, const struct list *runs,
		      const struct list *killed)
{
	if (arguments->json) {
		json *report = new_report();

		stat_fields(report, summaries, runs);
		killed_runs_field(report, killed);
		print_json(stdout, report);
		return;
	}
	print_killed_runs(screen, killed, arguments->all ? UNLIMITED : USUAL_VERDICTS);
	if (summaries->count || runs->count || !killed->count)
		print_stat(screen, summaries, runs,
			   arguments->by.given ? arguments->by.value : BY_SITE);
}

static enum status run_stat(const struct arguments *arguments)
{
	struct screen screen = arguments->all ? unlimited_screen_of(stdout) : screen_of(stdout);
	const char *named = arguments->operands[0];
	struct list summaries = { 0 }, runs = { 0 }, killed = { 0 };
	enum status status = STATUS_DONE;

	if (arguments->host)
		return run_host(arguments, &screen);
	if (named && arguments->keepers)
		return bad_usage(arguments, "--keepers is for heaps, and takes no ARENA");
	if (!named) {
		read_runs(arguments->pool, arguments->keepers, &runs);
		killed = killed_runs_find(arguments->pool, 0);
	}
	if (!(runs.count || killed.count) || !module_is_missing(arguments->pool))
		status = read_summaries(arguments->pool, named, &summaries);
	if (status && !summaries.count && !runs.count && !killed.count)
		return status;

	killed_runs_judge(arguments->pool, &killed, &(struct rules){ 0 });
	print_all(arguments, &screen, &summaries, &runs, &killed);
	killed_runs_remove(&killed, stdout);
	killed_runs_free(&killed);
	return status ? STATUS_IN_PART : STATUS_DONE;
}

static const struct flag flags[] = {
	{ "by", &grouping_value, FIELD(by), "site (the default), owner, holder, cgroup or state" },
	{ "keepers", NULL, FIELD(keepers), "first ask Python what keeps its largest heap sites" },
	{ "host", NULL, FIELD(host), "split the memory of each cgroup and process by kind" },
	{ "all", NULL, FIELD(all), "cut nothing to fit the screen" },
	{ "json", NULL, FIELD(json), "print JSON, with every grouping and nothing cut" },
	{ 0 },
};

const struct command stat_command = {
	.name = "stat",
	.synopsis = "[ARENA] [OPTION...]",
	.summary = "show what fills each arena and heap, and who keeps it there",
	.description =
		"Shows, on one screen, each arena's totals, its largest sites with their\n"
		"holders, and its queues. Without ARENA, also the private heaps and Ray stores\n"
		"under 'arenactl run', and the report of a run that was killed whole. Those and\n"
		"--host need no module.",
	.most_operands = 1,
	.flags = flags,
	.run = run_stat,
};

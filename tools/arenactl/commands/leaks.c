// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "base/clock.h"
#include "killed/killed.h"
#include "print/killed.h"
#include "print/text.h"
#include "print/verdicts.h"
#include "watch/outcome.h"
#include "watching.h"

#define DEFAULT_WATCH_NS (30 * NS_PER_SECOND)

static struct screen screen_for(const struct arguments *arguments)
{
	return arguments->all ? unlimited_screen_of(stdout) : screen_of(stdout);
}

static size_t most_verdicts(const struct arguments *arguments)
{
	return arguments->all ? UNLIMITED : USUAL_VERDICTS;
}

static bool is_alive(struct pool *pool, uint32_t pid)
{
	struct snapshot snapshot;

	snapshot_take(pool, &(struct scope){ .run = pid, .totals_only = true }, &snapshot);
	return snapshot.stores.count;
}

/* A restarted container has the same pids again, and then --run means the run that is alive. */
static struct list find_killed(const struct arguments *arguments)
{
	uint32_t pid = arguments->run.value;
	struct rules rules = rules_of(arguments);
	struct list killed = { 0 };

	if (!arguments->input && !arguments->operands[0] &&
	    !(pid && is_alive(arguments->pool, pid)))
		killed = killed_runs_find(arguments->pool, pid);
	killed_runs_judge(arguments->pool, &killed, &rules);
	return killed;
}

static enum status watch_live(const struct arguments *arguments, bool has_killed,
			      struct history *history)
{
	struct watch watch = {
		.length_ns = arguments->length_ns.value ?: DEFAULT_WATCH_NS,
		.history = history,
	};
	enum status status;

	if (has_killed && arguments->run.given)
		return STATUS_DONE;
	status = resolve_scope(arguments, arguments->operands[0], &watch.scope);
	if (status)
		return status;
	if (isatty(STDERR_FILENO))
		complain("watching for %s (Ctrl-C gives the verdicts so far)",
			 time_text(watch.length_ns));
	status = watch_memory(&watch);
	if (!history->stores.count && !has_killed)
		return fail("nothing to watch: no arena that you may read, and no job under "
			    "'arenactl run' (try 'arenactl run -- COMMAND')");
	return status;
}

static enum status read_recording(const struct arguments *arguments, struct history *history)
{
	enum status status;

	if (arguments->operands[0] || arguments->run.given || arguments->length_ns.given)
		return bad_usage(arguments, "--from takes no arena, --run or --for");
	status = recording_read(arguments->input, history);
	if (status != STATUS_FAILED && !history->stores.count)
		return fail("'%s' has no arena and no job: none ran while it was recorded",
			    escaped(arguments->input));
	return status;
}

static enum status check(const struct history *history, const struct list *verdicts,
			 const struct list *killed, enum verdict_kind least)
{
	const struct killed_run *run;

	list_for_each(run, killed)
		if (run->verdicts.count &&
		    ((const struct verdict *)run->verdicts.items[0])->kind <= least)
			return STATUS_FOUND;
	return check_outcome(history, verdicts, least);
}

/* With nothing alive, the subject is the run that was killed last. */
static enum status report(const struct arguments *arguments, const struct history *watched,
			  const struct list *killed)
{
	const struct killed_run *last = killed->count ? killed->items[killed->count - 1] : NULL;
	const struct history *history = last && !watched->stores.count ? &last->history : watched;
	struct screen screen = screen_for(arguments);
	struct rules rules = rules_of(arguments);
	struct list verdicts = judge(arguments->pool, history, &rules);

	if (arguments->json) {
		json *object = new_report();

		verdicts_fields(object, history, &verdicts);
		killed_runs_field(object, killed);
		print_json(stdout, object);
		killed_runs_remove(killed, stdout);
	} else if (history == watched) {
		print_verdicts(&screen, history, &verdicts, most_verdicts(arguments));
	}
	if (!arguments->fail_on.given)
		return STATUS_DONE;
	return check(history, &verdicts, killed, arguments->fail_on.value);
}

static enum status run_leaks(const struct arguments *arguments)
{
	struct screen screen = screen_for(arguments);
	struct list killed = find_killed(arguments);
	struct history history = { 0 };
	enum status status;

	if (!arguments->json) {
		print_killed_runs(&screen, &killed, most_verdicts(arguments));
		killed_runs_remove(&killed, stdout);
	}
	status = arguments->input ? read_recording(arguments, &history) :
				    watch_live(arguments, killed.count, &history);
	if (status == STATUS_DONE || status == STATUS_IN_PART)
		status = report(arguments, &history, &killed) ?: status;
	killed_runs_free(&killed);
	history_free(&history);
	return status;
}

static const struct flag flags[] = {
	{ "for", &nonzero_time_value, FIELD(length_ns), "watch for this long (30s)" },
	{ "from", &file_value, FIELD(input), "read this recording instead" },
	RUN_FLAG,
	PATIENCE_FLAG,
	FAIL_ON_FLAG,
	{ "all", NULL, FIELD(all), "show every site and owner" },
	JSON_FLAG,
	{ 0 },
};

const struct command leaks_command = {
	.name = "leaks",
	.synopsis = "[ARENA] [OPTION...]",
	.summary = "say of each site whether it leaks, and on what evidence",
	.description =
		"Watches ARENA, or all arenas and all jobs under 'arenactl run', and gives each\n"
		"site a verdict: leak; backlog; growing; growing, in use; plateau; or too early\n"
		"to say. With it come its grounds, its rate, its holder and the next step.\n"
		"First come the reports of your runs that were killed whole.",
	.most_operands = 1,
	.flags = flags,
	.run = run_leaks,
};

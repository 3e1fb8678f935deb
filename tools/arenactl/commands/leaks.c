// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "base/clock.h"
#include "print/text.h"
#include "print/verdicts.h"
#include "watch/outcome.h"
#include "watching.h"

#define DEFAULT_WATCH_NS (30 * NS_PER_SECOND)

static enum status watch_live(const struct arguments *arguments, struct history *history)
{
	struct watch watch = {
		.length_ns = arguments->length_ns.value ?: DEFAULT_WATCH_NS,
		.history = history,
	};
	enum status status = resolve_scope(arguments, arguments->operands[0], &watch.scope);

	if (status)
		return status;
	if (isatty(STDERR_FILENO))
		complain("watching for %s (Ctrl-C gives the verdicts so far)",
			 time_text(watch.length_ns));
	status = watch_memory(&watch);
	if (!history->stores.count)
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

static enum status report(const struct arguments *arguments, const struct history *history)
{
	struct screen screen = arguments->all ? unlimited_screen_of(stdout) : screen_of(stdout);
	struct rules rules = rules_of(arguments);
	struct list verdicts = judge(arguments->pool, history, &rules);

	if (arguments->json)
		print_verdicts_json(stdout, history, &verdicts);
	else
		print_verdicts(&screen, history, &verdicts,
			       arguments->all ? UNLIMITED : USUAL_VERDICTS);
	if (!arguments->fail_on.given)
		return STATUS_DONE;
	return check_outcome(history, &verdicts, arguments->fail_on.value);
}

static enum status run_leaks(const struct arguments *arguments)
{
	struct history history = { 0 };
	enum status status = (arguments->input ? read_recording : watch_live)(arguments, &history);

	if (status == STATUS_DONE || status == STATUS_IN_PART)
		status = report(arguments, &history) ?: status;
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
		"to say. With it come its grounds, its rate, its holder and the next step.",
	.most_operands = 1,
	.flags = flags,
	.run = run_leaks,
};

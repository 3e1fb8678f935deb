// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "print/text.h"
#include "watching.h"

#define SHORTEST_INTERVAL_NS (10 * NS_PER_MS)

static enum status run_record(const struct arguments *arguments)
{
	struct history history = { 0 };
	struct watch watch = {
		.length_ns = arguments->length_ns.value,
		.interval_ns = arguments->interval_ns.value,
		.waits = !arguments->operands[0] && !arguments->run.given,
		.history = &history,
	};
	enum status status;

	if (!arguments->output)
		return bad_usage(arguments, "say where to record, with --output FILE");
	if (watch.interval_ns && watch.interval_ns < SHORTEST_INTERVAL_NS)
		return bad_usage(arguments, "--interval must be 10ms or more");
	status = resolve_scope(arguments, arguments->operands[0], &watch.scope) ?:
			 recorder_open(arguments->output, arguments->force, &watch.recorder);
	if (status)
		return status;

	if (isatty(STDERR_FILENO))
		complain("recording (Ctrl-C ends it)");
	status = watch_memory(&watch);
	status = recorder_close(watch.recorder) ?: status;
	if (status != STATUS_FAILED)
		printf("Recorded %s of %s over %s in '%s'.\n",
		       counted(history.snapshots, "snapshot"),
		       counted(history.tracks.count, "site"),
		       time_text(history_length_ns(&history)), escaped(arguments->output));
	history_free(&history);
	return status;
}

static const struct flag flags[] = {
	{ "output", &file_value, FIELD(output), "the recording" },
	{ "force", NULL, FIELD(force), "replace it if it exists" },
	{ "for", &nonzero_time_value, FIELD(length_ns), "stop after this long" },
	{ "interval", &nonzero_time_value, FIELD(interval_ns),
	  "between snapshots (250ms at first, 10s after an\nhour and a half)" },
	RUN_FLAG,
	{ 0 },
};

const struct command record_command = {
	.name = "record",
	.synopsis = "[ARENA] --output FILE [OPTION...]",
	.summary = "record memory by site over time, for 'leaks' and 'report'",
	.description =
		"Records ARENA, or all arenas and all jobs under 'arenactl run', until it is\n"
		"interrupted or what was named ends. The file can be read at any moment.",
	.most_operands = 1,
	.flags = flags,
	.run = run_record,
};

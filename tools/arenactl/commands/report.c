// SPDX-License-Identifier: GPL-2.0
#include "report/report.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "killed/killed.h"
#include "output.h"
#include "print/text.h"
#include "report/stacks.h"
#include "watching.h"

/* A new page has the commands and paths of its source, and so is as private as that. */
static void inherit_privacy(const struct output *output, const char *source)
{
	struct stat from, to;

	if (!stat(source, &from) && !fstat(fileno(output->stream), &to))
		fchmod(fileno(output->stream), to.st_mode & (from.st_mode | S_IRWXU) & ACCESSPERMS);
}

static enum status write_report(const struct arguments *arguments, const struct report *report,
				const char *source)
{
	bool spares_terminal = !arguments->output && !arguments->folded && isatty(STDOUT_FILENO);
	const char *path = arguments->output;
	struct output output;
	enum status status;

	if (spares_terminal)
		path = pool_strdup(arguments->pool,
				   textf("%s.html", arguments->operands[0] ?: report->name));
	status = output_open(&output, path);
	if (status)
		return status;
	if (path && access(path, F_OK))
		inherit_privacy(&output, source);
	if (arguments->folded)
		print_folded(output.stream, report->history, &report->verdicts, arguments->peak);
	else
		print_page(output.stream, report);
	status = output_close(&output);
	if (spares_terminal && !status)
		printf("Wrote '%s'.\n", escaped(path));
	return status;
}

static enum status report_recording(const struct arguments *arguments, const char *recording)
{
	struct rules rules = rules_of(arguments);
	struct history history = { 0 };
	struct report report = { .name = basename(recording), .history = &history };
	enum status status = recording_read(recording, &history);

	if (status != STATUS_FAILED) {
		report.damaged = status == STATUS_IN_PART;
		report.verdicts = judge(arguments->pool, &history, &rules);
		status = write_report(arguments, &report, recording) ?: status;
	}
	history_free(&history);
	return status;
}

static enum status report_killed(const struct arguments *arguments, struct killed_run *run)
{
	struct rules rules = rules_of(arguments);
	struct report report = { .name = basename(run->place->path), .history = &run->history };
	enum status status;

	killed_run_judge(arguments->pool, run, &rules);
	report.verdicts = run->verdicts;
	status = write_report(arguments, &report, run->place->path);

	/* Folded stacks have no verdicts. */
	if (!status && !arguments->folded && !fflush(stdout) && !ferror(stdout))
		killed_run_remove(run);
	return status;
}

static enum status report_last_killed(const struct arguments *arguments)
{
	struct list killed = killed_runs_find(arguments->pool, 0);
	enum status status;

	if (!killed.count)
		return bad_usage(arguments, "give a RECORDING: no run of yours was killed unread");
	status = report_killed(arguments, killed.items[killed.count - 1]);
	killed_runs_free(&killed);
	return status;
}

static enum status run_report(const struct arguments *arguments)
{
	const char *recording = arguments->operands[0];
	enum status status;

	if (arguments->peak && !arguments->folded)
		return bad_usage(arguments, "--peak is for --folded: the page has both");
	if (check_output(arguments))
		return STATUS_USAGE;
	status = recording ? report_recording(arguments, recording) : report_last_killed(arguments);
	killed_runs_mention();
	return status;
}

static const struct flag flags[] = {
	{ "output", &file_value, FIELD(output), "write to this file" },
	{ "folded", NULL, FIELD(folded), "print folded stacks, for other viewers" },
	{ "peak", NULL, FIELD(peak), "with each site at its peak, not at the end" },
	PATIENCE_FLAG,
	{ 0 },
};

const struct command report_command = {
	.name = "report",
	.synopsis = "[RECORDING] [OPTION...]",
	.summary = "turn a recording into an HTML page, or folded stacks",
	.description =
		"Makes one page, which needs no network, with the verdicts, memory over time by\n"
		"site, and a flame graph. It goes to stdout or, if that is a terminal, to\n"
		"RECORDING.html. Without RECORDING it is of your last run that was killed whole.",
	.most_operands = 1,
	.flags = flags,
	.run = run_report,
};

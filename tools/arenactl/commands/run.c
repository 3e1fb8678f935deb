// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "heap/sampler.h"
#include "output.h"
#include "print/text.h"
#include "run/child.h"
#include "run/preloadable.h"
#include "run/watcher.h"
#include "tools/heap/format.h"
#include "watching.h"

/* As a shell has them. */
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

static int start_command(struct watched_job *job, const char *library, struct child *child)
{
	char *const *words = job->arguments->operands;

	return child_start(child, words,
			   tracking_variables(job->arguments->pool, words[0], library,
					      watcher_prepare(job)));
}

/* These return the status to end with, as from waitpid(). */
static int refuse_command(const char *program, int err)
{
	complain("cannot run '%s': %s", escaped(program), strerror(err));
	return W_EXITCODE(err == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, 0);
}

/* That there is no room for the samples must not cost the user the job. */
static int run_untracked(const struct arguments *arguments, const char *why)
{
	struct child child;
	int err;

	complain("'%s' runs untracked, with no report or recording: %s",
		 escaped(arguments->operands[0]), why);
	err = child_start(&child, arguments->operands, (char *[]){ NULL });
	if (err)
		return refuse_command(arguments->operands[0], err);
	child_wait(&child, -1);
	return child.status ?: W_EXITCODE(arguments->fail_on.given ? STATUS_INCONCLUSIVE : 0, 0);
}

static int supervise(struct watched_job *job, const char *library)
{
	const char *program = job->arguments->operands[0];
	struct child child;
	int err, status;

	remark_on_program(&job->remarks, program);
	err = start_command(job, library, &child);
	if (err) {
		run_place_remove(&job->place);
		if (job->recorder)
			recorder_close(job->recorder);
		return refuse_command(program, err);
	}
	job->command = child.pid;
	watcher_start(job);
	child_wait(&child, job->watcher);
	status = watcher_finish(job, child.status);
	return child.status ?: W_EXITCODE(status, 0);
}

static const char *command_line(struct pool *pool, char *const *words)
{
	const char *line = *words;

	while (*++words && strlen(line) < sizeof(((struct heap_header *)0)->command))
		line = textf("%s %s", line, *words);
	return pool_strdup(pool, line);
}

/* A mistake in a path stops the command before it starts, but a failing disk does not. */
static enum status open_outputs(struct watched_job *job)
{
	const struct arguments *arguments = job->arguments;

	job->report = arguments->output ? fopen(arguments->output, "we") : stderr;
	if (!job->report && is_storage_error(errno)) {
		complain("cannot write '%s': %s (the report will come here instead)",
			 escaped(arguments->output), strerror(errno));
		job->report = stderr;
	}
	if (!job->report)
		return fail("cannot write '%s': %s", escaped(arguments->output), strerror(errno));
	if (arguments->record)
		return recorder_open(arguments->record, arguments->force, &job->recorder);
	return STATUS_DONE;
}

static enum status run_run(const struct arguments *arguments)
{
	struct watched_job job = { .arguments = arguments };
	struct pool *pool = arguments->pool;
	const char *why = NULL, *library = find_sampler(pool, &why);

	if (check_output(arguments))
		return STATUS_USAGE;
	if (!library ||
	    !run_place_create(pool, command_line(pool, arguments->operands), &job.place, &why)) {
		if (library && is_storage_error(errno))
			exit_as(run_untracked(arguments, why));
		return fail("cannot track '%s': %s", escaped(arguments->operands[0]), why);
	}
	if (open_outputs(&job)) {
		run_place_remove(&job.place);
		return STATUS_FAILED;
	}
	exit_as(supervise(&job, library));
}

static const struct flag flags[] = {
	{ "record", &file_value, FIELD(record), "record the job, for 'leaks --from' and 'report'" },
	{ "force", NULL, FIELD(force), "replace that file if it exists" },
	PATIENCE_FLAG,
	FAIL_ON_FLAG,
	{ "output", &file_value, FIELD(output), "write the verdicts there, and not to stderr" },
	{ "all", NULL, FIELD(all), "show every site and owner" },
	JSON_FLAG,
	{ 0 },
};

const struct command run_program_command = {
	.name = "run",
	.synopsis = "[OPTION...] -- COMMAND...",
	.summary = "run a program, and name the lines that hold its private heap",
	.description =
		"Runs COMMAND unmodified, and samples its heap and that of all its descendants.\n"
		"Meanwhile 'stat', 'top' and 'leaks' show them. At the end, also after a kill, it\n"
		"prints the largest sites and their verdicts, and exits as COMMAND did. It needs\n"
		"neither the module nor root.",
	.least_operands = 1,
	.most_operands = SIZE_MAX,
	.flags = flags,
	.wraps_command = true,
	.run = run_run,
};

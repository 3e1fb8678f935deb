// SPDX-License-Identifier: GPL-2.0
#include "run_job.h"

static enum status run_release(const struct arguments *arguments)
{
	return run_job(arguments, OBJARENA_JOB_RELEASE);
}

static const struct flag flags[] = {
	{ "force", NULL, FIELD(force),
	  "also standing tickets, and queues that only their\nsenders have open" },
	DRY_RUN_FLAG,
	JSON_FLAG,
	{ 0 },
};

const struct command release_command = {
	.name = "release",
	.synopsis = "ARENA SELECTOR... [OPTION...]",
	.summary = "drop orphans, for good",
	.description =
		"Destroys the selected regions that are orphans: for --idle, or else 60s, only\n"
		"a one-time ticket, or a queue that nobody has open, has held them. Their data is\n"
		"lost, with the other parts of their messages. What a client holds, or what waits\n"
		"for a consumer, is never released.",
	.least_operands = 1,
	.most_operands = 1,
	.flags = flags,
	.takes_selectors = true,
	.run = run_release,
};

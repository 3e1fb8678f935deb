// SPDX-License-Identifier: GPL-2.0
#include "run_job.h"

static enum status run_restore(const struct arguments *arguments)
{
	return run_job(arguments, OBJARENA_JOB_RESTORE);
}

static const struct flag flags[] = {
	DRY_RUN_FLAG,
	JSON_FLAG,
	{ 0 },
};

const struct command restore_command = {
	.name = "restore",
	.synopsis = "[ARENA] SELECTOR... [OPTION...]",
	.summary = "bring spilled regions back into memory",
	.description =
		"Makes the selected regions resident, in ARENA or in all that you control. It\n"
		"stops at the budget, or at the limit of the region's cgroup.",
	.most_operands = 1,
	.flags = flags,
	.takes_selectors = true,
	.run = run_restore,
};

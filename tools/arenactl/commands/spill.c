// SPDX-License-Identifier: GPL-2.0
#include "run_job.h"

static enum status run_spill(const struct arguments *arguments)
{
	return run_job(arguments, OBJARENA_JOB_SPILL);
}

static const struct flag flags[] = {
	{ "force", NULL, FIELD(force), "spill pinned pages too" },
	DRY_RUN_FLAG,
	JSON_FLAG,
	{ 0 },
};

const struct command spill_command = {
	.name = "spill",
	.synopsis = "[ARENA] SELECTOR... [OPTION...]",
	.summary = "move regions to disk, under the running program",
	.description =
		"Moves the selected regions to disk, in ARENA or in all that you control.\n"
		"Pointers stay valid, and a page returns when it is touched. Busy pages are\n"
		"left, and so are pinned ones without --pinned or --force. Ctrl-C is safe.",
	.most_operands = 1,
	.flags = flags,
	.takes_selectors = true,
	.run = run_spill,
};

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef ARENACTL_RUN_JOB_H
#define ARENACTL_RUN_JOB_H

#include "command.h"

#define DRY_RUN_FLAG                                                          \
	{                                                                     \
		"dry-run", NULL, FIELD(dry_run), "only say what would happen" \
	}

/* All of spill, restore and release: runs a job in each arena in turn, and reports. */
enum status run_job(const struct arguments *arguments, enum objarena_job_kind kind);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef ARENACTL_RUN_JOB_H
#define ARENACTL_RUN_JOB_H

#include "command.h"

/* All of spill, restore and release: runs a job in each arena in turn, and reports. */
enum status run_job(const struct arguments *arguments, enum objarena_job_kind kind);

#endif

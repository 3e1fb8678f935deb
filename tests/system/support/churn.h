/* SPDX-License-Identifier: GPL-2.0 */
/* A child that runs one kind of job on an arena, with force, over and over. */
#ifndef TESTS_SYSTEM_SUPPORT_CHURN_H
#define TESTS_SYSTEM_SUPPORT_CHURN_H

#include <linux/objarena_netlink.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/types.h>

struct churn {
	atomic_uint moves; /* jobs that moved something */
	atomic_uint met_busy; /* jobs that left busy pages */
	atomic_bool stopping;
	pid_t pid;
};

struct churn *churn_start(uint64_t arena_id, enum objarena_job_kind kind);
void churn_stop(struct churn *churn);

#endif

// SPDX-License-Identifier: GPL-2.0
#include "churn.h"

#include "system.h"

static void run_jobs(struct churn *churn, uint64_t arena_id, enum objarena_job_kind kind)
{
	struct request request = job_request(arena_id, kind);
	struct netlink link = netlink_open();

	if (kind == OBJARENA_JOB_SPILL)
		request_add_flag(&request, OBJARENA_A_FORCE);
	while (!churn->stopping) {
		struct record job = job_run(&link, &request);

		REQUIRE(!job.has[OBJARENA_A_ERROR], "a job failed: %s",
			strerror(job.value[OBJARENA_A_ERROR]));
		churn->met_busy += job.value[OBJARENA_A_LEFT_BUSY] > 0;
		if (job.value[OBJARENA_A_MOVED])
			churn->moves++;
		else
			sleep_ms(1);
	}
}

struct churn *churn_start(uint64_t arena_id, enum objarena_job_kind kind)
{
	struct churn *churn = shared_memory(sizeof(*churn));
	pid_t pid;

	CHILD(pid)
		run_jobs(churn, arena_id, kind);
	churn->pid = pid;
	return churn;
}

void churn_stop(struct churn *churn)
{
	churn->stopping = true;
	child_join(churn->pid);
}

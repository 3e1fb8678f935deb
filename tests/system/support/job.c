// SPDX-License-Identifier: GPL-2.0
#include "system.h"

struct request job_request(uint64_t arena_id, enum objarena_job_kind kind)
{
	struct request request = request_for(OBJARENA_CMD_JOB_START, arena_id);

	request_add_u32(&request, OBJARENA_A_JOB_KIND, kind);
	return request;
}

static bool is_done(struct netlink *link, struct request *request, struct record *job)
{
	int error = netlink_get(link, request, OBJARENA_RECORD_JOB, job);

	REQUIRE(!error, "the job was refused: %s (%s)", strerror(-error), link->message);
	return job->has[OBJARENA_A_DONE];
}

struct record job_run(struct netlink *link, struct request *request)
{
	struct request poll;
	struct record job;
	uint64_t arena_id;

	if (is_done(link, request, &job))
		return job;

	/* request_for() puts the arena first. */
	memcpy(&arena_id, request->attributes + NLA_HDRLEN, sizeof(arena_id));
	poll = request_for(OBJARENA_CMD_JOB_POLL, arena_id);
	request_add_u64(&poll, OBJARENA_A_JOB_ID, job.value[OBJARENA_A_JOB_ID]);
	WAIT_UNTIL(is_done(link, &poll, &job));
	return job;
}

static uint64_t moved_by(struct request *request)
{
	struct netlink link = netlink_open();
	struct record job = job_run(&link, request);

	close(link.fd);
	return job.value[OBJARENA_A_MOVED];
}

uint64_t spill_all(uint64_t arena_id)
{
	struct request request = job_request(arena_id, OBJARENA_JOB_SPILL);

	request_add_flag(&request, OBJARENA_A_FORCE);
	return moved_by(&request);
}

uint64_t restore_all(uint64_t arena_id)
{
	struct request request = job_request(arena_id, OBJARENA_JOB_RESTORE);

	return moved_by(&request);
}

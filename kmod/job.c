// SPDX-License-Identifier: GPL-2.0
/* Jobs run in workers and are polled, as a netlink handler that waits would stall the host. */

#include "job.h"
#include "arena.h"
#include "warm.h"

#define LEASE_NS (10 * NSEC_PER_SEC)
#define MAX_RUNNING 8
#define MAX_FINISHED 64

static void free_warm_first(struct oa_sweep *sweep)
{
	struct oa_arena *arena = sweep->arena;

	if (sweep->dry_run)
		sweep->warm = min(arena->warm - arena->dying, sweep->goal);
	else
		sweep->warm = oa_warm_evict(arena, NULL, sweep->goal);
}

static void run_job(struct work_struct *work)
{
	struct oa_job *job = container_of(work, struct oa_job, work);
	struct oa_sweep *sweep = &job->sweep;
	bool spills = sweep->scope.kind == OBJARENA_JOB_SPILL;
	struct oa_arena *arena = sweep->arena;

	oa_arena_lock_in_worker(arena);
	if (spills && oa_selector_is_empty(&sweep->scope.selector))
		free_warm_first(sweep);
	oa_sweep_run(sweep);
	if (spills && !sweep->dry_run && (sweep->outcome.moved || sweep->outcome.refusal.limit))
		oa_sweep_log(sweep, OBJARENA_EVENT_SPILL);
	job->cut_short = oa_lease_over(&sweep->lease);
	oa_arena_unlock_in_worker(arena);

	mutex_lock(&arena->jobs_lock);
	job->done = true;
	mutex_unlock(&arena->jobs_lock);
}

struct oa_job *oa_job_new(enum objarena_job_kind kind)
{
	struct oa_job *job = kzalloc(sizeof(*job), oa_gfp_for_handler());

	if (!job)
		return NULL;
	INIT_LIST_HEAD(&job->link);
	INIT_WORK(&job->work, run_job);
	job->sweep.scope.kind = kind;
	job->sweep.goal = ULONG_MAX;
	return job;
}

/* For one that never started, or is done. */
void oa_job_free(struct oa_job *job)
{
	list_del(&job->link);
	oa_selector_free(&job->sweep.scope.selector);
	kfree(job);
}

/* Forgets the oldest results that nobody came for. Returns how many jobs still run. */
static unsigned int prune_jobs(struct oa_arena *arena)
{
	unsigned int running = 0, finished = 0;
	struct oa_job *job, *next;

	list_for_each_entry_safe(job, next, &arena->jobs, link) {
		if (!job->done)
			running++;
		else if (++finished > MAX_FINISHED)
			oa_job_free(job);
	}
	return running;
}

int oa_job_start(struct oa_arena *arena, struct oa_job *job)
{
	struct oa_selector *selector = &job->sweep.scope.selector;

	lockdep_assert_held(&arena->jobs_lock);
	if (READ_ONCE(arena->ended))
		return -ESTALE;
	if (prune_jobs(arena) >= MAX_RUNNING)
		return -EBUSY;

	/* What is too young is reported as left, not passed over. */
	if (job->sweep.scope.kind == OBJARENA_JOB_RELEASE) {
		job->sweep.orphan_ns = selector->by_idle ? selector->idle_ns : OA_IDLE_NS;
		selector->by_idle &= selector->leaked;
	} else {
		job->sweep.force |= selector->pinned;
	}
	job->sweep.arena = arena;
	job->id = ++arena->last_job_id;
	oa_job_renew(job);
	list_add(&job->link, &arena->jobs);
	queue_work(arena->workers, &job->work);
	return 0;
}

struct oa_job *oa_job_find(struct oa_arena *arena, u64 id)
{
	struct oa_job *job;

	list_for_each_entry(job, &arena->jobs, link)
		if (job->id == id)
			return job;
	return NULL;
}

void oa_job_renew(struct oa_job *job)
{
	if (!oa_lease_over(&job->sweep.lease))
		WRITE_ONCE(job->sweep.lease.expiry, oa_now() + LEASE_NS);
}

void oa_job_cancel(struct oa_job *job)
{
	WRITE_ONCE(job->sweep.lease.cancelled, true);
}

/* For an arena that has ended, so that none starts afterwards. */
void oa_jobs_cancel(struct oa_arena *arena)
{
	struct oa_job *job;

	mutex_lock(&arena->jobs_lock);
	list_for_each_entry(job, &arena->jobs, link)
		oa_job_cancel(job);
	mutex_unlock(&arena->jobs_lock);
}

void oa_jobs_free(struct oa_arena *arena)
{
	struct oa_job *job, *next;

	mutex_lock(&arena->jobs_lock);
	list_for_each_entry_safe(job, next, &arena->jobs, link)
		oa_job_free(job);
	mutex_unlock(&arena->jobs_lock);
}

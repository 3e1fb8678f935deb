// SPDX-License-Identifier: GPL-2.0
/* The life of an arena. It ends with its last user, and is freed with its last reference. */

#include "arena.h"
#include "cgroup.h"
#include "job.h"
#include "pagecache.h"
#include "queue.h"
#include "region.h"
#include "registry.h"
#include "site.h"
#include "ticket.h"
#include "wait.h"
#include "warm.h"

#include <linux/delay.h>
#include <linux/ipc_namespace.h>
#include <linux/proc_ns.h>
#include <linux/sched/task.h>

#define MAX_READS_IN_FLIGHT 8
#define MAX_WORKERS 64
#define POLLERS_CHANCE_US 50

static void release_arena(struct work_struct *work)
{
	struct oa_arena *arena = container_of(work, struct oa_arena, release_work);

	WARN_ON(oa_arena_resident(arena) || arena->totals.spilled || arena->reserved ||
		arena->spill.stored || !list_empty(&arena->holders) || !xa_empty(&arena->cgroups) ||
		arena->mapping->nrpages);
	oa_account_close(&arena->account);
	oa_deposit_close(&arena->deposit);
	xa_destroy(&arena->cgroups);
	ida_destroy(&arena->site_ids);
	arena->ipc_ns->ops->put(arena->ipc_ns);
	oa_pagecache_destroy(arena->mapping);
	kfree(arena);
}

static void queue_release(struct kref *refs)
{
	queue_work(oa_workqueue, &container_of(refs, struct oa_arena, refs)->release_work);
}

void oa_arena_put(struct oa_arena *arena)
{
	kref_put(&arena->refs, queue_release);
}

/* Regions that died under the lock give their pages back here, outside it. */
void oa_arena_unlock(struct oa_arena *arena)
{
	struct task_struct *to_wake;

	while (unlikely(!list_empty(&arena->dead_regions)))
		if (oa_regions_reap(arena))
			return;
	to_wake = arena->to_wake;
	arena->to_wake = NULL;
	__oa_arena_unlock(arena);
	if (to_wake) {
		wake_up_process(to_wake);
		put_task_struct(to_wake);
	}
}

/* The last step of a call that may have been killed while it had dropped the lock. */
void oa_arena_unlock_if_held(struct oa_arena *arena)
{
	if (oa_arena_held(arena))
		oa_arena_unlock(arena);
}

/* The first and the last step of a work item, between which its thread counts in the deposit. */
void oa_arena_lock_in_worker(struct oa_arena *arena)
{
	oa_deposit_add_thread(&arena->deposit);
	oa_arena_lock(arena);
}

void oa_arena_unlock_in_worker(struct oa_arena *arena)
{
	oa_arena_unlock(arena);
	oa_deposit_remove_thread(&arena->deposit);
}

/* The mutex hands itself to those who wait in it, but not to those who poll it. */
static void let_others_in(struct oa_arena *arena)
{
	oa_arena_unlock(arena);
	/* One that is missed here is woken by the next yield. */
	if (waitqueue_active(&arena->lock_pollers)) {
		wake_up_all(&arena->lock_pollers);
		fsleep(POLLERS_CHANCE_US);
	}
	cond_resched();
}

/* For workers. */
void oa_arena_yield(struct oa_arena *arena)
{
	let_others_in(arena);
	oa_arena_lock(arena);
}

int oa_arena_yield_killable(struct oa_arena *arena)
{
	let_others_in(arena);
	return oa_arena_lock_killable(arena);
}

/* Tells all who wait for memory, or for a page, to look again. */
void oa_arena_wake(struct oa_arena *arena)
{
	oa_wake_first(&arena->room_lines[OA_LINE_WAIT]);
	oa_wake_first(&arena->room_lines[OA_LINE_SPILL]);
	oa_wake_all(&arena->room_lines[OA_LINE_OWN_LIMIT]);
	if (wq_has_sleeper(&arena->page_wait))
		wake_up_all(&arena->page_wait);
}

static void forget_arena(struct work_struct *work)
{
	struct oa_arena *arena = container_of(work, struct oa_arena, linger_work.work);

	oa_registry_remove(arena);
	oa_account_wound_down(&arena->account);
	oa_arena_lock_in_worker(arena);
	oa_jobs_free(arena);
	oa_events_free(arena);
	oa_tags_clear_quotas(arena);
	oa_arena_unlock_in_worker(arena);
	oa_arena_put(arena);
}

/* An arena that has ended takes no new work. A mapping can keep it for long, outside max_arenas. */
static void wind_down(struct work_struct *work)
{
	struct oa_arena *arena = container_of(work, struct oa_arena, wind_down_work);

	oa_deposit_add_thread(&arena->deposit);
	cancel_delayed_work_sync(&arena->idle.work);
	cancel_delayed_work_sync(&arena->quarantine.work);
	destroy_workqueue(arena->readers);
	destroy_workqueue(arena->workers);
	oa_spill_file_finish_close(&arena->spill);
	oa_deposit_remove_thread(&arena->deposit);
	queue_delayed_work(arena->account.user->workqueue, &arena->linger_work,
			   oa_events_linger(arena));
}

static void end_arena(struct oa_arena *arena)
{
	WRITE_ONCE(arena->ended, true);
	WRITE_ONCE(arena->named, false);
	oa_account_end(&arena->account);
	oa_jobs_cancel(arena);
	oa_autospill_cancel(arena);
	oa_spill_file_close(arena);
	oa_tickets_drop_all(arena);
	oa_queues_drop_all(arena);
	oa_warm_evict(arena, NULL, ULONG_MAX);
	oa_quarantine_review(arena);
	oa_arena_wake(arena);
	queue_work(arena->account.user->workqueue, &arena->wind_down_work);
}

void oa_arena_unuse(struct oa_arena *arena)
{
	lockdep_assert_held(&arena->lock);
	if (!--arena->users)
		end_arena(arena);
}

void oa_arena_destroy(struct oa_arena *arena)
{
	lockdep_assert_held(&arena->lock);
	WRITE_ONCE(arena->named, false);
	if (arena->persistent) {
		arena->persistent = false;
		oa_arena_unuse(arena);
	}
}

/* Address space bounds resident plus spilled pages, and costs nothing until it is used. */
static unsigned long choose_span(unsigned long budget)
{
	unsigned long span = roundup_pow_of_two(16 * max(budget, totalram_pages()));

	return clamp(span, oa_pages(64ULL * SZ_1G), oa_pages(8192ULL * SZ_1G));
}

static void init_ledger(struct oa_arena *arena)
{
	unsigned long quarter = arena->span / 4;
	int i;

	oa_zone_init(&arena->zones[OA_ZONE_SLAB], 0, quarter);
	oa_zone_init(&arena->zones[OA_ZONE_SMALL], quarter, 2 * quarter);
	oa_zone_init(&arena->zones[OA_ZONE_HUGE], 2 * quarter, arena->span);
	for (i = 0; i < OA_NR_LINES; i++)
		INIT_LIST_HEAD(&arena->room_lines[i]);
	INIT_LIST_HEAD(&arena->warm_regions);
	INIT_LIST_HEAD(&arena->dead_regions);
	INIT_LIST_HEAD(&arena->holders);
	INIT_LIST_HEAD(&arena->queues);
	INIT_LIST_HEAD(&arena->jobs);
	ida_init(&arena->site_ids);
	xa_init_flags(&arena->cgroups, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
	oa_idle_init(&arena->idle);
	oa_spill_file_init(&arena->spill);
	oa_autospill_init(&arena->autospill);
	oa_quarantine_init(&arena->quarantine);
	oa_events_init(&arena->events);
}

/*
 * Returns an arena of the caller's, not yet in the registry, with one use and one reference for the
 * caller. @budget is 0 for the default.
 */
struct oa_arena *oa_arena_create(const char *name, unsigned long budget)
{
	struct oa_arena *arena = kzalloc(sizeof(*arena), OA_GFP);
	int err;

	if (!arena)
		return ERR_PTR(-ENOMEM);
	err = oa_deposit_open(&arena->deposit);
	if (err)
		goto free_arena;
	err = oa_account_open(&arena->account);
	if (err)
		goto close_deposit;
	err = -ENOMEM;
	arena->readers = alloc_workqueue("objarena-read", WQ_UNBOUND, MAX_READS_IN_FLIGHT);
	if (!arena->readers)
		goto close_account;
	arena->workers = alloc_workqueue("objarena-work", WQ_UNBOUND, MAX_WORKERS);
	if (!arena->workers)
		goto free_readers;
	arena->span = choose_span(budget);
	arena->mapping = oa_pagecache_create(arena);
	if (IS_ERR(arena->mapping)) {
		err = PTR_ERR(arena->mapping);
		goto free_workers;
	}

	/* The second reference is the registry's and the workers', until forget_arena(). */
	refcount_set(&arena->refs.refcount, 2);
	arena->users = 1;
	arena->created = oa_now();
	arena->uid = current_euid();
	arena->gid = current_egid();
	arena->mode = 0600;
	arena->ipc_ns = current->nsproxy->ipc_ns->ns.ops->get(current);
	strscpy(arena->name, name, sizeof(arena->name));
	arena->budget = clamp(budget ?: oa_memory_limit() / 2, 1UL, arena->span / 4);
	arena->when_full = OBJARENA_IOC_FULL_FAIL;
	arena->wait_timeout_ms = OBJARENA_IOC_WAIT_FOREVER;
	mutex_init(&arena->lock);
	mutex_init(&arena->jobs_lock);
	init_waitqueue_head(&arena->page_wait);
	init_waitqueue_head(&arena->lock_pollers);
	INIT_WORK(&arena->release_work, release_arena);
	oa_errands_init(&arena->errands);
	INIT_WORK(&arena->wind_down_work, wind_down);
	INIT_DELAYED_WORK(&arena->linger_work, forget_arena);
	init_ledger(arena);
	return arena;

free_workers:
	destroy_workqueue(arena->workers);
free_readers:
	destroy_workqueue(arena->readers);
close_account:
	oa_account_close(&arena->account);
close_deposit:
	oa_deposit_close(&arena->deposit);
free_arena:
	kfree(arena);
	return ERR_PTR(err);
}

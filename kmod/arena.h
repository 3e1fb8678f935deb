/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_ARENA_H
#define OBJARENA_ARENA_H

/*
 * Lock order, outermost first. Locks on one line are never held together.
 *
 *	mmap_lock or a VMA's lock, in a fault; the spill file's freeze protection, in a worker;
 *		netlink's cb_lock and then its socket's dump mutex, in a request
 *	mapping->invalidate_lock	shared by a fault while it maps; see oa_pagecache_fence()
 *	arena->lock			the whole ledger, with the state of each page; one at a time
 *	arena->jobs_lock; a folio's lock
 *	mapping->i_mmap_rwsem
 *	spinlocks: page tables, xarrays, wait queues, the shrinker's list, the registry, the users,
 *		the lifelines, a deposit, the demands on a spiller
 *
 * The spill file's i_rwsem comes before mmap_lock, so only workers do I/O on that file, with no lock
 * but freeze protection. Nothing touches user memory under a lock of the module. So a slow disk
 * stalls those who need its pages, and nobody else.
 *
 * Code under arena->lock allocates memory, so the shrinker only ever tries that lock. Such an
 * allocation can sleep for as long as its cgroup likes, so nothing that other users need may wait
 * for the lock either.
 *
 * Only workers wait for arena->lock without end. A user's task can be killed in each wait for it, also
 * when it has dropped the lock in the middle of a call. So after -EINTR from a function that drops the
 * lock, the caller may no longer have it. It then leaves the ledger alone, and gives back what it has
 * taken through oa_errand_undo().
 */

#include "autospill.h"
#include "deposit.h"
#include "errand.h"
#include "event.h"
#include "extent.h"
#include "idle.h"
#include "ledger.h"
#include "quarantine.h"
#include "relief.h"
#include "settings.h"
#include "spill_file.h"
#include "user.h"

#include <linux/idr.h>
#include <linux/kref.h>
#include <linux/pagemap.h>

/* Huge folios have a zone of their own, as a PMD can map only where no page table has been. */
enum oa_zone_kind {
	OA_ZONE_SLAB,
	OA_ZONE_SMALL,
	OA_ZONE_HUGE,
	OA_NR_ZONES,
};

/* Each way of waiting has a line, so that nobody waits behind a need that is not their own. */
enum oa_room_line {
	OA_LINE_WAIT, /* for the budget, in order */
	OA_LINE_SPILL, /* for the budget, in order */
	OA_LINE_OWN_LIMIT, /* each for its own quota or cgroup */
	OA_NR_LINES,
};

struct oa_arena {
	/* Constant. @refs keeps the struct, and @users keeps the arena alive. */
	struct kref refs;
	u64 id;
	u64 created;
	kuid_t uid;
	struct ns_common *ipc_ns;
	char name[OBJARENA_NAME_SIZE];
	struct address_space *mapping;
	unsigned long span;
	struct workqueue_struct *readers; /* restores, so that they never queue behind a write */
	struct workqueue_struct *workers;
	struct oa_deposit deposit;
	struct rb_node id_node; /* these two are the registry's */
	struct hlist_node name_link;
	struct work_struct release_work;
	struct work_struct wind_down_work;
	struct oa_errands errands;
	atomic_t owes_oom_log;
	struct delayed_work linger_work;
	wait_queue_head_t page_wait;
	wait_queue_head_t lock_pollers;

	/* A netlink handler may not wait for @lock, so these two have their own. */
	struct mutex jobs_lock;
	struct list_head jobs;
	u64 last_job_id;

	/* Written under @lock, and read without it too. */
	kgid_t gid;
	umode_t mode;
	bool named;
	bool ended;
	enum objarena_ioc_when_full when_full;

	/* The rest, and all that it leads to, is under @lock. */
	struct mutex lock;
	struct task_struct *locker; /* for oa_arena_held() */
	unsigned long users; /* clients, a persistent name, and opens in progress */
	bool persistent;

	unsigned long budget;
	unsigned long client_quota;
	s64 wait_timeout_ms;
	struct oa_setting_values first_settings;

	/* resident = totals.resident + warm; admission keeps resident + reserved <= budget */
	struct oa_totals totals;
	unsigned long warm;
	unsigned long dying; /* the part of @warm that is being given back */
	unsigned long reserved; /* for allocations and restores in progress */
	unsigned long peak;
	u64 overshoots;
	unsigned long peak_overshoot;
	u64 refusals;
	u64 wait_ns;
	struct list_head room_lines[OA_NR_LINES];
	struct task_struct *to_wake; /* once the lock, which it needs, is free */

	struct oa_zone zones[OA_NR_ZONES];
	struct list_head warm_regions; /* oldest first */
	struct list_head dead_regions; /* empty whenever the lock is free */
	struct list_head holders;
	struct rb_root clients_by_mm;
	struct list_head queues;
	struct rb_root sites;
	struct ida site_ids;
	struct rb_root tags;
	struct rb_root tickets;
	struct xarray cgroups;
	struct oa_account account;

	pgoff_t last_read; /* where READ found its last region */
	u32 last_site_id;
	u64 last_cgroup_id;
	u64 last_holder_id;
	u64 last_region_id;
	u64 last_hold_id;

	struct oa_idle idle;
	struct oa_spill_file spill;
	struct oa_autospill autospill;
	struct oa_swap_token swap_token;
	u64 last_asked_id; /* of the arena that last spilled for a touch here */
	struct oa_quarantine quarantine;
	struct oa_events events;
};

static inline unsigned long oa_arena_resident(const struct oa_arena *arena)
{
	return arena->totals.resident + arena->warm;
}

/* The part of the budget that evicting warm pages would not free. */
static inline unsigned long oa_arena_taken(const struct oa_arena *arena)
{
	return arena->totals.resident + arena->reserved;
}

/* By how much @pages more would exceed the budget, even with every warm page gone. */
static inline long oa_arena_excess(const struct oa_arena *arena, unsigned long pages)
{
	return oa_arena_taken(arena) + pages - arena->budget;
}

/* What counts against its user's limit. The account learns of it whenever the lock is dropped. */
static inline unsigned long oa_arena_committed(const struct oa_arena *arena)
{
	return oa_arena_resident(arena) + arena->reserved;
}

/* By how much @pages more would exceed that limit. */
static inline long oa_arena_user_excess(const struct oa_arena *arena, unsigned long pages,
					struct objarena_ioc_refusal *refusal)
{
	return oa_account_excess(&arena->account, oa_arena_committed(arena), pages, refusal);
}

static inline struct oa_arena *oa_arena_get(struct oa_arena *arena)
{
	kref_get(&arena->refs);
	return arena;
}

/* For workers, and for an arena that nobody else can know yet. */
static inline void oa_arena_lock(struct oa_arena *arena)
{
	mutex_lock(&arena->lock);
	WRITE_ONCE(arena->locker, current);
}

static inline bool oa_arena_trylock(struct oa_arena *arena)
{
	if (!mutex_trylock(&arena->lock))
		return false;
	WRITE_ONCE(arena->locker, current);
	return true;
}

static inline int oa_arena_lock_killable(struct oa_arena *arena)
{
	int err = mutex_lock_killable(&arena->lock);

	if (!err)
		WRITE_ONCE(arena->locker, current);
	return err;
}

static inline bool oa_arena_held(const struct oa_arena *arena)
{
	return READ_ONCE(arena->locker) == current;
}

/* For oa_arena_unlock(), which does more, and its parts. */
static inline void __oa_arena_unlock(struct oa_arena *arena)
{
	oa_account_set_resident(&arena->account, oa_arena_committed(arena));
	WRITE_ONCE(arena->locker, NULL);
	mutex_unlock(&arena->lock);
}

void oa_arena_unlock(struct oa_arena *arena);
void oa_arena_unlock_if_held(struct oa_arena *arena);
void oa_arena_lock_in_worker(struct oa_arena *arena);
void oa_arena_unlock_in_worker(struct oa_arena *arena);
void oa_arena_yield(struct oa_arena *arena);
int oa_arena_yield_killable(struct oa_arena *arena);
void oa_arena_put(struct oa_arena *arena);

struct oa_arena *oa_arena_create(const char *name, unsigned long budget);
void oa_arena_unuse(struct oa_arena *arena);
void oa_arena_destroy(struct oa_arena *arena);
void oa_arena_wake(struct oa_arena *arena);

#endif

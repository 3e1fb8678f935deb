// SPDX-License-Identifier: GPL-2.0
/* Memory reclaim, on the host or in a cgroup, takes warm pages, and hurries an arena that spills. */

#include "shrinker.h"
#include "arena.h"
#include "cgroup.h"
#include "warm.h"

#include <linux/swap.h>

#define SPILLER_WAIT (HZ / 10)

struct list_lru oa_shrinker_lru;
static struct shrinker *shrinker;

static struct oa_cgroup *to_cgroup(struct list_head *item)
{
	return container_of(item, struct oa_cgroup, shrinker_link);
}

/* Reclaim of page cache is routine, and no reason to spill. This may walk many cgroups. */
static bool is_short(const struct shrink_control *control)
{
	struct oa_shortfall shortfall;

	return !oa_headroom(control->memcg, 0, &shortfall);
}

static unsigned long reclaimable(struct oa_cgroup *cgroup, bool short_of_memory)
{
	if (short_of_memory && READ_ONCE(cgroup->arena->when_full) == OBJARENA_IOC_FULL_SPILL)
		return READ_ONCE(cgroup->charged);
	return READ_ONCE(cgroup->warm);
}

static void walk(struct shrink_control *control, list_lru_walk_cb visit, void *result)
{
	unsigned long unlimited = ULONG_MAX;

	list_lru_walk_one(&oa_shrinker_lru, control->nid, control->memcg, visit, result,
			  &unlimited);
}

struct count {
	bool short_of_memory;
	unsigned long pages;
};

static enum lru_status count_one(struct list_head *item, struct list_lru_one *list,
				 spinlock_t *lock, void *result)
{
	struct count *count = result;

	count->pages += reclaimable(to_cgroup(item), count->short_of_memory);
	return LRU_SKIP;
}

static unsigned long count_pages(struct shrinker *shrinker, struct shrink_control *control)
{
	struct count count = {};

	if (!list_lru_shrink_count(&oa_shrinker_lru, control))
		return SHRINK_EMPTY;
	count.short_of_memory = is_short(control);
	walk(control, count_one, &count);
	return count.pages;
}

struct choice {
	bool short_of_memory;
	struct oa_cgroup *locked; /* with its arena's lock, and a reference to that */
	struct oa_arena *busy; /* a reference to one that is locked by somebody else */
};

static enum lru_status choose_one(struct list_head *item, struct list_lru_one *list,
				  spinlock_t *lock, void *result)
{
	struct oa_cgroup *cgroup = to_cgroup(item);
	struct oa_arena *arena = cgroup->arena;
	struct choice *choice = result;

	if (choice->locked || !reclaimable(cgroup, choice->short_of_memory) ||
	    !kref_get_unless_zero(&arena->refs))
		return LRU_SKIP;
	if (oa_arena_trylock(arena)) {
		choice->locked = cgroup;
		return LRU_ROTATE;
	}
	if (choice->busy)
		oa_arena_put(arena);
	else
		choice->busy = arena;
	return LRU_SKIP;
}

static bool is_callers(struct mem_cgroup *memcg)
{
	struct mem_cgroup *own = get_mem_cgroup_from_mm(current->mm);

	mem_cgroup_put(own);
	return own == memcg;
}

/* Each wait is short, since whoever it is for may need a lock that the task in reclaim holds. */
static bool may_wait_for(struct oa_arena *arena, const struct shrink_control *control)
{
	if (!(control->gfp_mask & __GFP_IO) || current_is_kswapd() ||
	    current->flags & PF_WQ_WORKER || oa_arena_held(arena))
		return false;
	/* A user can stall its own arena, so those of other cgroups wait for it only so often. */
	return is_callers(control->memcg) || __ratelimit(&arena->account.user->reclaim_waits);
}

static void wait_for_spiller(struct oa_arena *arena)
{
	unsigned long resident = READ_ONCE(arena->totals.resident);

	wait_event_killable_timeout(arena->page_wait,
				    !READ_ONCE(arena->autospill.running) ||
					    READ_ONCE(arena->totals.resident) < resident,
				    SPILLER_WAIT);
}

/* Or reclaim could use up its tries, and kill, while the holder of the lock is merely preempted. */
static void let_arena_work(struct oa_arena *arena, const struct choice *choice,
			   const struct shrink_control *control)
{
	if (READ_ONCE(arena->autospill.running)) {
		if (may_wait_for(arena, control))
			wait_for_spiller(arena);
	} else if (!choice->locked && choice->short_of_memory && may_wait_for(arena, control)) {
		schedule_timeout_killable(1);
	}
}

static unsigned long scan_pages(struct shrinker *shrinker, struct shrink_control *control)
{
	struct choice choice = {};
	struct oa_arena *arena;
	unsigned long freed = 0;

	if (!(control->gfp_mask & __GFP_FS))
		return SHRINK_STOP;
	choice.short_of_memory = is_short(control);
	walk(control, choose_one, &choice);
	arena = choice.locked ? choice.locked->arena : choice.busy;
	if (!arena)
		return SHRINK_STOP;

	if (choice.locked) {
		oa_cgroup_get(choice.locked);
		freed = oa_warm_shrink(choice.locked, control->nr_to_scan);
		oa_cgroup_put(choice.locked);
		oa_autospill_check(arena);
		oa_arena_unlock(arena);
		if (choice.busy)
			oa_arena_put(choice.busy);
	}
	if (!freed)
		let_arena_work(arena, &choice, control);
	oa_arena_put(arena);
	control->nr_scanned = max(freed, control->nr_to_scan);
	return freed ?: SHRINK_STOP;
}

int __init oa_shrinker_init(void)
{
	int err;

	shrinker = shrinker_alloc(SHRINKER_MEMCG_AWARE | SHRINKER_NUMA_AWARE, "objarena");
	if (!shrinker)
		return -ENOMEM;
	err = list_lru_init_memcg(&oa_shrinker_lru, shrinker);
	if (err) {
		shrinker_free(shrinker);
		return err;
	}
	shrinker->seeks = 0; /* warm pages cost no I/O to make again */
	shrinker->scan_objects = scan_pages;
	smp_store_release(&shrinker->count_objects, count_pages); /* on 6.1 it is live already */
	shrinker_register(shrinker);
	return 0;
}

void oa_shrinker_exit(void)
{
	shrinker_free(shrinker);
	list_lru_destroy(&oa_shrinker_lru);
}

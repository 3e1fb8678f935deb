// SPDX-License-Identifier: GPL-2.0
/* Choosing regions, and putting first those that are least likely to be wanted soon. */

#include "plan.h"
#include "arena.h"
#include "cgroup.h"
#include "region.h"

#include <linux/sched/mm.h>
#include <linux/sort.h>

#define RECENT_NS NSEC_PER_SEC
#define REGIONS_PER_TURN 128

enum rank {
	RANK_TICKETED_ORPHAN,
	RANK_QUEUED_ORPHAN,
	RANK_IDLE,
	RANK_BACKLOG,
	RANK_RECENT,
};

struct oa_plan_entry {
	u64 key; /* the order within a rank */
	u64 id;
	pgoff_t start : 56;
	pgoff_t rank : 8;
};

static void rank_for_spill(struct oa_region *region, struct oa_plan_entry *entry)
{
	u64 now = oa_now();
	struct oa_transit transit = oa_region_transit(region, now);

	if (transit.backlog || (!region->client_holds && transit.newest_message)) {
		/* The newest message is the last that a consumer will ask for. */
		entry->rank = transit.orphan ? RANK_QUEUED_ORPHAN : RANK_BACKLOG;
		entry->key = ~transit.newest_message;
	} else if (transit.orphan) {
		entry->rank = RANK_TICKETED_ORPHAN;
		entry->key = region->unheld_since;
	} else {
		entry->rank = oa_idle_ns(region, now) >= RECENT_NS ? RANK_IDLE : RANK_RECENT;
		entry->key = region->since;
	}
}

static int compare_entries(const void *left, const void *right)
{
	const struct oa_plan_entry *a = left, *b = right;
	int order = oa_compare((int)a->rank, (int)b->rank) ?: oa_compare(a->key, b->key);

	cond_resched(); /* sort() does not */
	return order ?: oa_compare(a->id, b->id);
}

static unsigned long pages_to_move(const struct oa_region *region, enum objarena_job_kind kind)
{
	if (kind == OBJARENA_JOB_SPILL)
		return oa_region_resident(region);
	return kind == OBJARENA_JOB_RESTORE ? region->spilled : region->pages;
}

static void consider(struct oa_arena *arena, const struct oa_scope *scope, struct oa_region *region,
		     struct oa_plan *plan)
{
	struct oa_plan_entry entry = { .id = region->id, .start = oa_region_start(region) };
	unsigned long pages = pages_to_move(region, scope->kind);

	if (!oa_selects(arena, &scope->selector, region))
		return;
	plan->selected++;
	if (!pages || !oa_pages_charged_under(arena, region, oa_region_start(region),
					      oa_region_end(region), scope->under))
		return;
	if (scope->kind == OBJARENA_JOB_SPILL)
		rank_for_spill(region, &entry);
	if (scope->spares_recent && entry.rank == RANK_RECENT)
		return;
	plan->entries[plan->count++] = entry;
	plan->pages += pages;
}

/* Drops the lock. A worker has no cgroup of its own, so that of a region pays. */
static struct oa_plan_entry *new_entries(struct oa_arena *arena)
{
	struct oa_region *first = oa_region_from(arena, 0);
	unsigned long count = arena->totals.regions;
	struct oa_plan_entry *entries;
	struct mem_cgroup *previous;
	struct oa_cgroup *payer;

	if (!first)
		return ZERO_SIZE_PTR;
	payer = oa_cgroup_get(first->cgroup);
	oa_arena_unlock(arena);
	previous = set_active_memcg(payer->memcg);
	entries = kvmalloc_array(count, sizeof(*entries), OA_GFP_FORCED);
	set_active_memcg(previous);
	oa_arena_lock(arena);
	oa_cgroup_put(payer);
	return entries;
}

/* Drops the lock. The plan has only regions that were there when it began. */
int oa_plan_make(struct oa_arena *arena, const struct oa_scope *scope, struct oa_plan *plan)
{
	u64 last_id = arena->last_region_id;
	unsigned long seen = 0;
	struct oa_region *region;
	pgoff_t next = 0;

	*plan = (struct oa_plan){};
	plan->entries = new_entries(arena);
	if (!plan->entries)
		return -ENOMEM;

	while ((region = oa_region_from(arena, next))) {
		next = oa_region_end(region);
		if (region->id <= last_id)
			consider(arena, scope, region, plan);
		if (++seen % REGIONS_PER_TURN == 0)
			oa_arena_yield(arena);
	}
	oa_arena_unlock(arena);
	sort(plan->entries, plan->count, sizeof(*plan->entries), compare_entries, NULL);
	oa_arena_lock(arena);
	return 0;
}

/* NULL if it has died. */
struct oa_region *oa_plan_region(struct oa_arena *arena, const struct oa_plan *plan,
				 unsigned long position)
{
	struct oa_region *region = oa_region_at(arena, plan->entries[position].start);

	return region && region->id == plan->entries[position].id ? region : NULL;
}

void oa_plan_free(struct oa_plan *plan)
{
	kvfree(plan->entries);
	plan->entries = NULL;
}

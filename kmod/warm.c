// SPDX-License-Identifier: GPL-2.0
/* Released regions stay resident and mapped for a while, so that reuse costs no fault or zeroing. */

#include "warm.h"
#include "arena.h"
#include "cgroup.h"
#include "folio.h"
#include "region.h"
#include "registry.h"
#include "wait.h"

#define WARM_NS (10 * NSEC_PER_SEC)
#define STRANGERS_PATIENCE_NS (10 * NSEC_PER_MSEC)
#define OWN_PATIENCE_NS NSEC_PER_SEC

#define to_warm(rb) rb_entry(rb, struct oa_region, warm_node)

static int compare_size(int zone, unsigned long pages, const struct oa_region *region)
{
	return oa_compare(zone, region->zone) ?: oa_compare(pages, region->pages);
}

/* Among equals the newest comes first, as it is the likeliest to be in the CPU's cache. */
static bool warm_less(struct rb_node *a, const struct rb_node *b)
{
	return compare_size(to_warm(a)->zone, to_warm(a)->pages, to_warm(b)) <= 0;
}

/* I/O in flight may yet write to a released page, which must then never be handed out again. */
static bool referenced(struct oa_arena *arena, struct oa_region *region)
{
	pgoff_t index = oa_region_start(region);
	struct folio *folio;
	bool others = false;

	while (!others &&
	       (folio = oa_region_next_folio(arena, region, &index, oa_region_end(region)))) {
		others = oa_folio_other_refs(folio);
		folio_put(folio);
	}
	return others;
}

bool oa_warm_keep(struct oa_arena *arena, struct oa_region *region)
{
	if (region->users || region->records || arena->ended ||
	    oa_arena_resident(arena) - arena->dying > arena->budget || referenced(arena, region))
		return false;
	region->state = OA_REGION_WARM;
	region->since = oa_now();
	list_add_tail(&region->link, &arena->warm_regions);
	rb_add(&region->warm_node, &region->cgroup->warm_regions, warm_less);
	oa_idle_schedule(arena);
	return true;
}

/* The warm region closest to @pages, of those that have the addresses which a new one would get. */
struct oa_region *oa_warm_find(struct oa_cgroup *cgroup, int zone, unsigned long pages)
{
	unsigned long capacity = oa_region_capacity(zone, pages);
	struct rb_node *node = cgroup->warm_regions.rb_node;
	struct oa_region *smaller = NULL, *enough = NULL;

	while (node) {
		if (compare_size(zone, pages, to_warm(node)) <= 0) {
			enough = to_warm(node);
			node = node->rb_left;
		} else {
			smaller = to_warm(node);
			node = node->rb_right;
		}
	}
	if (enough && (enough->zone != zone || enough->extent.pages != capacity))
		enough = NULL;
	if (smaller && (smaller->zone != zone || smaller->extent.pages != capacity))
		smaller = NULL;
	if (enough && smaller)
		return enough->pages - pages <= pages - smaller->pages ? enough : smaller;
	return enough ?: smaller;
}

static void unlink_warm(struct oa_region *region)
{
	list_del_init(&region->link);
	rb_erase(&region->warm_node, &region->cgroup->warm_regions);
}

/* Takes @region out of the books, pages and all, for the caller to publish anew. */
void oa_warm_take(struct oa_arena *arena, struct oa_region *region)
{
	unlink_warm(region);
	region->state = OA_REGION_FILLING;
	arena->warm -= region->pages;
	region->cgroup->warm -= region->pages;
	oa_cgroup_charge(region->cgroup, -region->pages);
}

static void evict(struct oa_arena *arena, struct oa_region *region)
{
	unlink_warm(region);
	oa_region_kill(arena, region);
}

/*
 * Evicts at least @pages if it can, oldest first, and only those charged @under a cgroup if one is
 * given. They are freed when the lock is dropped.
 */
unsigned long oa_warm_evict(struct oa_arena *arena, struct mem_cgroup *under, unsigned long pages)
{
	struct oa_region *region, *next;
	unsigned long evicted = 0;

	list_for_each_entry_safe(region, next, &arena->warm_regions, link) {
		if (evicted >= pages)
			break;
		if (under && !mem_cgroup_is_descendant(region->cgroup->memcg, under))
			continue;
		evicted += region->pages;
		evict(arena, region);
	}
	return evicted;
}

/* Without the arena's lock: a record is freed only after it has left the table. */
static bool has_warm_under(struct oa_arena *arena, struct mem_cgroup *under)
{
	struct oa_cgroup *cgroup;
	unsigned long slot;

	if (!under || !READ_ONCE(arena->warm))
		return READ_ONCE(arena->warm);
	xa_lock(&arena->cgroups);
	xa_for_each(&arena->cgroups, slot, cgroup)
		if (READ_ONCE(cgroup->warm) && mem_cgroup_is_descendant(cgroup->memcg, under))
			break;
	xa_unlock(&arena->cgroups);
	return cgroup;
}

/* Any arena can be kept locked, by a guest too. So all of them share one wait, from @began_ns. */
static bool lock_to_evict(struct oa_arena *arena, const struct oa_arena *needy,
			  const struct oa_shortfall *shortfall, u64 began_ns)
{
	bool same_user = arena->account.user == needy->account.user;
	bool own = same_user && arena->ipc_ns == needy->ipc_ns;

	if ((!same_user && shortfall->refusal.limit == OBJARENA_LIMIT_USER) ||
	    !has_warm_under(arena, shortfall->memcg))
		return false;
	return !oa_wait_for_lock(arena, began_ns + (own ? OWN_PATIENCE_NS : STRANGERS_PATIENCE_NS));
}

static void reap_without_unlocking(struct oa_arena *arena)
{
	while (!list_empty(&arena->dead_regions)) {
		oa_region_reap_now(arena,
				   list_first_entry(&arena->dead_regions, struct oa_region, link));
		cond_resched();
	}
}

/* The same in every arena, for a @shortfall in @needy, whose lock it drops. -EINTR if killed. */
long oa_warm_evict_everywhere(struct oa_arena *needy, const struct oa_shortfall *shortfall)
{
	u64 began_ns = ktime_get_ns();
	unsigned long evicted = 0;
	struct oa_arena *arena;
	u64 id = 0;

	oa_arena_unlock(needy);
	while (evicted < shortfall->pages && (arena = oa_registry_next(id))) {
		id = arena->id;
		if (lock_to_evict(arena, needy, shortfall, began_ns)) {
			evicted += oa_warm_evict(arena, shortfall->memcg,
						 shortfall->pages - evicted);
			if (arena != needy)
				reap_without_unlocking(arena);
			oa_arena_unlock(arena);
		}
		oa_arena_put(arena);
	}
	return oa_arena_lock_killable(needy) ? -EINTR : evicted;
}

/* Evicts what keeps @pages more from fitting the budget. */
void oa_warm_fit(struct oa_arena *arena, unsigned long pages)
{
	long excess = oa_arena_excess(arena, pages) + arena->warm - arena->dying;

	if (excess > 0)
		oa_warm_evict(arena, NULL, excess);
}

void oa_warm_expire(struct oa_arena *arena)
{
	struct oa_region *region, *next;
	u64 now = oa_now();

	list_for_each_entry_safe(region, next, &arena->warm_regions, link) {
		if (oa_age(now, region->since) < WARM_NS)
			break;
		evict(arena, region);
	}
}

/* Frees pages at once, largest region first, without dropping the lock: for memory reclaim. */
unsigned long oa_warm_shrink(struct oa_cgroup *cgroup, unsigned long pages)
{
	struct rb_node *node = rb_last(&cgroup->warm_regions);
	unsigned long freed = 0;

	while (node && freed < pages) {
		struct oa_region *region = to_warm(node);

		node = rb_prev(node);
		/* The task in reclaim may itself have one of these folios locked. */
		if (referenced(cgroup->arena, region))
			continue;
		freed += region->pages;
		evict(cgroup->arena, region);
		oa_region_reap_now(cgroup->arena, region);
	}
	return freed;
}

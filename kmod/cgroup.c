// SPDX-License-Identifier: GPL-2.0
/* Whom pages are charged to, and whether there is room to charge more. */

#include "cgroup.h"
#include "arena.h"
#include "shrinker.h"

#include <linux/sched/mm.h>

#define MOST_FORCED oa_pages(SZ_16M)

static struct kmem_cache *cgroup_cache;

/* OA_GFP_FORCED for what a caller can pile up, which therefore gets only so far past its limit. */
gfp_t oa_gfp_lenient(void)
{
	struct mem_cgroup *own = get_mem_cgroup_from_mm(current->mm), *memcg;

	for (memcg = own; memcg; memcg = parent_mem_cgroup(memcg))
		if (page_counter_read(&memcg->memory) > READ_ONCE(memcg->memory.max) + MOST_FORCED)
			break;
	mem_cgroup_put(own);
	return memcg ? OA_GFP : OA_GFP_FORCED;
}

static bool is_over_high(const struct page_counter *counter)
{
	return atomic_long_read(&counter->usage) > READ_ONCE(counter->high);
}

/* OA_GFP, but a cgroup that is to be throttled gets that only on its way back to user space. */
gfp_t oa_gfp_unthrottled(void)
{
	struct mem_cgroup *own = get_mem_cgroup_from_mm(current->mm), *memcg;

	for (memcg = own; memcg; memcg = parent_mem_cgroup(memcg))
		if (is_over_high(&memcg->memory) || is_over_high(&memcg->swap))
			break;
	mem_cgroup_put(own);
	return memcg ? OA_GFP & ~__GFP_DIRECT_RECLAIM : OA_GFP;
}

static struct oa_cgroup *new_cgroup(struct oa_arena *arena, struct mem_cgroup *memcg)
{
	gfp_t gfp = oa_gfp_lenient();
	struct oa_cgroup *cgroup;
	u32 slot;

	cgroup = kmem_cache_alloc_lru(cgroup_cache, &oa_shrinker_lru, gfp | __GFP_ZERO);
	if (!cgroup)
		return NULL;
	cgroup->memcg = memcg;
	if (xa_alloc(&arena->cgroups, &slot, cgroup, XA_LIMIT(1, U16_MAX), gfp)) {
		kmem_cache_free(cgroup_cache, cgroup);
		return NULL;
	}
	if (memcg)
		css_get(&memcg->css);
	cgroup->arena = arena;
	cgroup->id = ++arena->last_cgroup_id;
	cgroup->slot = slot;
	INIT_LIST_HEAD(&cgroup->shrinker_link);
	list_lru_add_obj(&oa_shrinker_lru, &cgroup->shrinker_link);
	return cgroup;
}

static struct oa_cgroup *find_cgroup(struct oa_arena *arena, struct mem_cgroup *memcg)
{
	struct oa_cgroup *cgroup;
	unsigned long slot;

	xa_for_each(&arena->cgroups, slot, cgroup)
		if (cgroup->memcg == memcg)
			return cgroup;
	return NULL;
}

/* Returns a reference to the caller's account. @likely, if given, saves a search. */
struct oa_cgroup *oa_cgroup_current(struct oa_arena *arena, struct oa_cgroup *likely)
{
	struct mem_cgroup *memcg = get_mem_cgroup_from_mm(current->mm);
	struct oa_cgroup *cgroup = likely;

	lockdep_assert_held(&arena->lock);
	if (!cgroup || cgroup->memcg != memcg)
		cgroup = find_cgroup(arena, memcg) ?: new_cgroup(arena, memcg);
	mem_cgroup_put(memcg);
	return cgroup ? oa_cgroup_get(cgroup) : NULL;
}

static void free_if_unused(struct oa_cgroup *cgroup)
{
	lockdep_assert_held(&cgroup->arena->lock);
	if (cgroup->refs || cgroup->charged)
		return;
	list_lru_del_obj(&oa_shrinker_lru, &cgroup->shrinker_link);
	xa_erase(&cgroup->arena->cgroups, cgroup->slot);
	mem_cgroup_put(cgroup->memcg);
	kmem_cache_free(cgroup_cache, cgroup);
}

static void drop_reference(struct oa_arena *arena, void *object)
{
	struct oa_cgroup *cgroup = object;

	cgroup->refs--;
	free_if_unused(cgroup);
}

/* Also for a caller that has lost the lock. */
void oa_cgroup_put(struct oa_cgroup *cgroup)
{
	if (cgroup)
		oa_errand_undo(cgroup->arena, drop_reference, cgroup);
}

void oa_cgroup_charge(struct oa_cgroup *cgroup, long pages)
{
	cgroup->charged += pages;
	free_if_unused(cgroup);
}

/* Past memory.high, pages that cannot be reclaimed would throttle the cgroup without end. */
static unsigned long memcg_limit(struct mem_cgroup *memcg)
{
	return min(READ_ONCE(memcg->memory.max), READ_ONCE(memcg->memory.high));
}

/* The smaller of RAM and the caller's cgroup limit. */
unsigned long oa_memory_limit(void)
{
	struct mem_cgroup *own = get_mem_cgroup_from_mm(current->mm), *memcg;
	unsigned long limit = totalram_pages();

	for (memcg = own; memcg; memcg = parent_mem_cgroup(memcg))
		limit = min(limit, memcg_limit(memcg));
	mem_cgroup_put(own);
	return limit;
}

/* What is left for the heaps, page tables and stacks of everything else under @limit. */
static unsigned long margin(unsigned long limit)
{
	return min(clamp(limit / 32, oa_pages(SZ_32M), oa_pages(SZ_1G)), limit / 4);
}

/* A folio is on the classic lists or on those of the multi-generation LRU, each with its counts. */
static long file_pages_in_zone(struct lruvec *lruvec, int zone)
{
	long pages = mem_cgroup_get_zone_lru_size(lruvec, LRU_INACTIVE_FILE, zone) +
		     mem_cgroup_get_zone_lru_size(lruvec, LRU_ACTIVE_FILE, zone);

#ifdef CONFIG_LRU_GEN
	int generation;

	for (generation = 0; generation < MAX_NR_GENS; generation++)
		pages += READ_ONCE(lruvec->lrugen.nr_pages[generation][LRU_GEN_FILE][zone]);
#endif
	return max(pages, 0L);
}

static unsigned long file_pages(struct mem_cgroup *memcg)
{
	unsigned long pages = 0;
	int node, zone;

	for_each_node_state(node, N_MEMORY)
		for (zone = 0; zone < MAX_NR_ZONES; zone++)
			pages += file_pages_in_zone(&memcg->nodeinfo[node]->lruvec, zone);
	return pages;
}

/* The usage less the page cache. The kernel's own statistics are not exported, and lag. */
static unsigned long unreclaimable(struct mem_cgroup *memcg)
{
	unsigned long usage = page_counter_read(&memcg->memory), cache = 0;
	struct cgroup_subsys_state *css;

	rcu_read_lock();
	css_for_each_descendant_pre(css, &memcg->css)
		cache += file_pages(mem_cgroup_from_css(css));
	rcu_read_unlock();
	return usage - min(usage, cache);
}

static unsigned long host_used(void)
{
	unsigned long total = totalram_pages();

	return total - min_t(unsigned long, total, si_mem_available());
}

static bool fits(unsigned long pages, unsigned long limit, unsigned long used,
		 struct mem_cgroup *memcg, struct oa_shortfall *shortfall)
{
	unsigned long allowed = limit - margin(limit);

	if (used + pages <= allowed)
		return true;
	shortfall->pages = used + pages - allowed;
	shortfall->memcg = memcg;
	oa_refuse(&shortfall->refusal, memcg ? OBJARENA_LIMIT_CGROUP : OBJARENA_LIMIT_HOST, allowed,
		  used);
	return false;
}

/*
 * Whether @pages more fit under every limit from @memcg up to the host's, with a margin. A charge
 * that merely may fail is not enough: while it fills the cgroup, any other fault there is an OOM.
 * Does not sleep.
 */
bool oa_headroom(struct mem_cgroup *memcg, unsigned long pages, struct oa_shortfall *shortfall)
{
	for (; memcg; memcg = parent_mem_cgroup(memcg)) {
		unsigned long limit = memcg_limit(memcg);

		if (!fits(pages, limit, page_counter_read(&memcg->memory), memcg, shortfall) &&
		    !fits(pages, limit, unreclaimable(memcg), memcg, shortfall))
			return false;
	}
	return fits(pages, totalram_pages(), host_used(), NULL, shortfall);
}

/* The same, beside what is promised to others, and within the limit of the arena's user. */
bool oa_cgroup_has_room(struct oa_cgroup *cgroup, unsigned long pages,
			struct oa_shortfall *shortfall)
{
	long excess;

	if (!oa_headroom(cgroup->memcg, pages + atomic_long_read(&cgroup->promised), shortfall))
		return false;
	excess = oa_arena_user_excess(cgroup->arena, pages, &shortfall->refusal);
	shortfall->pages = excess;
	shortfall->memcg = NULL;
	return excess <= 0;
}

/* For when the kernel has refused memory, though there seemed to be room. */
void oa_blame_memory(struct mem_cgroup *memcg, unsigned long pages,
		     struct objarena_ioc_refusal *refusal)
{
	struct oa_shortfall shortfall;

	if (oa_headroom(memcg, pages, &shortfall))
		oa_refuse(refusal, OBJARENA_LIMIT_HOST, totalram_pages(), host_used());
	else
		*refusal = shortfall.refusal;
}

int __init oa_cgroup_init(void)
{
	cgroup_cache = KMEM_CACHE(oa_cgroup, SLAB_ACCOUNT);
	return cgroup_cache ? 0 : -ENOMEM;
}

void oa_cgroup_exit(void)
{
	kmem_cache_destroy(cgroup_cache);
}

// SPDX-License-Identifier: GPL-2.0
/* The life of a region, and the state of its pages. All of it runs under the arena's lock. */

#include "region.h"
#include "arena.h"
#include "cgroup.h"
#include "folio.h"
#include "pagecache.h"
#include "pin.h"
#include "warm.h"

static struct kmem_cache *region_cache;

/* The addresses that a region takes: one of four sizes in each doubling, in its zone's unit. */
unsigned long oa_region_capacity(int zone, unsigned long pages)
{
	static const unsigned long unit_bytes[OA_NR_ZONES] = {
		[OA_ZONE_SLAB] = OBJARENA_SLAB_ALIGN,
		[OA_ZONE_SMALL] = SZ_16K,
		[OA_ZONE_HUGE] = OBJARENA_ALIGN_MAX,
	};

	return round_up(pages, max(oa_pages(unit_bytes[zone]), rounddown_pow_of_two(pages) / 4));
}

/* Returns a region that has addresses for @pages, and as yet no page. */
struct oa_region *oa_region_new(struct oa_arena *arena, int zone, unsigned long pages,
				struct oa_cgroup *cgroup)
{
	struct oa_region *region = kmem_cache_zalloc(region_cache, OA_GFP);

	if (!region)
		return ERR_PTR(-ENOMEM);
	if (oa_extent_insert(&arena->zones[zone], &region->extent,
			     oa_region_capacity(zone, pages))) {
		kmem_cache_free(region_cache, region);
		return ERR_PTR(-ENOSPC);
	}
	oa_account_add(&arena->account, OA_RECORD_BYTES, sizeof(*region));
	region->state = OA_REGION_FILLING;
	region->zone = zone;
	region->cgroup = oa_cgroup_get(cgroup);
	INIT_LIST_HEAD(&region->link);
	return region;
}

/* For a region that is in no list, and has no page in the arena. */
void oa_region_free(struct oa_arena *arena, struct oa_region *region)
{
	oa_cgroup_put(region->cgroup);
	if (region->records)
		oa_account_give(&arena->account, OA_RECORD_BYTES, oa_region_record_bytes(region));
	kvfree(region->records);
	if (!oa_quarantine_add(arena, region))
		oa_region_free_addresses(arena, region);
}

/* The last step of that. */
void oa_region_free_addresses(struct oa_arena *arena, struct oa_region *region)
{
	oa_extent_remove(&arena->zones[region->zone], &region->extent);
	oa_account_give(&arena->account, OA_RECORD_BYTES, sizeof(*region));
	kmem_cache_free(region_cache, region);
}

/* Enters a filled region in the books. It takes over the caller's use of @line. */
void oa_region_publish(struct oa_arena *arena, struct oa_region *region, struct oa_line *line,
		       u64 bytes, u32 slot_size)
{
	region->state = OA_REGION_LIVE;
	region->id = ++arena->last_region_id;
	region->created = oa_now();
	region->line = line;
	region->slots = RB_ROOT;
	region->slot_size = slot_size;
	region->next_chunk = U32_MAX;
	region->client_holds = 0;
	region->queue_holds = 0;
	region->pins = RB_ROOT_CACHED;
	region->pinned = 0;
	region->mapped_privately = false;
	region->owner_holds = true;
	oa_block_init(&region->whole, region, 0, bytes);
	oa_idle_start(arena, region);
	oa_cgroup_charge(region->cgroup, region->pages);
	oa_ledger_add(line, &(struct oa_totals){
				    .regions = 1, .bytes = bytes, .resident = region->pages });
}

/* For a region that has records. */
struct oa_cgroup *oa_page_payer(struct oa_arena *arena, struct oa_region *region, pgoff_t index)
{
	u16 slot = oa_page(region, index)->payer;

	return slot ? xa_load(&arena->cgroups, slot) : region->cgroup;
}

/* Whether spilling these pages would lower the charge of @under. NULL stands for any cgroup. */
bool oa_pages_charged_under(struct oa_arena *arena, struct oa_region *region, pgoff_t start,
			    pgoff_t end, struct mem_cgroup *under)
{
	if (!under)
		return true;
	if (!region->records)
		return mem_cgroup_is_descendant(region->cgroup->memcg, under);
	for (; start < end; start++)
		if (!oa_page_spilled(region, start) &&
		    mem_cgroup_is_descendant(oa_page_payer(arena, region, start)->memcg, under))
			return true;
	return false;
}

/* Whether all of them have space in the spill file already. */
bool oa_pages_have_copies(const struct oa_region *region, pgoff_t start, pgoff_t end)
{
	while (region->records && start < end && oa_page(region, start)->stored)
		start++;
	return start == end;
}

/* For the moment until they are freed, so that only one cgroup's figures change then. */
static void book_pages_to_owner(struct oa_arena *arena, struct oa_region *region)
{
	pgoff_t index;

	for (index = oa_region_start(region); index < oa_region_end(region); index++) {
		if (!oa_page(region, index)->payer)
			continue;
		oa_cgroup_charge(region->cgroup, 1);
		oa_cgroup_charge(oa_page_payer(arena, region, index), -1);
	}
}

/* Takes a region out of the books when its last hold has gone. Its resident pages become warm. */
void oa_region_retire(struct oa_arena *arena, struct oa_region *region)
{
	long resident = oa_region_resident(region);

	oa_idle_stop(region);
	oa_ledger_add(region->line, &(struct oa_totals){ .regions = -1,
							 .bytes = -region->whole.length,
							 .resident = -resident,
							 .spilled = -region->spilled });
	oa_quota_add(region->line, -region->pages);
	oa_line_put(region->line);
	region->line = NULL;
	/*
	 * A fork copies the entries of a private mapping, so a child that is no client can have these
	 * pages without a fault. It must not see the next block in them.
	 */
	if (region->mapped_privately)
		oa_pagecache_unmap(arena->mapping, oa_region_start(region), oa_region_end(region));

	if (region->records)
		book_pages_to_owner(arena, region);
	arena->warm += resident;
	region->cgroup->warm += resident;
	if (!oa_warm_keep(arena, region))
		oa_region_kill(arena, region);
	oa_arena_wake(arena);
}

/* For a region that is in no list, and whose resident pages count as warm. */
void oa_region_kill(struct oa_arena *arena, struct oa_region *region)
{
	region->state = OA_REGION_DEAD;
	arena->dying += oa_region_resident(region);
	oa_region_use(region);
	oa_region_unuse(arena, region);
}

static void end_use(struct oa_arena *arena, void *object)
{
	struct oa_region *region = object;

	if (!--region->users && region->state == OA_REGION_DEAD)
		list_add_tail(&region->link, &arena->dead_regions);
}

/* Also for a caller that has lost the lock. */
void oa_region_unuse(struct oa_arena *arena, struct oa_region *region)
{
	oa_errand_undo(arena, end_use, region);
}

static void discard_pages(struct oa_arena *arena, struct oa_region *region)
{
	pgoff_t start = oa_region_start(region), end = oa_region_end(region);

	oa_pagecache_unmap_all(arena->mapping, start, end);
	region->referenced = oa_quarantine_find(arena->mapping, start, end);
	oa_pagecache_remove(arena->mapping, start, end);
}

static void bury(struct oa_arena *arena, struct oa_region *region)
{
	long resident = oa_region_resident(region);

	list_del(&region->link);
	arena->dying -= resident;
	arena->warm -= resident;
	region->cgroup->warm -= resident;
	oa_cgroup_charge(region->cgroup, -resident);
	if (region->records)
		oa_spill_file_forget(arena, region);
	else
		oa_region_free(arena, region);
	oa_arena_wake(arena);
}

/* Reaps one dead region and keeps the lock, for callers that could not take it again. */
void oa_region_reap_now(struct oa_arena *arena, struct oa_region *region)
{
	discard_pages(arena, region);
	bury(arena, region);
}

/* For a region and the others on its ring, which has no head. */
static void bury_all(struct oa_arena *arena, void *object)
{
	struct oa_region *first = object;

	while (!list_empty(&first->link)) {
		bury(arena, list_next_entry(first, link));
		cond_resched();
	}
	bury(arena, first);
}

/* Drops the lock while it frees pages. -EINTR if killed. */
int oa_regions_reap(struct oa_arena *arena)
{
	struct oa_region *region;
	LIST_HEAD(dead);
	int err;

	list_splice_init(&arena->dead_regions, &dead);
	__oa_arena_unlock(arena);
	list_for_each_entry(region, &dead, link) {
		discard_pages(arena, region);
		cond_resched();
	}
	region = list_first_entry(&dead, struct oa_region, link);
	list_del(&dead);
	err = oa_arena_lock_killable(arena);
	oa_errand_undo(arena, bury_all, region);
	return err;
}

static struct oa_region *to_region(struct oa_extent *extent)
{
	return extent ? container_of(extent, struct oa_region, extent) : NULL;
}

/* The live region that has a page at @index. */
struct oa_region *oa_region_at(struct oa_arena *arena, pgoff_t index)
{
	struct oa_zone *zone = arena->zones;
	struct oa_region *region;

	lockdep_assert_held(&arena->lock);
	if (index >= arena->span)
		return NULL;
	while (index >= zone->end)
		zone++;
	region = to_region(oa_extent_from(zone, index));
	if (!region || !oa_region_live(region) || index < oa_region_start(region) ||
	    index >= oa_region_end(region))
		return NULL;
	return region;
}

/* The first live region that starts at @index or above. */
struct oa_region *oa_region_from(struct oa_arena *arena, pgoff_t index)
{
	int zone;

	lockdep_assert_held(&arena->lock);
	for (zone = 0; zone < OA_NR_ZONES; zone++) {
		struct oa_extent *extent;

		if (index >= arena->zones[zone].end)
			continue;
		for (extent = oa_extent_from(&arena->zones[zone], index); extent;
		     extent = rb_entry_safe(rb_next(&extent->node), struct oa_extent, node))
			if (extent->start >= index && oa_region_live(to_region(extent)))
				return to_region(extent);
	}
	return NULL;
}

void oa_pages_set_state(struct oa_region *region, pgoff_t start, pgoff_t end,
			enum oa_page_state state)
{
	for (; start < end; start++)
		oa_page(region, start)->state = state;
}

unsigned long oa_pages_count_spilled(const struct oa_region *region, pgoff_t start, pgoff_t end)
{
	unsigned long count = 0;

	for (; region->spilled && start < end; start++)
		count += oa_page_spilled(region, start);
	return count;
}

/* @sign is 1 for pages that have left memory, and -1 for pages that have come back. */
static void book_move(struct oa_region *region, pgoff_t start, pgoff_t end, long sign)
{
	long pages = sign * (end - start);
	long pinned = sign * oa_pins_count(region, start, end);

	region->spilled += pages;
	oa_ledger_add(region->line, &(struct oa_totals){ .resident = -pages,
							 .spilled = pages,
							 .pinned_spilled = pinned });
}

/* For the pages of one folio. */
void oa_pages_mark_spilled(struct oa_arena *arena, struct oa_region *region, pgoff_t start,
			   pgoff_t end)
{
	pgoff_t index;

	oa_cgroup_charge(oa_page_payer(arena, region, start), -(long)(end - start));
	book_move(region, start, end, 1);
	for (index = start; index < end; index++) {
		struct oa_page *page = oa_page(region, index);

		page->state = OA_PAGE_SPILLED;
		page->clean = true;
		page->payer = 0;
	}
}

void oa_pages_mark_restored(struct oa_region *region, pgoff_t start, pgoff_t end,
			    struct oa_cgroup *payer)
{
	pgoff_t index;

	oa_cgroup_charge(payer, end - start);
	book_move(region, start, end, -1);
	for (index = start; index < end; index++) {
		struct oa_page *page = oa_page(region, index);

		page->state = OA_PAGE_RESIDENT;
		page->damaged = false;
		page->payer = payer == region->cgroup ? 0 : payer->slot;
	}
}

/* Returns a reference to the next folio below @end that is RESIDENT, and moves @index past it. */
struct folio *oa_region_next_folio(struct oa_arena *arena, struct oa_region *region, pgoff_t *index,
				   pgoff_t end)
{
	for (; *index < end; ++*index) {
		struct folio *folio;

		if (oa_page_state(region, *index) != OA_PAGE_RESIDENT)
			continue;
		folio = oa_folio_get(arena->mapping, *index);
		if (folio) {
			*index = oa_folio_end(folio);
			return folio;
		}
	}
	return NULL;
}

unsigned long oa_region_busy_pages(struct oa_arena *arena, struct oa_region *region)
{
	pgoff_t index = oa_region_start(region);
	unsigned long busy = 0;
	struct folio *folio;

	if (!oa_region_resident(region))
		return 0;
	while ((folio = oa_region_next_folio(arena, region, &index, oa_region_end(region)))) {
		if (oa_folio_looks_busy(folio))
			busy += folio_nr_pages(folio);
		folio_put(folio);
		cond_resched();
	}
	return busy;
}

int __init oa_region_init(void)
{
	region_cache = KMEM_CACHE(oa_region, SLAB_ACCOUNT);
	return region_cache ? 0 : -ENOMEM;
}

void oa_region_exit(void)
{
	kmem_cache_destroy(region_cache);
}

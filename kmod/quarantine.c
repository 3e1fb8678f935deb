// SPDX-License-Identifier: GPL-2.0
/*
 * A dead region keeps its addresses while a device, a pipe or I/O references any of its pages. Whoever
 * caches a registration by address would otherwise take the old pages for those of a new block.
 *
 * The pages leave the arena as usual. Nothing tells when the other references end, so the region keeps
 * one of its own to each such folio, chained through @private, and a worker looks at their counts.
 */

#include "quarantine.h"
#include "arena.h"
#include "folio.h"
#include "region.h"

#define REVIEW_INTERVAL (HZ / 4)

/* Returns the chain for a range that is unmapped, and about to leave the page cache. Needs no lock. */
struct folio *oa_quarantine_find(struct address_space *mapping, pgoff_t start, pgoff_t end)
{
	struct folio *chain = NULL;
	struct folio_batch batch;
	unsigned int i;

	folio_batch_init(&batch);
	while (start < end && filemap_get_folios(mapping, &start, end - 1, &batch)) {
		for (i = 0; i < folio_batch_count(&batch); i++) {
			struct folio *folio = batch.folios[i];

			/* The kernel never lets go of a failed page. */
			if (!oa_folio_looks_busy(folio) || oa_folio_poisoned(folio))
				continue;
			folio_get(folio);
			folio->private = chain;
			chain = folio;
		}
		folio_batch_release(&batch);
		cond_resched();
	}
	return chain;
}

/* One reference is the chain's. A folio that is off the LRU has another from whoever will put it there. */
static bool is_referenced(struct folio *folio)
{
	return folio_ref_count(folio) > 1 + !folio_test_lru(folio) || folio_maybe_dma_pinned(folio);
}

/* Returns whether any folio is left. An arena that has ended gives out no address again. */
static bool prune(struct oa_arena *arena, struct oa_region *region)
{
	struct folio *folio, *next = region->referenced;

	region->referenced = NULL;
	while ((folio = next)) {
		next = folio->private;
		if (!arena->ended && is_referenced(folio)) {
			folio->private = region->referenced;
			region->referenced = folio;
		} else {
			folio->private = NULL;
			folio_put(folio);
		}
		cond_resched();
	}
	return region->referenced;
}

/* Returns false if the region's addresses may be used again at once. */
bool oa_quarantine_add(struct oa_arena *arena, struct oa_region *region)
{
	lockdep_assert_held(&arena->lock);
	if (!prune(arena, region))
		return false;
	list_add_tail(&region->link, &arena->quarantine.regions);
	queue_delayed_work(arena->workers, &arena->quarantine.work, REVIEW_INTERVAL);
	return true;
}

/* Returns whether any addresses have come free. */
bool oa_quarantine_review(struct oa_arena *arena)
{
	struct oa_region *region, *next;
	bool freed = false;

	lockdep_assert_held(&arena->lock);
	list_for_each_entry_safe(region, next, &arena->quarantine.regions, link) {
		if (prune(arena, region))
			continue;
		list_del(&region->link);
		oa_region_free_addresses(arena, region);
		freed = true;
	}
	return freed;
}

static void run_review(struct work_struct *work)
{
	struct oa_arena *arena = container_of(work, struct oa_arena, quarantine.work.work);

	oa_arena_lock_in_worker(arena);
	if (oa_quarantine_review(arena))
		oa_arena_wake(arena);
	if (!list_empty(&arena->quarantine.regions))
		queue_delayed_work(arena->workers, &arena->quarantine.work, REVIEW_INTERVAL);
	oa_arena_unlock_in_worker(arena);
}

void oa_quarantine_init(struct oa_quarantine *quarantine)
{
	INIT_LIST_HEAD(&quarantine->regions);
	INIT_DELAYED_WORK(&quarantine->work, run_review);
}

// SPDX-License-Identifier: LGPL-2.1-or-later
#include "sweep.h"

#include <sys/param.h>

#include "heap.h"
#include "intern.h"
#include "reclaim.h"
#include "site.h"

/* A sweep visits every site, so their number decides how many new ones it waits for. */
#define LEAST_BETWEEN_SWEEPS 256
#define VISITS_FOR_EACH_NEW_SITE 16

static size_t until_sweep = LEAST_BETWEEN_SWEEPS;
static size_t nr_needed;

static void free_empty_bins(struct objarena *arena)
{
	struct oa_heap *heap;
	struct oa_slab *slab;

	oa_reclaim_pause(arena);
	cds_list_for_each_entry(slab, &arena->frozen, node)
		slab->site_bins->has_frozen = true;
	cds_list_for_each_entry(heap, &arena->heaps, node)
		oa_heap_free_empty_bins(heap);
	oa_reclaim_resume(arena);
}

static bool keep_site(struct oa_entry *site)
{
	struct objarena *arena;

	if (site->uses || (site->names && site->came_back)) {
		nr_needed++;
		return true;
	}
	cds_list_for_each_entry(arena, &oa_arenas, node)
		site->was_forgotten |= oa_site_forget_in_ledger(arena, site);
	return site->names;
}

void oa_sweep_sites(void)
{
	struct objarena *arena;
	size_t left;

	oa_intern_pause();
	cds_list_for_each_entry(arena, &oa_arenas, node)
		free_empty_bins(arena);
	nr_needed = 0;
	left = oa_intern_filter(keep_site);
	oa_slabs_free_forgotten();
	until_sweep = MAX(MAX(nr_needed, left / VISITS_FOR_EACH_NEW_SITE), LEAST_BETWEEN_SWEEPS);
}

void oa_sweep_sites_if_due(void)
{
	if (!--until_sweep)
		oa_sweep_sites();
}

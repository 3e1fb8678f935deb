// SPDX-License-Identifier: LGPL-2.1-or-later
#include "heap.h"

#include <stdlib.h>

#include "arena.h"
#include "intern.h"
#include "janitor.h"
#include "mail.h"

struct oa_heap oa_no_heap = { .gate = OA_GATE_PAUSED };

static void offer_to_fast_paths(struct oa_heap *heap)
{
	if (oa_quick_sections_work())
		oa_thread.heap = heap;
}

struct oa_heap *oa_heap_find(struct objarena *arena)
{
	struct oa_heap **link = &oa_thread.heaps, *heap;

	while ((heap = *link)) {
		struct objarena *its_arena = heap->arena;

		if (!its_arena) {
			*link = heap->next_in_thread;
			oa_thread.heap = &oa_no_heap;
			free(heap);
		} else if (its_arena == arena) {
			offer_to_fast_paths(heap);
			break;
		} else {
			link = &heap->next_in_thread;
		}
	}
	return heap;
}

static struct oa_heap *heap_without_thread(struct objarena *arena)
{
	unsigned int number = 0;
	struct oa_heap *heap;

	cds_list_for_each_entry(heap, &arena->heaps, node) {
		if (!heap->thread)
			return heap;
		number++;
	}

	heap = aligned_alloc(_Alignof(struct oa_heap), sizeof(*heap));
	if (!heap)
		return NULL;
	*heap = (struct oa_heap){ .arena = arena, .number = number, .credit = arena->heap_credit };
	oa_heap_set_gate(heap, OA_GATE_SETTLED);
	CDS_INIT_LIST_HEAD(&heap->slabs);
	cds_list_add(&heap->node, &arena->heaps);
	return heap;
}

struct oa_heap *oa_heap_get(struct objarena *arena)
{
	struct oa_heap *heap = oa_heap_find(arena);

	if (heap)
		return heap;
	oa_thread_watch_exit();
	oa_lock();
	heap = heap_without_thread(arena);
	if (heap) {
		heap->thread = &oa_thread;
		heap->next_in_thread = oa_thread.heaps;
		oa_thread.heaps = heap;
		offer_to_fast_paths(heap);
	}
	oa_unlock();
	return heap;
}

static void give_back_and_leave(struct oa_heap *heap, enum oa_tidy which)
{
	CDS_LIST_HEAD(retired);

	oa_heap_tidy(heap, which, &retired);
	oa_read_unlock();
	oa_slabs_give_back(heap->arena, &retired);
}

void oa_heap_enter(struct oa_heap *heap)
{
	for (;;) {
		enum oa_gate gate;

		oa_read_lock();
		gate = oa_heap_gate(heap);
		if (gate == OA_GATE_OPEN)
			return;
		if (gate == OA_GATE_ASKED && oa_heap_move_gate(heap, gate, OA_GATE_OPEN)) {
			give_back_and_leave(heap, OA_TIDY_UNUSED);
			continue;
		}
		oa_read_unlock();
		if (gate == OA_GATE_PAUSED)
			oa_wait_for_lock();
		else if (gate == OA_GATE_SETTLED && oa_heap_move_gate(heap, gate, OA_GATE_OPEN))
			oa_janitor_wake();
	}
}

static bool make_room_for_route(struct oa_heap *heap, uint32_t id)
{
	uint32_t count = id + id / 2 + 16;
	struct oa_route *routes;

	if (id < heap->nr_routes)
		return true;
	routes = reallocarray(heap->routes, count, sizeof(*routes));
	if (!routes)
		return false;
	while (heap->nr_routes < count)
		routes[heap->nr_routes++] = (struct oa_route){ .tag = OA_NO_ROUTE };
	heap->routes = routes;
	return true;
}

static struct oa_site_bins *new_site_bins(struct oa_heap *heap, uint32_t ledger_site)
{
	struct oa_site_bins *site = aligned_alloc(_Alignof(struct oa_site_bins), sizeof(*site));

	if (!site)
		return NULL;
	*site = (struct oa_site_bins){
		.next = heap->sites,
		.site = oa_thread.site,
		.ledger_site = ledger_site,
	};
	site->site->uses++;
	for (unsigned int i = 0; i < OA_NR_CLASSES; i++)
		site->bins[i].heap = heap;
	heap->sites = site;
	return site;
}

struct oa_site_bins *oa_heap_route(struct oa_heap *heap, uint32_t id, uint32_t ledger_site)
{
	uint32_t resolved_id = oa_thread.site->id;
	struct oa_route *resolved;

	if (!make_room_for_route(heap, id > resolved_id ? id : resolved_id))
		return NULL;
	resolved = &heap->routes[resolved_id];
	if (!resolved->own)
		resolved->own = new_site_bins(heap, ledger_site);
	if (resolved->own) {
		heap->routes[id].bins = resolved->own;
		heap->routes[id].widen = resolved->own->widen;
		heap->routes[id].tag = oa_thread.tag;
	}
	return resolved->own;
}

static bool has_slabs(const struct oa_site_bins *site)
{
	for (unsigned int i = 0; i < OA_NR_CLASSES; i++)
		if (site->bins[i].bytes)
			return true;
	return site->has_frozen;
}

static void free_site_bins(struct oa_heap *heap, struct oa_site_bins **link)
{
	struct oa_site_bins *site = *link;

	*link = site->next;
	heap->routes[site->site->id].own = NULL;
	site->site->uses--;
	free(site);
}

void oa_heap_free_empty_bins(struct oa_heap *heap)
{
	struct oa_site_bins **link = &heap->sites, *site;

	/* Even a route to bins that stay may be from an id that is about to name another site. */
	for (uint32_t id = 0; id < heap->nr_routes; id++)
		heap->routes[id].tag = OA_NO_ROUTE;
	while ((site = *link)) {
		if (site == heap->last_used || has_slabs(site)) {
			site->has_frozen = false;
			link = &site->next;
		} else {
			free_site_bins(heap, link);
		}
	}
}

void oa_heap_add_slab(struct oa_bin *bin, struct oa_slab *slab)
{
	struct oa_heap *heap = bin->heap;
	int64_t most = heap->arena->heap_credit;

	slab->heap = heap;
	slab->bin = bin;
	slab->home = bin;
	bin->bytes += slab->length;
	cds_list_add(&slab->node, &heap->slabs);
	if (slab->free != OA_NO_SLOT)
		oa_bin_stack(slab);
	/* Credit is to measure the fall from the peak, however high that is. */
	if (heap->credit > most)
		heap->credit = most;
}

static void tidy_stack(struct objarena *arena, struct oa_slab **link, enum oa_tidy which,
		       struct cds_list_head *retired)
{
	struct oa_slab *slab;

	while ((slab = *link)) {
		bool spared = which == OA_TIDY_UNUSED && slab->taken != slab->taken_when_seen;

		if (oa_slab_is_empty(slab) && !spared) {
			*link = slab->next;
			slab->bin->bytes -= slab->length;
			oa_slab_retire(arena, slab, retired);
		} else {
			slab->taken_when_seen = slab->taken;
			link = &slab->next;
		}
	}
}

void oa_heap_tidy(struct oa_heap *heap, enum oa_tidy which, struct cds_list_head *retired)
{
	struct objarena *arena = heap->arena;
	bool has_returns = atomic_exchange(&heap->has_returns, false);

	oa_mail_send(heap);
	oa_mail_receive(heap);
	for (struct oa_site_bins *site = heap->sites; site; site = site->next) {
		for (unsigned int i = 0; i < OA_NR_CLASSES; i++) {
			if (has_returns)
				oa_bin_drain(&site->bins[i]);
			tidy_stack(arena, &site->stacks[i], which, retired);
		}
	}
	if (which == OA_TIDY_ALL)
		heap->credit = arena->heap_credit;
}

void oa_heap_give_back(struct oa_heap *heap, enum oa_tidy which)
{
	oa_heap_enter(heap);
	give_back_and_leave(heap, which);
}

void oa_heap_close(struct oa_heap *heap, struct cds_list_head *retired)
{
	cds_list_splice(&heap->slabs, retired);
	cds_list_del(&heap->node);
	while (heap->sites)
		free_site_bins(heap, &heap->sites);
	free(heap->routes);
	oa_mail_discard(heap);
	if (!heap->thread) {
		free(heap);
		return;
	}
	/* Its thread still points to it, and a later arena may get the same address. */
	heap->gate = OA_GATE_PAUSED;
	heap->arena = NULL;
}

// SPDX-License-Identifier: LGPL-2.1-or-later
#include "reclaim.h"

#include <stdlib.h>

#include "frozen.h"
#include "heap.h"
#include "janitor.h"
#include "mail.h"
#include "slot.h"

size_t oa_reclaim_pause(struct objarena *arena)
{
	struct oa_heap *heap;
	CDS_LIST_HEAD(retired);

	oa_slots_collect(arena);
	arena->paused = true;
	cds_list_for_each_entry(heap, &arena->heaps, node)
		oa_heap_set_gate(heap, OA_GATE_PAUSED);
	oa_synchronize();

	cds_list_for_each_entry(heap, &arena->heaps, node)
		oa_mail_send(heap);
	cds_list_for_each_entry(heap, &arena->heaps, node)
		oa_heap_tidy(heap, OA_TIDY_ALL, &retired);
	oa_frozen_tidy(arena, &retired);
	return oa_slabs_give_back(arena, &retired);
}

void oa_reclaim_resume(struct objarena *arena)
{
	struct oa_heap *heap;

	cds_list_for_each_entry(heap, &arena->heaps, node)
		oa_heap_set_gate(heap, OA_GATE_SETTLED);
	arena->paused = false;
}

/* @thawing is from oa_frozen_find_sole(). */
static size_t trim_and_thaw(struct objarena *arena, struct cds_list_head *thawing)
{
	size_t bytes = oa_reclaim_pause(arena);

	oa_frozen_thaw(thawing);
	oa_reclaim_resume(arena);
	return bytes;
}

ssize_t objarena_trim(struct objarena *arena)
{
	CDS_LIST_HEAD(thawing);
	size_t bytes;

	if (!arena)
		return oa_fail_no_handle("trim");
	oa_lock();
	oa_frozen_find_sole(arena, &thawing);
	bytes = trim_and_thaw(arena, &thawing);
	oa_slabs_free_forgotten();
	oa_unlock();
	return (ssize_t)bytes;
}

/* Pauses the heap if it is quiet and may have something to give. */
static bool ask_or_pause(struct oa_heap *heap)
{
	enum oa_gate gate = oa_heap_gate(heap);

	if (gate == OA_GATE_OPEN) {
		oa_heap_move_gate(heap, gate, OA_GATE_ASKED);
		return false;
	}
	return (gate == OA_GATE_ASKED || heap->has_returns) &&
	       oa_heap_move_gate(heap, gate, OA_GATE_PAUSED);
}

void oa_reclaim_routinely(struct objarena *arena)
{
	CDS_LIST_HEAD(thawing);
	CDS_LIST_HEAD(retired);
	struct oa_heap *heap;
	bool any_paused = false;

	oa_frozen_find_sole(arena, &thawing);
	if (!cds_list_empty(&thawing)) {
		trim_and_thaw(arena, &thawing);
		return;
	}

	oa_slots_collect(arena);
	cds_list_for_each_entry(heap, &arena->heaps, node)
		any_paused |= ask_or_pause(heap);
	if (any_paused)
		oa_synchronize();
	cds_list_for_each_entry(heap, &arena->heaps, node) {
		if (oa_heap_gate(heap) == OA_GATE_PAUSED) {
			oa_heap_tidy(heap, OA_TIDY_ALL, &retired);
			oa_heap_set_gate(heap, OA_GATE_SETTLED);
		}
	}
	oa_frozen_tidy(arena, &retired);
	oa_slabs_give_back(arena, &retired);
}

bool oa_reclaim_is_pending(struct objarena *arena)
{
	struct oa_heap *heap;

	/* Entered slots may stay out for good, and must not keep a process whose threads have ended. */
	cds_list_for_each_entry(heap, &arena->heaps, node)
		if (oa_heap_gate(heap) != OA_GATE_SETTLED || heap->has_returns ||
		    (arena->nr_entered && heap->thread))
			return true;
	return false;
}

static void give_back_frozen(struct objarena *arena)
{
	CDS_LIST_HEAD(retired);

	oa_lock();
	oa_frozen_tidy(arena, &retired);
	oa_slabs_give_back(arena, &retired);
	oa_unlock();
}

void oa_reclaim_returns(struct objarena *arena)
{
	if (arena->frozen_bin.returned)
		give_back_frozen(arena);
	oa_janitor_wake();
}

void oa_reclaim_at_thread_exit(void)
{
	struct oa_heap *heap, *next;

	oa_lock();
	for (heap = oa_thread.heaps; heap; heap = next) {
		CDS_LIST_HEAD(retired);

		next = heap->next_in_thread;
		if (!heap->arena) {
			free(heap);
			continue;
		}
		oa_heap_tidy(heap, OA_TIDY_ALL, &retired);
		oa_slabs_give_back(heap->arena, &retired);
		oa_heap_set_gate(heap, OA_GATE_SETTLED);
		heap->thread = NULL;
	}
	oa_unlock();
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A heap: one thread's slabs in one arena. It outlives its thread, and the next new thread takes it
 * over, so a slab never changes heaps.
 */
#ifndef OA_HEAP_H
#define OA_HEAP_H

#include "bin.h"
#include "thread.h"

/*
 * A heap's gate is the address of its arena plus one of these, so that one comparison tells a fast
 * path both that it has the right heap and that it may go on.
 */
enum oa_gate {
	OA_GATE_OPEN,
	OA_GATE_ASKED, /* its thread is to give back unused slabs; if it does not, it is quiet */
	OA_GATE_PAUSED, /* the holder of the lock is working on it */
	OA_GATE_SETTLED, /* it had no empty slab when the pause ended, and was not used since */
};

/* Indexed by the process's site ids. */
struct oa_route {
	struct oa_site_bins *bins; /* where the site's blocks go under @tag */
	uint64_t tag; /* OA_NO_ROUTE until @bins is set */
	uint32_t widen; /* a copy of @bins->widen, which the slow path refreshes */
	struct oa_site_bins *own; /* the bins that belong to this very id */
};

#define OA_NO_ROUTE UINT64_MAX

#define OA_NR_OUTBOXES 16

struct oa_batch;

/* Used in a read section by its thread while the gate is open, and else under the lock. */
struct oa_heap {
	_Atomic uintptr_t gate;
	struct oa_route *routes;
	uint32_t nr_routes;
	int64_t credit; /* bytes that may yet be freed before empty slabs are looked for */
	struct oa_site_bins *sites;
	struct oa_site_bins
		*last_used; /* by the slow path, which may be about to give them a slab */
	struct cds_list_head slabs;
	struct oa_batch *outboxes[OA_NR_OUTBOXES]; /* by the number of the heap they are for */

	_Alignas(OA_CACHE_LINE) unsigned int number; /* other threads read this line */
	_Atomic(struct objarena *) arena; /* NULL once that is closed: the thread frees the rest */
	struct oa_heap *next_in_thread;
	struct oa_thread *thread; /* lock; NULL after it has exited */
	struct cds_list_head node; /* lock; in the arena */

	_Alignas(OA_CACHE_LINE) atomic_bool has_returns; /* since it was last tidied */
	_Atomic(struct oa_batch *) inbox;
};

/* Its gate never opens. */
extern struct oa_heap oa_no_heap;

static inline bool oa_heap_is_open(struct oa_heap *heap, const struct objarena *arena)
{
	return oa_load_acquire(&heap->gate) == (uintptr_t)arena;
}

static inline enum oa_gate oa_heap_gate(struct oa_heap *heap)
{
	return heap->gate & OA_GATE_SETTLED;
}

static inline void oa_heap_set_gate(struct oa_heap *heap, enum oa_gate gate)
{
	heap->gate = (uintptr_t)heap->arena + gate;
}

static inline bool oa_heap_move_gate(struct oa_heap *heap, enum oa_gate from, enum oa_gate to)
{
	uintptr_t arena = (uintptr_t)heap->arena, expected = arena + from;

	return atomic_compare_exchange_strong(&heap->gate, &expected, arena + to);
}

/* The calling thread's heap in @arena, or NULL. The fast paths will try that one. */
struct oa_heap *oa_heap_find(struct objarena *arena);

/* The same, but makes one if need be. NULL for want of memory. */
struct oa_heap *oa_heap_get(struct objarena *arena);

/* Begins a read section in which the calling thread may use its @heap. */
void oa_heap_enter(struct oa_heap *heap);

/*
 * Sends blocks of the site @id to the bins of the site that it resolved to, for as long as the thread
 * keeps its tag. In a section. NULL for want of memory.
 */
struct oa_site_bins *oa_heap_route(struct oa_heap *heap, uint32_t id, uint32_t ledger_site);

/* Frees the bins of the sites that have no slab, and ends every route. With the heap paused. */
void oa_heap_free_empty_bins(struct oa_heap *heap);

/* Makes @slab, whose @stack is set, one of @bin's. */
void oa_heap_add_slab(struct oa_bin *bin, struct oa_slab *slab);

enum oa_tidy {
	OA_TIDY_UNUSED, /* spares the slabs that were allocated from since the last time */
	OA_TIDY_ALL,
};

/* Sends and receives mail, and retires empty slabs. In a section, or with the heap paused. */
void oa_heap_tidy(struct oa_heap *heap, enum oa_tidy which, struct cds_list_head *retired);

/* Gives back the empty slabs of the calling thread's @heap. */
void oa_heap_give_back(struct oa_heap *heap, enum oa_tidy which);

/* For a closing arena: moves the heap's slabs to @retired, and ends it. Under the lock. */
void oa_heap_close(struct oa_heap *heap, struct cds_list_head *retired);

#endif

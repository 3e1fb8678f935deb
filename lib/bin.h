/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A bin: the slabs of one heap, site and size class, and how slots move in and out of them. */
#ifndef OA_BIN_H
#define OA_BIN_H

#include "size_class.h"
#include "slab.h"

struct oa_entry;

struct oa_bin {
	_Atomic(struct oa_slab *) returned; /* slabs to which other threads have returned slots */
	struct oa_heap *heap; /* NULL in the arena's bin of frozen slabs */
	size_t bytes;
};

/* A heap's bins for one site. The stacks are apart, so that no other thread writes near them. */
struct oa_site_bins {
	struct oa_slab *stacks[OA_NR_CLASSES]; /* the slabs that have a slot on their free list */
	struct oa_site_bins *next;
	struct oa_entry *site; /* of which they have a use */
	bool has_frozen; /* set only during a sweep: some of their slabs are frozen */
	uint32_t ledger_site;
	uint32_t widen; /* OA_WIDEN or 0, for the classes of its new blocks */
	_Alignas(OA_CACHE_LINE) struct oa_bin bins[OA_NR_CLASSES];
};

/* Sets @site->widen to suit the slabs that it has now. */
void oa_choose_classes(struct oa_site_bins *site);

/* Takes a slot from the slab on top of @stack, for a block of @size bytes. Returns its offset. */
static inline uint64_t oa_bin_take(struct oa_slab **stack, struct oa_slab *slab, size_t size)
{
	unsigned int slot = slab->free;
	uint64_t offset = oa_slot_offset(slab, slot);
	struct oa_slab *below = slab->next;
	unsigned int next = oa_load_relaxed(&slab->states[slot]) & OA_SLOT_VALUE;

	oa_store_relaxed(&slab->states[slot], (uint16_t)(OA_SLOT_LIVE | size));
	slab->free = (uint16_t)next;
	slab->taken++;
	*stack = next == OA_NO_SLOT ? below : slab;
	return offset;
}

static inline void oa_bin_stack(struct oa_slab *slab)
{
	slab->next = *slab->stack;
	*slab->stack = slab;
}

/* Frees a slot, in the thread of the slab's heap. */
static inline void oa_bin_give(struct oa_slab *slab, unsigned int slot)
{
	unsigned int next = slab->free;
	struct oa_slab **link = slab->stack, *below;

	oa_store_relaxed(&slab->states[slot], (uint16_t)(OA_SLOT_FREE | next));
	slab->free = (uint16_t)slot;
	slab->given++;

	/*
	 * A slab that was full goes on its stack, and any other is "pushed" on its own link, to no
	 * effect. No predictor could guess which, and the asm keeps the compiler from branching.
	 */
	__asm__("" : "+r"(link));
	link = next == OA_NO_SLOT ? link : &slab->next;
	below = *link;
	*link = slab;
	slab->next = below;
}

/* Frees a slot from any thread, in a section of its arena. Then call oa_reclaim_returns(). */
void oa_bin_return(struct oa_slab *slab, unsigned int slot);

/* Frees the slots that were returned to a heap's bin. */
void oa_bin_drain(struct oa_bin *bin);

/* The same for one slab, taken off its bin's list. Stacks nothing, and returns how many. */
unsigned int oa_bin_drain_slab(struct oa_slab *slab);

#endif

// SPDX-License-Identifier: LGPL-2.1-or-later
#include "bin.h"

#include "heap.h"

void oa_bin_return(struct oa_slab *slab, unsigned int slot)
{
	uint16_t head = oa_load_relaxed(&slab->returned);
	struct oa_slab *top;
	struct oa_bin *bin;

	do
		oa_store_relaxed(&slab->states[slot], (uint16_t)(OA_SLOT_FREE | head));
	while (!atomic_compare_exchange_weak(&slab->returned, &head, (uint16_t)slot));
	if (head != OA_NO_SLOT)
		return;

	/* The slab cannot go away meanwhile: its slots are drained only through this list. */
	bin = slab->bin;
	top = oa_load_relaxed(&bin->returned);
	do
		slab->next_returned = top;
	while (!atomic_compare_exchange_weak(&bin->returned, &top, slab));
	if (bin->heap && !bin->heap->has_returns)
		bin->heap->has_returns = true;
}

unsigned int oa_bin_drain_slab(struct oa_slab *slab)
{
	unsigned int first = atomic_exchange(&slab->returned, OA_NO_SLOT);
	unsigned int last = first, count = 1, next;

	while ((next = oa_load_relaxed(&slab->states[last]) & OA_SLOT_VALUE) != OA_NO_SLOT) {
		last = next;
		count++;
	}
	oa_store_relaxed(&slab->states[last], (uint16_t)(OA_SLOT_FREE | slab->free));
	slab->free = (uint16_t)first;
	slab->given += (uint16_t)count;
	return count;
}

void oa_bin_drain(struct oa_bin *bin)
{
	struct oa_slab *slab, *next;

	if (!bin->returned)
		return;
	for (slab = atomic_exchange(&bin->returned, NULL); slab; slab = next) {
		/* Once it is drained, another thread may put it on the list anew. */
		next = slab->next_returned;
		if (slab->free == OA_NO_SLOT)
			oa_bin_stack(slab);
		bin->heap->credit -= (int64_t)oa_bin_drain_slab(slab) * slab->slot_size;
	}
}

// SPDX-License-Identifier: LGPL-2.1-or-later
#include "slab.h"

#include <stdlib.h>

#include "arena.h"

_Static_assert(OBJARENA_SLAB_ALIGN % OA_SLAB_UNIT == 0, "no two slabs share an entry of the table");

/* A release of a stale pointer may still be reading these. Linked by @next_returned. */
static _Atomic(struct oa_slab *) forgotten;

/*
 * Slabs are aligned alike, so their first slots would all compete for one set of the cache. Any of
 * these has its state in the line that the fast paths read anyway.
 */
#define NR_FIRST_SLOTS 4

static unsigned int first_slot(uint64_t offset, unsigned int nr_slots)
{
	uint32_t hash = (uint32_t)(offset / OA_SLAB_UNIT) * 2654435761u;

	return (hash >> 16) % NR_FIRST_SLOTS % nr_slots;
}

struct oa_slab *oa_slab_new(uint64_t offset, size_t length, unsigned int slot_size)
{
	unsigned int nr_slots = (unsigned int)length / slot_size;
	size_t size = offsetof(struct oa_slab, states) + (nr_slots + 1) * sizeof(uint16_t);
	struct oa_slab *slab = aligned_alloc(OA_CACHE_LINE, size + -size % OA_CACHE_LINE);
	unsigned int first = first_slot(offset, nr_slots);

	if (!slab)
		return NULL;
	*slab = (struct oa_slab){
		.length = (uint32_t)length,
		.offset = offset,
		.reciprocal = UINT32_MAX / slot_size + 1,
		.slot_size = (uint16_t)slot_size,
		.nr_slots = (uint16_t)nr_slots,
		.free = (uint16_t)first,
		.returned = OA_NO_SLOT,
	};
	for (unsigned int slot = 0; slot < nr_slots; slot++) {
		unsigned int next = slot + 1 < nr_slots ? slot + 1 : 0;

		atomic_init(&slab->states[slot],
			    OA_SLOT_FREE | (next == first ? OA_NO_SLOT : next));
	}
	atomic_init(&slab->states[nr_slots], OA_SLOT_FREE | OA_NO_SLOT);
	return slab;
}

static void set_in_table(struct objarena *arena, const struct oa_slab *slab, struct oa_slab *entry)
{
	for (uint64_t within = 0; within < slab->length; within += OA_SLAB_UNIT)
		oa_store_release(&arena->slabs[(slab->offset + within) / OA_SLAB_UNIT], entry);
}

void oa_slab_publish(struct objarena *arena, struct oa_slab *slab)
{
	set_in_table(arena, slab, slab);
	arena->nr_slabs++;
}

void oa_slab_retire(struct objarena *arena, struct oa_slab *slab, struct cds_list_head *retired)
{
	set_in_table(arena, slab, NULL);
	arena->nr_slabs--;
	cds_list_move(&slab->node, retired);
}

static void release_regions(struct objarena *arena, struct objarena_ioc_block *regions,
			    size_t count)
{
	/* Only a client that has ended can fail here, and that holds nothing. */
	if (count)
		oa_arena_blocks_call(arena, OBJARENA_IOC_RELEASE, regions, count);
}

size_t oa_slabs_give_back(struct objarena *arena, struct cds_list_head *retired)
{
	struct objarena_ioc_block regions[OBJARENA_BATCH_MAX];
	size_t count = 0, bytes = 0;
	struct oa_slab *slab;

	cds_list_for_each_entry(slab, retired, node) {
		if (count == OBJARENA_BATCH_MAX) {
			release_regions(arena, regions, count);
			count = 0;
		}
		regions[count++] = (struct objarena_ioc_block){
			.offset = slab->offset,
			.flags = OBJARENA_IOC_BLOCK_WRITABLE,
		};
		bytes += slab->length;
	}
	release_regions(arena, regions, count);
	oa_slabs_forget(retired);
	return bytes;
}

void oa_slabs_forget(struct cds_list_head *retired)
{
	struct oa_slab *slab, *next;

	cds_list_for_each_entry_safe(slab, next, retired, node) {
		slab->next_returned = oa_load_relaxed(&forgotten);
		while (!atomic_compare_exchange_weak(&forgotten, &slab->next_returned, slab))
			;
	}
	CDS_INIT_LIST_HEAD(retired);
}

void oa_slabs_free_forgotten(void)
{
	struct oa_slab *slab = atomic_exchange(&forgotten, NULL), *next;

	if (slab)
		oa_synchronize();
	for (; slab; slab = next) {
		next = slab->next_returned;
		free(slab);
	}
}

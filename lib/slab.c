// SPDX-License-Identifier: LGPL-2.1-or-later
#include "slab.h"

#include <stdlib.h>

#include "arena.h"

/* A release of a stale pointer may still be reading these. Linked by @next_returned. */
static _Atomic(struct oa_slab *) forgotten;

struct oa_slab *oa_slab_new(char *start, size_t length, unsigned int slot_size)
{
	unsigned int nr_slots = (unsigned int)length / slot_size;
	size_t size = offsetof(struct oa_slab, states) + nr_slots * sizeof(uint16_t);
	struct oa_slab *slab = aligned_alloc(OA_CACHE_LINE, size + -size % OA_CACHE_LINE);
	unsigned int first;

	if (!slab)
		return NULL;
	/* Slabs are aligned alike: their first slots would all compete for one set of the cache. */
	first = (unsigned int)((uintptr_t)start / OBJARENA_SLAB_ALIGN * 2654435761u >> 8) %
		nr_slots;
	*slab = (struct oa_slab){
		.length = (uint32_t)length,
		.start = start,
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
	return slab;
}

static _Atomic(struct oa_slab *) *table_entry(struct objarena *arena, const struct oa_slab *slab)
{
	return &arena->slabs[(slab->start - arena->writable) / OBJARENA_SLAB_ALIGN];
}

void oa_slab_publish(struct objarena *arena, struct oa_slab *slab)
{
	oa_store_release(table_entry(arena, slab), slab);
	arena->nr_slabs++;
}

void oa_slab_retire(struct objarena *arena, struct oa_slab *slab, struct cds_list_head *retired)
{
	oa_store_relaxed(table_entry(arena, slab), NULL);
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
			.offset = (uint64_t)(slab->start - arena->writable),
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

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A slab: a region cut into slots of one size, for one site.
 *
 * All that describes it is here in private memory. The shared pages may be spilled, are watched for
 * touches, and are not copied by fork, so the allocator never reads or writes them.
 */
#ifndef OA_SLAB_H
#define OA_SLAB_H

#include <stdint.h>
#include <urcu/list.h>

#include "size_class.h"
#include "sync.h"

struct objarena;
struct oa_bin;
struct oa_heap;
struct oa_site_bins;

/* A slot's state is a kind in two bits, and a value in the rest. */
#define OA_SLOT_VALUE 0x3fff
#define OA_SLOT_LIVE 0x0000 /* held, unknown to the ledger; the value is the block's size */
#define OA_SLOT_ENTERING 0x4000 /* the same, in a call that may enter it in the ledger */
#define OA_SLOT_FREE 0x8000 /* the value is the next slot in its list */
#define OA_SLOT_ENTERED 0xc000 /* the ledger counts its holds, and says when it comes back */
#define OA_SLOT_CAME_BACK 0xc001 /* came back before the call that entered it had returned */

#define OA_NO_SLOT OA_SLOT_VALUE

/*
 * Only the thread of @heap, or whoever has paused that, takes slots and puts them on @free. Any
 * thread may put one on @returned, or in the mail (see mail.h). Outside those steps:
 *
 *	taken - given  ==  nr_slots - (slots on @free)  (mod 2^16)
 *	it is on @stack  <=>  @heap && @free != OA_NO_SLOT
 *	it is on @bin->returned  <=>  @returned != OA_NO_SLOT
 *
 * A slab that another process may hold through fork is in no heap: see frozen.h.
 */
struct oa_slab {
	struct cds_list_head node; /* in a heap's or an arena's list, or in one to give back */
	struct oa_bin *bin;
	struct oa_slab *next_returned;
	struct oa_bin *home; /* where it goes when it thaws; NULL if it was inherited */
	struct oa_site_bins *site_bins; /* those that @home is among */
	uint32_t length;
	uint16_t nr_slots;
	uint16_t taken_when_seen; /* at the last search for unused slabs */

	/* What the fast paths use shares a cache line with the first states. */
	_Alignas(OA_CACHE_LINE) struct oa_heap *heap;
	struct oa_slab **stack;
	struct oa_slab *next;
	uint64_t offset;
	uint32_t reciprocal; /* 2^32 / slot_size, rounded up */
	uint16_t slot_size;
	uint16_t free;
	uint16_t taken;
	uint16_t given;
	_Atomic uint16_t returned;
	_Atomic uint16_t states[]; /* and one more, never live, for what is left at the end */
};

static inline unsigned int oa_slot_kind(unsigned int state)
{
	return state & ~(unsigned int)OA_SLOT_VALUE;
}

static inline bool oa_slab_is_empty(const struct oa_slab *slab)
{
	return slab->taken == slab->given;
}

/* The slot that contains the byte at @offset of the arena, which is in the slab. */
static inline unsigned int oa_slot_around(const struct oa_slab *slab, uint64_t offset)
{
	return (unsigned int)((offset - slab->offset) * slab->reciprocal >> 32);
}

/* Finds the slot that starts at @offset. The product's low half is small only if it divides. */
static inline bool oa_slot_at(const struct oa_slab *slab, uint64_t offset, unsigned int *slot)
{
	uint64_t product = (offset - slab->offset) * slab->reciprocal;

	*slot = (unsigned int)(product >> 32);
	return (uint32_t)product < slab->reciprocal;
}

static inline uint64_t oa_slot_offset(const struct oa_slab *slab, unsigned int slot)
{
	return slab->offset + (uint64_t)slot * slab->slot_size;
}

/* Describes a new slab, with every slot free. NULL for want of memory. */
struct oa_slab *oa_slab_new(uint64_t offset, size_t length, unsigned int slot_size);

/* Makes the slab known to releases. In a read section. */
void oa_slab_publish(struct objarena *arena, struct oa_slab *slab);

/* Undoes that, and moves the slab to the list @retired. */
void oa_slab_retire(struct objarena *arena, struct oa_slab *slab, struct cds_list_head *retired);

/* Releases the regions of @retired, empties it, and returns their bytes. Not in a read section. */
size_t oa_slabs_give_back(struct objarena *arena, struct cds_list_head *retired);

/* Empties @retired, whose regions the client no longer holds. */
void oa_slabs_forget(struct cds_list_head *retired);

/* Frees the descriptions of the slabs that are gone, after a grace period. Under the lock. */
void oa_slabs_free_forgotten(void);

#endif

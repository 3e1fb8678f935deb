// SPDX-License-Identifier: LGPL-2.1-or-later
#include "slot.h"

#include <errno.h>
#include <time.h>

#include "reclaim.h"

/* The state of the slot that starts at @offset, if the client holds its slab. In a section. */
static _Atomic uint16_t *find_state(struct objarena *arena, uint64_t offset, struct oa_slab **slab)
{
	unsigned int slot;

	*slab = oa_arena_slab(arena, offset);
	return *slab && oa_slot_at(*slab, offset, &slot) ? &(*slab)->states[slot] : NULL;
}

static void free_entered(struct objarena *arena, struct oa_slab *slab, _Atomic uint16_t *state)
{
	oa_bin_return(slab, (unsigned int)(state - slab->states));
	arena->nr_entered--;
}

static int mark_entering(_Atomic uint16_t *state, struct objarena_ioc_block *block)
{
	uint16_t seen = oa_load_acquire(state);

	while (oa_slot_kind(seen) == OA_SLOT_LIVE) {
		if (atomic_compare_exchange_weak(state, &seen, OA_SLOT_ENTERING | seen)) {
			block->flags |= OBJARENA_IOC_BLOCK_ENTER;
			block->length = seen;
			return 1;
		}
	}
	return oa_slot_kind(seen) == OA_SLOT_ENTERING ? -EBUSY : 0;
}

int oa_slot_try_entry(struct objarena *arena, struct objarena_ioc_block *block)
{
	const uint32_t needed = OBJARENA_IOC_BLOCK_SMALL | OBJARENA_IOC_BLOCK_WRITABLE;
	_Atomic uint16_t *state;
	struct oa_slab *slab;
	int result;

	/* A hold that the ledger does not know is an allocation's, which is always writable. */
	if ((block->flags & needed) != needed || block->hold)
		return 0;
	oa_arena_enter(arena);
	state = find_state(arena, block->offset, &slab);
	result = state ? mark_entering(state, block) : 0;
	if (result == 1)
		arena->nr_entered++;
	oa_read_unlock();
	return result;
}

bool oa_slot_begin_entry(struct objarena *arena, struct objarena_ioc_block *block)
{
	static const struct timespec moment = { .tv_nsec = 20 * 1000 };
	int result;

	while ((result = oa_slot_try_entry(arena, block)) == -EBUSY)
		nanosleep(&moment, NULL);
	return result;
}

void oa_slot_end_entry(struct objarena *arena, uint64_t offset, bool entered)
{
	_Atomic uint16_t *state;
	struct oa_slab *slab;

	oa_arena_enter(arena);
	state = find_state(arena, offset, &slab);
	if (!state) {
		arena->nr_entered--; /* dropped meanwhile, with the inherited holds */
	} else if (!entered) {
		*state &= OA_SLOT_VALUE;
		arena->nr_entered--;
	} else if (!slab->home || atomic_exchange(state, OA_SLOT_ENTERED) == OA_SLOT_CAME_BACK) {
		/* An inherited slot comes back only to the owner, and its new hold needs no slab. */
		free_entered(arena, slab, state);
	}
	oa_read_unlock();
	oa_reclaim_returns(arena);
}

static void take_back(struct objarena *arena, uint64_t offset)
{
	struct oa_slab *slab;
	_Atomic uint16_t *state = find_state(arena, offset, &slab);
	uint16_t seen = state ? *state : OA_SLOT_FREE;

	if (oa_slot_kind(seen) == OA_SLOT_ENTERING &&
	    atomic_compare_exchange_strong(state, &seen, OA_SLOT_CAME_BACK))
		return;
	if (seen == OA_SLOT_ENTERED)
		free_entered(arena, slab, state);
}

void oa_slot_came_back(struct objarena *arena, uint64_t offset)
{
	oa_arena_enter(arena);
	take_back(arena, offset);
	oa_read_unlock();
}

bool oa_slots_collect(struct objarena *arena)
{
	struct objarena_ioc_block blocks[OBJARENA_BATCH_MAX];
	/* Other threads may keep sending, so stop at what could have come back by now. */
	size_t outstanding = arena->nr_entered, collected = 0;
	int count = OBJARENA_BATCH_MAX;

	while (collected < outstanding && count == OBJARENA_BATCH_MAX) {
		count = oa_arena_blocks_call(arena, OBJARENA_IOC_COLLECT, blocks,
					     OBJARENA_BATCH_MAX);
		if (count <= 0)
			break;
		oa_arena_enter(arena);
		for (int i = 0; i < count; i++)
			take_back(arena, blocks[i].offset);
		oa_read_unlock();
		collected += (size_t)count;
	}
	return collected;
}

// SPDX-License-Identifier: LGPL-2.1-or-later
#include "block.h"

#include "error.h"
#include "site.h"
#include "slot.h"

/* Finds a block that only the library knows of. @frozen says whether a fork may hold it too. */
static bool find_live_slot(struct objarena *arena, uint64_t offset, struct objarena_block *block,
			   bool *frozen)
{
	struct oa_slab *slab;
	bool found = false;

	oa_arena_enter(arena);
	slab = oa_arena_slab(arena, offset);
	if (slab) {
		unsigned int slot = oa_slot_around(slab, offset);
		unsigned int state = oa_load_acquire(&slab->states[slot]);

		found = oa_slot_kind(state) <= OA_SLOT_ENTERING;
		*frozen = !slab->heap;
		*block = (struct objarena_block){
			.data = arena->writable + oa_slot_offset(slab, slot),
			.size = state & OA_SLOT_VALUE,
			.flags = OBJARENA_BLOCK_WRITABLE,
		};
	}
	oa_read_unlock();
	return found;
}

int oa_block_look_up(struct objarena *arena, uint64_t offset, struct objarena_ioc_block *held)
{
	struct objarena_ioc_lookup call = { .size = sizeof(call), .offset = offset };
	int err = oa_device_call(arena->fd, OBJARENA_IOC_LOOKUP, &call);

	*held = call.block;
	return err < 0 ? err : 0;
}

int oa_block_find(struct objarena *arena, const void *address, struct objarena_block *block)
{
	struct objarena_ioc_block name, held;
	int err = oa_block_name(arena, address, 0, &name);
	bool frozen, sole;
	size_t within;

	if (err)
		return err;
	if ((name.flags & OBJARENA_IOC_BLOCK_WRITABLE) &&
	    find_live_slot(arena, name.offset, block, &frozen)) {
		sole = !frozen || (!oa_block_look_up(arena, name.offset, &held) &&
				   (held.flags & OBJARENA_IOC_BLOCK_SOLE));
	} else {
		err = oa_block_look_up(arena, name.offset, &held);
		if (err)
			return err;
		/* A hold on a whole slab is the library's, and none of the caller's. */
		if ((held.flags ^ name.flags) & OBJARENA_IOC_BLOCK_SMALL)
			return -ENOENT;
		sole = held.flags & OBJARENA_IOC_BLOCK_SOLE;
		/* The caller may hold it both ways. Answer in the mapping that it asked about. */
		held.flags = name.flags;
		*block = oa_block_from_ledger(arena, &held);
	}
	if (sole)
		block->flags |= OBJARENA_BLOCK_SOLE;
	within = (uintptr_t)address - (uintptr_t)block->data;
	return within && within >= block->size ? -ENOENT : 0;
}

int oa_block_find_start(struct objarena *arena, const void *data, struct objarena_block *block)
{
	int err = oa_block_find(arena, data, block);

	return !err && block->data != data ? -ENOENT : err;
}

int oa_blocks_check(const struct objarena_block *blocks, size_t count, const char *action)
{
	const uint32_t known = OBJARENA_BLOCK_WRITABLE | OBJARENA_BLOCK_SOLE | OBJARENA_BLOCK_KEEP |
			       OBJARENA_BLOCK_STANDING;

	for (size_t i = 0; i < count; i++)
		if (blocks[i].reserved || (blocks[i].flags & ~known))
			return oa_fail_because(blocks[i].reserved ? -E2BIG : -EOPNOTSUPP,
					       "cannot %s %p", action, blocks[i].data);
	return 0;
}

int oa_block_fail(struct objarena *arena, int err, const char *action, const void *data)
{
	struct objarena_block around;

	if (err == -EFAULT)
		return oa_fail(
			err,
			"cannot %s %p: it is not in arena '%s' (pass a pointer that this arena gave you)",
			action, data, arena->name);
	if (err != -ENOENT && err != -ESTALE)
		return oa_fail_because(err, "cannot %s %p", action, data);
	if (!oa_block_find(arena, data, &around) && around.data != data)
		return oa_fail(-ENOENT,
			       "cannot %s %p: it is %td bytes into a block (pass its start, %p)",
			       action, data, (const char *)data - (char *)around.data, around.data);
	return oa_fail(
		-ENOENT,
		"cannot %s %p: this process has no such hold in arena '%s' (was it released or sent already?)",
		action, data, arena->name);
}

int objarena_lookup(struct objarena *arena, const void *address, struct objarena_block *block)
{
	int err;

	if (!arena)
		return oa_fail_no_handle("look up a block");
	err = oa_block_find(arena, address, block);
	return err ? oa_block_fail(arena, err, "look up", address) : 0;
}

ssize_t objarena_size(struct objarena *arena, const void *data)
{
	struct objarena_block block;
	int err;

	if (!arena)
		return oa_fail_no_handle("look up a block");
	err = oa_block_find_start(arena, data, &block);
	return err ? oa_block_fail(arena, err, "look up", data) : (ssize_t)block.size;
}

bool objarena_writable(const struct objarena *arena, const void *address)
{
	return arena && (uintptr_t)address - (uintptr_t)arena->writable < arena->span;
}

int oa_block_call(struct objarena *arena, unsigned int command, void *argument,
		  struct objarena_ioc_block *block)
{
	uint64_t offset = block->offset;
	bool entering = oa_slot_begin_entry(arena, block);
	int err = oa_device_call(arena->fd, command, argument);

	if (entering)
		oa_slot_end_entry(arena, offset, err >= 0);
	oa_arena_wait_for_fork(arena);
	return err < 0 ? err : 0;
}

int objarena_hold_at(struct objarena *arena, const void *data, struct objarena_block *block,
		     struct objarena_site *site)
{
	struct objarena_ioc_hold call = { .size = sizeof(call) };
	int err = arena ? oa_site_record(arena, site) : oa_fail_no_handle("hold a block");

	if (err < 0)
		return err;
	call.site = (uint32_t)err;
	err = oa_block_name(arena, data, 0, &call.block);
	if (!err)
		err = oa_block_call(arena, OBJARENA_IOC_HOLD, &call, &call.block);
	if (err)
		return oa_block_fail(arena, err, "hold", data);
	if (block)
		*block = oa_block_from_ledger(arena, &call.block);
	return 0;
}

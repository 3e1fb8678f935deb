/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Slots that cross a process boundary.
 *
 *	LIVE -> ENTERING -> ENTERED -> FREE
 *	           |  '---> CAME_BACK -> FREE	its last holder was quicker than the call's return
 *	           '------> LIVE		the call failed
 */
#ifndef OA_SLOT_H
#define OA_SLOT_H

#include "arena.h"

/*
 * If @block is a live slot, marks it entering, adds ENTER and its length, and returns 1: the caller
 * must then call oa_slot_end_entry(). Returns -EBUSY while another call is entering it, and else 0.
 */
int oa_slot_try_entry(struct objarena *arena, struct objarena_ioc_block *block);

/* The same, but waits for that other call. */
bool oa_slot_begin_entry(struct objarena *arena, struct objarena_ioc_block *block);

void oa_slot_end_entry(struct objarena *arena, uint64_t offset, bool entered);

/* Frees an entered slot whose last hold is gone. Then call oa_reclaim_returns(). */
void oa_slot_came_back(struct objarena *arena, uint64_t offset);

/* Does that for each slot that came back through another client. Returns whether any did. */
bool oa_slots_collect(struct objarena *arena);

#endif

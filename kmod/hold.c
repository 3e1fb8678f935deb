// SPDX-License-Identifier: GPL-2.0
/* Holds: made, handed from holder to holder, and dropped. A region lives while it has one. */

#include "hold.h"
#include "arena.h"
#include "client.h"
#include "pin.h"
#include "queue.h"
#include "region.h"

#define DROP_BATCH 256

static struct kmem_cache *hold_cache;

static struct oa_hold *stake_hold(struct oa_stake *stake)
{
	return container_of(stake, struct oa_hold, stake);
}

struct oa_hold *oa_block_hold_of(struct oa_block *block, const struct oa_holder *holder)
{
	struct oa_hold *hold;

	oa_for_each_hold(hold, &block->client_holds)
		if (oa_hold_holder(hold) == holder)
			return hold;
	return NULL;
}

static void link_hold(struct oa_hold *hold, struct oa_holding *holding)
{
	struct oa_arena *arena = holding->holder->arena;
	struct oa_block *block = hold->block;
	struct oa_region *region = block->region;

	hold->id = ++arena->last_hold_id;
	oa_stake_join(&hold->stake, holding, block->length);
	if (!oa_kind_is_clients(holding->kind)) {
		list_add_tail(&hold->block_link, &block->transit_holds);
		region->queue_holds += holding->kind == OBJARENA_HOLD_QUEUE;
		return;
	}
	list_add_tail(&hold->block_link, &block->client_holds);
	region->client_holds++;
	/* Whoever takes a hold is about to use the block. A fork says nothing of the kind. */
	if (holding->kind == OBJARENA_HOLD_CLIENT)
		oa_idle_touch(arena, region);
}

/* Looks from @hold onwards, where the next one is when a client drops its holds in order. */
static bool has_sibling(struct oa_hold *hold)
{
	struct oa_hold *other;

	oa_for_each_hold(other, &hold->block_link)
		if (!list_entry_is_head(other, &hold->block->client_holds, block_link) &&
		    oa_hold_holder(other) == oa_hold_holder(hold))
			return true;
	return false;
}

/* Whether the region is no orphan while it has this hold. */
static bool keeps_in_reach(struct oa_hold *hold)
{
	if (oa_hold_kind(hold) == OBJARENA_HOLD_QUEUE)
		return !list_empty(&oa_to_queue(oa_hold_holder(hold))->members);
	return oa_hold_kind(hold) != OBJARENA_HOLD_TICKET;
}

/* Returns LAST if it was a client's last hold on the block. */
static u32 unlink_hold(struct oa_hold *hold)
{
	struct oa_holder *holder = oa_hold_holder(hold);
	struct oa_block *block = hold->block;
	struct oa_region *region = block->region;
	u32 flags = 0;

	region->queue_holds -= oa_hold_kind(hold) == OBJARENA_HOLD_QUEUE;
	if (keeps_in_reach(hold))
		region->unheld_since = oa_now();
	if (oa_kind_is_clients(oa_hold_kind(hold))) {
		region->client_holds--;
		if (!has_sibling(hold))
			flags = OBJARENA_IOC_BLOCK_LAST;
	}
	list_del(&hold->block_link);
	if (flags) {
		if (!RB_EMPTY_ROOT(&region->pins.rb_root))
			oa_pins_drop(block, holder);
		if (!oa_block_is_slot(block) && holder == &region->line->owner->holder)
			oa_slots_disown(region);
	}
	oa_stake_leave(&hold->stake, block->length);
	return flags;
}

struct oa_hold *oa_hold_new(struct oa_block *block, struct oa_holder *holder, struct oa_site *site,
			    enum objarena_hold_kind kind, bool writable)
{
	bool in_slot = oa_block_is_slot(block) && !block->nr_holds;
	struct oa_account *account = &holder->arena->account;
	int err = oa_account_take(account, OA_HOLDS, 1);
	struct oa_hold *hold = NULL;
	struct oa_holding *holding;

	if (err)
		return ERR_PTR(err);
	holding = oa_holding_for(holder, block->region->line->site, site, kind);
	if (holding)
		hold = in_slot ? oa_slot_first_hold(block) : kmem_cache_alloc(hold_cache, OA_GFP);
	if (!hold) {
		oa_account_give(account, OA_HOLDS, 1);
		return ERR_PTR(-ENOMEM);
	}
	hold->in_slot = in_slot;
	hold->block = block;
	hold->writable = writable;
	hold->continued = false;
	hold->leaving = false;
	link_hold(hold, holding);
	block->nr_holds++;
	return hold;
}

/* From a client to a ticket or queue, or back. @flags, if given, gets what the giver must know. */
int oa_hold_move(struct oa_hold *hold, struct oa_holder *holder, struct oa_site *site,
		 enum objarena_hold_kind kind, u32 *flags)
{
	struct oa_holding *holding = oa_holding_for(holder, hold->stake.holding->origin, site,
						    kind);
	u32 last;

	if (!holding)
		return -ENOMEM;
	last = unlink_hold(hold);
	link_hold(hold, holding);
	if (flags)
		*flags = oa_hold_flags(hold) | last;
	return 0;
}

static u32 drop(struct oa_hold *hold, struct oa_client *releaser)
{
	struct oa_arena *arena = oa_hold_holder(hold)->arena;
	struct oa_block *block = hold->block;
	u32 flags = oa_hold_flags(hold);

	flags |= unlink_hold(hold);
	if (!hold->in_slot)
		kmem_cache_free(hold_cache, hold);
	oa_account_give(&arena->account, OA_HOLDS, 1);
	if (!--block->nr_holds && oa_block_unheld(arena, block, releaser))
		flags |= OBJARENA_IOC_BLOCK_RETURNED;
	return flags;
}

/* A client's own RELEASE. Returns the flags to write back. */
u32 oa_hold_release(struct oa_hold *hold)
{
	return drop(hold, oa_to_client(oa_hold_holder(hold)));
}

/* Nobody reads a result, so a slot that comes back waits for COLLECT. */
void oa_hold_drop(struct oa_hold *hold)
{
	drop(hold, NULL);
}

/* For a client's own kinds. Drops the lock now and then. -EINTR if killed. */
int oa_holds_drop_all(struct oa_holder *holder, enum objarena_hold_kind kind)
{
	struct oa_holding *holding;
	unsigned long left;

	while ((holding = oa_holding_first(holder, kind))) {
		/* The last one may free the holding. */
		for (left = min_t(unsigned long, holding->count, DROP_BATCH); left; left--)
			oa_hold_drop(stake_hold(oa_holding_oldest(holding)));
		if (oa_arena_yield_killable(holder->arena))
			return -EINTR;
	}
	return 0;
}

/* Holdings are not in order of age, but a client's holds on a block must be. */
static void sort_by_age(struct oa_hold *copy)
{
	struct oa_hold *older = copy;

	list_for_each_entry_continue_reverse(older, &copy->block->client_holds, block_link)
		if (oa_hold_holder(older) != oa_hold_holder(copy) || older->id < copy->id)
			break;
	list_move(&copy->block_link, &older->block_link);
}

static int inherit_holding(struct oa_holder *child, struct oa_holding *holding)
{
	struct oa_hold *hold, *copy;

	list_for_each_entry(hold, &holding->stakes, stake.link) {
		copy = oa_hold_new(hold->block, child, holding->site, OBJARENA_HOLD_INHERITED,
				   hold->writable);
		if (IS_ERR(copy))
			return PTR_ERR(copy);
		copy->id = hold->id;
		sort_by_age(copy);
		if (oa_block_is_slot(hold->block))
			oa_slot_inherited(hold->block);
		cond_resched();
	}
	return 0;
}

int oa_holds_inherit(struct oa_holder *child, struct oa_holder *parent)
{
	struct oa_holding *holding;
	int err = 0;

	oa_for_each_holding(parent, holding)
		if (!err && oa_kind_is_clients(holding->kind))
			err = inherit_holding(child, holding);
	return err;
}

u32 oa_hold_flags(const struct oa_hold *hold)
{
	return (hold->writable ? OBJARENA_IOC_BLOCK_WRITABLE : 0) |
	       (oa_block_is_slot(hold->block) ? OBJARENA_IOC_BLOCK_SMALL : 0);
}

void oa_hold_describe(const struct oa_hold *hold, struct objarena_ioc_block *block)
{
	*block = (struct objarena_ioc_block){
		.offset = oa_block_offset(hold->block),
		.length = hold->block->length,
		.hold = hold->id,
		.flags = oa_hold_flags(hold),
	};
}

int __init oa_hold_init_cache(void)
{
	hold_cache = KMEM_CACHE(oa_hold, SLAB_ACCOUNT);
	return hold_cache ? 0 : -ENOMEM;
}

void oa_hold_exit_cache(void)
{
	kmem_cache_destroy(hold_cache);
}

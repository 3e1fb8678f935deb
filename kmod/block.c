// SPDX-License-Identifier: GPL-2.0
/* Blocks, and the way of a slab's slots into the ledger and back to their owner. */

#include "arena.h"
#include "cgroup.h"
#include "client.h"
#include "hold.h"
#include "region.h"

/* One without holds has come back, and waits for its owner to collect it. */
struct oa_slot {
	struct oa_block block;
	struct oa_hold first_hold; /* most never have a second, so this saves an allocation */
	struct rb_node node;
	struct list_head returned_link;
	bool lent; /* the slab's owner entered it */
	bool has_guest; /* another client did */
	bool forked; /* a process may hold it through the slab, unknown to the ledger */
};

static struct kmem_cache *slot_cache;

#define to_slot(rb) rb_entry_safe(rb, struct oa_slot, node)
#define block_slot(b) container_of(b, struct oa_slot, block)

void oa_block_init(struct oa_block *block, struct oa_region *region, u32 offset, u64 length)
{
	block->region = region;
	block->length = length;
	block->offset = offset;
	block->nr_holds = 0;
	INIT_LIST_HEAD(&block->client_holds);
	INIT_LIST_HEAD(&block->transit_holds);
}

struct oa_block *oa_block_next(struct oa_block *block)
{
	struct oa_slot *slot = to_slot(oa_block_is_slot(block) ? rb_next(&block_slot(block)->node) :
								 rb_first(&block->region->slots));

	return slot ? &slot->block : NULL;
}

static struct oa_account *account_of(const struct oa_region *region)
{
	return &region->cgroup->arena->account;
}

static void free_slot(struct oa_slot *slot)
{
	oa_account_give(account_of(slot->block.region), OA_RECORD_BYTES, sizeof(*slot));
	list_del(&slot->returned_link);
	rb_erase(&slot->node, &slot->block.region->slots);
	kmem_cache_free(slot_cache, slot);
}

/* For a block that has lost its last hold. Returns whether it is @releaser's own slot again. */
bool oa_block_unheld(struct oa_arena *arena, struct oa_block *block, struct oa_client *releaser)
{
	struct oa_region *region = block->region;
	struct oa_client *owner = region->line->owner;
	bool comes_back = false;

	if (oa_block_is_slot(block)) {
		struct oa_slot *slot = block_slot(block);

		comes_back = slot->lent && region->owner_holds;
		if (comes_back && releaser != owner) {
			list_add_tail(&slot->returned_link, &owner->returned);
			return false;
		}
		free_slot(slot);
	}
	if (!region->whole.nr_holds && RB_EMPTY_ROOT(&region->slots))
		oa_region_retire(arena, region);
	return comes_back;
}

/* The slot that starts at @offset, or else the nearest below. */
struct oa_block *oa_slot_below(struct oa_region *region, u32 offset)
{
	struct rb_node *node = region->slots.rb_node;
	struct oa_block *below = NULL;

	while (node) {
		if (to_slot(node)->block.offset <= offset) {
			below = &to_slot(node)->block;
			node = node->rb_right;
		} else {
			node = node->rb_left;
		}
	}
	return below;
}

static bool slot_less(struct rb_node *a, const struct rb_node *b)
{
	return rb_entry(a, struct oa_slot, node)->block.offset <
	       rb_entry(b, struct oa_slot, node)->block.offset;
}

/* The caller gives the result a hold, or else passes one without any to oa_block_unheld(). */
struct oa_block *oa_slot_enter(struct oa_region *region, u32 offset, u64 length)
{
	struct oa_block *block = oa_slot_below(region, offset);
	struct oa_slot *slot;

	if (block && block->offset == offset) {
		if (block->length != length)
			return ERR_PTR(-EEXIST);
		list_del_init(&block_slot(block)->returned_link);
		return block;
	}

	slot = kmem_cache_zalloc(slot_cache, OA_GFP);
	if (!slot)
		return ERR_PTR(-ENOMEM);
	oa_account_add(account_of(region), OA_RECORD_BYTES, sizeof(*slot));
	oa_block_init(&slot->block, region, offset, length);
	INIT_LIST_HEAD(&slot->returned_link);
	rb_add(&slot->node, &region->slots, slot_less);
	return &slot->block;
}

struct oa_hold *oa_slot_first_hold(struct oa_block *block)
{
	return &block_slot(block)->first_hold;
}

/* Records who entered the slot, once the call that did so has succeeded. */
void oa_slot_credit(struct oa_block *block, struct oa_client *client)
{
	if (client == block->region->line->owner)
		block_slot(block)->lent = true;
	else
		block_slot(block)->has_guest = true;
	block_slot(block)->forked |= block->region->whole.nr_holds > 1;
}

bool oa_block_has_one_hold(struct oa_block *block)
{
	return block->nr_holds == 1 && !(oa_block_is_slot(block) && block_slot(block)->forked);
}

/* A fork may copy the hold of a call that has yet to succeed, and so to say who entered the slot. */
void oa_slot_inherited(struct oa_block *block)
{
	block_slot(block)->has_guest |= !block_slot(block)->lent;
}

/* The owner has released the slab, so nothing comes back any more. */
void oa_slots_disown(struct oa_region *region)
{
	struct rb_node *node, *next;

	region->owner_holds = false;
	for (node = rb_first(&region->slots); node; node = next) {
		next = rb_next(node);
		if (!to_slot(node)->block.nr_holds)
			free_slot(to_slot(node));
	}
}

bool oa_slots_have_guests(struct oa_region *region)
{
	struct rb_node *node;

	for (node = rb_first(&region->slots); node; node = rb_next(node))
		if (to_slot(node)->has_guest && to_slot(node)->block.nr_holds)
			return true;
	return false;
}

unsigned int oa_slots_collect(struct oa_client *client, struct objarena_ioc_block *blocks,
			      unsigned int count)
{
	unsigned int i;

	for (i = 0; i < count && !list_empty(&client->returned); i++) {
		struct oa_slot *slot = list_first_entry(&client->returned, struct oa_slot,
							returned_link);

		blocks[i] = (struct objarena_ioc_block){
			.offset = oa_block_offset(&slot->block),
			.length = slot->block.length,
			.flags = OBJARENA_IOC_BLOCK_SMALL | OBJARENA_IOC_BLOCK_RETURNED,
		};
		free_slot(slot);
	}
	return i;
}

int __init oa_block_init_cache(void)
{
	slot_cache = KMEM_CACHE(oa_slot, SLAB_ACCOUNT);
	return slot_cache ? 0 : -ENOMEM;
}

void oa_block_exit_cache(void)
{
	kmem_cache_destroy(slot_cache);
}

// SPDX-License-Identifier: GPL-2.0
#include "ledger.h"

#include <assert.h>
#include <errno.h>
#include <unistd.h>

#define SMALL OBJARENA_IOC_BLOCK_SMALL
#define WRITABLE OBJARENA_IOC_BLOCK_WRITABLE

struct ledger *ledger;

static uint64_t units_of(uint64_t length)
{
	return (length + UNIT - 1) / UNIT;
}

static struct region *region_around(uint64_t offset)
{
	return offset < SPAN ? ledger->regions[offset / UNIT].around : NULL;
}

static uint64_t offset_of(const struct region *region)
{
	return (uint64_t)(region - ledger->regions) * UNIT;
}

static bool is_same_block(const struct objarena_ioc_block *a, const struct objarena_ioc_block *b)
{
	return a->offset == b->offset && !((a->flags ^ b->flags) & SMALL);
}

static struct hold *add_hold(struct client *client, const struct hold *like)
{
	struct hold *hold = LIST_FIRST(&ledger->spare_holds);

	assert(hold || ledger->nr_holds < MAX_HOLDS);
	if (hold)
		LIST_REMOVE(hold, in_client);
	else
		hold = &ledger->holds[ledger->nr_holds++];
	*hold = (struct hold){
		.client = client,
		.block = like->block,
		.entered_by_owner = like->entered_by_owner,
	};
	hold->block.hold = ++ledger->last_id;
	hold->block.flags &= SMALL | WRITABLE;
	LIST_INSERT_HEAD(&region_around(hold->block.offset)->holds, hold, in_region);
	if (client)
		LIST_INSERT_HEAD(&client->holds, hold, in_client);
	return hold;
}

static unsigned int count_holds(const struct objarena_ioc_block *block, const struct client *except)
{
	unsigned int count = 0;
	struct hold *hold;

	LIST_FOREACH(hold, &region_around(block->offset)->holds, in_region)
	count += is_same_block(&hold->block, block) && (!except || hold->client != except);
	return count;
}

/* Of several, the oldest that is as writable as @block, or else the oldest. */
static struct hold *find_hold(const struct client *client, const struct objarena_ioc_block *block)
{
	struct region *region = region_around(block->offset);
	struct hold *hold, *best = NULL;
	uint64_t best_rank = UINT64_MAX;

	if (!region)
		return NULL;
	LIST_FOREACH(hold, &region->holds, in_region)
	{
		uint64_t unlike = (hold->block.flags ^ block->flags) & WRITABLE;
		uint64_t rank = unlike << 63 | hold->block.hold;

		if (hold->client == client && is_same_block(&hold->block, block) &&
		    (!block->hold || block->hold == hold->block.hold) && rank < best_rank) {
			best = hold;
			best_rank = rank;
		}
	}
	return best;
}

static struct hold *find_slab_hold(const struct client *client, const struct region *region)
{
	return find_hold(client, &(struct objarena_ioc_block){ .offset = offset_of(region) });
}

static void forget_returned_slots(const struct region *region)
{
	for (struct hold *next = LIST_FIRST(&region->owner->returned), *slot; (slot = next);) {
		next = LIST_NEXT(slot, in_client);
		if (region_around(slot->block.offset) == region) {
			LIST_REMOVE(slot, in_client);
			LIST_INSERT_HEAD(&ledger->spare_holds, slot, in_client);
		}
	}
}

static void free_region(struct region *region)
{
	struct region **lowest = &ledger->lowest_free[offset_of(region) < SLAB_SPAN];

	for (uint64_t i = 0; i < units_of(region->length); i++)
		region[i].around = NULL;
	ledger->resident -= region->length;
	region->length = 0;
	if (region < *lowest)
		*lowest = region;
}

/* Returns RETURNED if the slot is the caller's again. With no @caller, it waits for COLLECT. */
static uint32_t drop_hold(struct hold *hold, const struct client *caller)
{
	struct region *region = region_around(hold->block.offset);
	bool comes_back;

	LIST_REMOVE(hold, in_region);
	if (hold->client)
		LIST_REMOVE(hold, in_client);
	hold->block.hold = 0;
	comes_back = hold->entered_by_owner && !count_holds(&hold->block, NULL) &&
		     find_slab_hold(region->owner, region);
	LIST_INSERT_HEAD(comes_back && caller != region->owner ? &region->owner->returned :
								 &ledger->spare_holds,
			 hold, in_client);
	if (hold->client == region->owner && !(hold->block.flags & SMALL))
		forget_returned_slots(region);
	if (LIST_EMPTY(&region->holds))
		free_region(region);
	return comes_back && caller == region->owner ? OBJARENA_IOC_BLOCK_RETURNED : 0;
}

static struct region *find_room(bool for_slab, uint64_t units, uint64_t alignment)
{
	struct region *end = &ledger->regions[(for_slab ? SLAB_SPAN : SPAN) / UNIT];
	struct region **lowest = &ledger->lowest_free[for_slab];
	uint64_t run = 0;

	while (*lowest < end && (*lowest)->around)
		++*lowest;
	for (struct region *unit = *lowest; unit < end; unit++) {
		run = !unit->around && (run || offset_of(unit) % alignment == 0) ? run + 1 : 0;
		if (run == units)
			return unit + 1 - units;
	}
	return NULL;
}

static int allocate(struct client *client, struct objarena_ioc_alloc *call)
{
	uint64_t page = (uint64_t)getpagesize();
	uint64_t length = ((call->length ?: 1) + page - 1) / page * page;
	struct region *region = NULL;
	bool zeroed = true;

	if (!call->site || call->site > ledger->nr_sites ||
	    ledger->forgotten_by[call->site] == client)
		return -ESTALE;
	if (call->length <= SPAN && ledger->resident + length <= ledger->budget)
		region = find_room(call->flags & OBJARENA_IOC_ALLOC_SLAB, units_of(length),
				   call->alignment ?: 1);
	if (!region) {
		call->refusal = (struct objarena_ioc_refusal){
			.limit = OBJARENA_LIMIT_BUDGET,
			.allowed = ledger->budget,
			.used = ledger->resident,
		};
		return -ENOMEM;
	}

	for (uint64_t i = 0; i < units_of(length); i++) {
		zeroed &= !region[i].was_used;
		region[i].was_used = true;
		region[i].around = region;
	}
	region->length = length;
	region->site = call->site;
	region->owner = client;
	ledger->resident += length;
	if (ledger->peak < ledger->resident)
		ledger->peak = ledger->resident;

	call->block = (struct objarena_ioc_block){ .offset = offset_of(region),
						   .length = call->length,
						   .flags = WRITABLE };
	call->block = add_hold(client, &(struct hold){ .block = call->block })->block;
	call->block.flags |= zeroed ? OBJARENA_IOC_BLOCK_ZEROED : 0;
	return 0;
}

static int release(struct client *client, struct objarena_ioc_blocks *call)
{
	struct objarena_ioc_block *blocks = (void *)(uintptr_t)call->blocks;
	struct hold *hold;
	int count = 0;

	for (; count < (int)call->count && (hold = find_hold(client, &blocks[count])); count++)
		blocks[count].flags |= drop_hold(hold, client);
	return count ?: -ENOENT;
}

static int collect(struct client *client, struct objarena_ioc_blocks *call)
{
	struct objarena_ioc_block *blocks = (void *)(uintptr_t)call->blocks;
	struct hold *slot;
	int count = 0;

	while (count < (int)call->count && (slot = LIST_FIRST(&client->returned))) {
		blocks[count++] = slot->block;
		LIST_REMOVE(slot, in_client);
		LIST_INSERT_HEAD(&ledger->spare_holds, slot, in_client);
	}
	return count;
}

static struct hold *find_or_enter(struct client *client, const struct objarena_ioc_block *block)
{
	struct region *region = region_around(block->offset);
	struct hold slot = { .block = *block };
	struct hold *other;

	if (!(block->flags & OBJARENA_IOC_BLOCK_ENTER))
		return find_hold(client, block);
	if (!region || !find_slab_hold(client, region))
		return NULL;
	/* A fork may have entered the same slot. */
	slot.entered_by_owner = client == region->owner;
	LIST_FOREACH(other, &region->holds, in_region)
	{
		if (is_same_block(&other->block, block))
			slot.entered_by_owner = other->entered_by_owner |= slot.entered_by_owner;
	}
	return add_hold(client, &slot);
}

static int hold_again(struct client *client, struct objarena_ioc_hold *call)
{
	struct hold *hold = find_or_enter(client, &call->block);

	if (!hold)
		return -ENOENT;
	call->block = add_hold(client, hold)->block;
	return 0;
}

static bool is_sole(const struct client *client, const struct hold *held)
{
	struct hold *hold;

	if (held->block.flags & SMALL)
		return !count_holds(&held->block, client);
	LIST_FOREACH(hold, &region_around(held->block.offset)->holds, in_region)
	{
		if (hold->block.flags & SMALL ? !hold->entered_by_owner : hold->client != client)
			return false;
	}
	return true;
}

static int look_up(struct client *client, struct objarena_ioc_lookup *call)
{
	struct region *region = region_around(call->offset);
	struct hold *hold, *found = NULL;

	if (!region)
		return -ENOENT;
	LIST_FOREACH(hold, &region->holds, in_region)
	{
		if (hold->client == client &&
		    call->offset - hold->block.offset < (hold->block.length ?: 1) &&
		    (!found || (hold->block.flags & SMALL) >= (found->block.flags & SMALL)))
			found = hold;
	}
	if (!found)
		return -ENOENT;
	call->block = found->block;
	call->block.flags |= is_sole(client, found) ? OBJARENA_IOC_BLOCK_SOLE : 0;
	return 0;
}

static bool may_share(struct client *client, const struct objarena_ioc_block *block, uint32_t flags,
		      int *err)
{
	struct region *region = region_around(block->offset);
	struct hold *hold = block->flags & OBJARENA_IOC_BLOCK_ENTER && region ?
				    find_slab_hold(client, region) :
				    find_hold(client, block);

	*err = hold ? 0 : -ENOENT;
	if (hold && flags & OBJARENA_IOC_SHARE_WRITABLE && !(hold->block.flags & WRITABLE))
		*err = -EACCES;
	return !*err;
}

/* Unlike the module, it does not notice two parts that move one hold. */
static int share_parts(struct client *client, struct objarena_ioc_ticket_parts *call)
{
	struct objarena_ioc_block *blocks = (void *)(uintptr_t)call->blocks;
	struct hold *sources[OBJARENA_PARTS_MAX], *first = NULL, **link = &first;
	int err;

	for (uint32_t i = 0; i < call->count; i++)
		if (!may_share(client, &blocks[i], call->flags, &err))
			return err;
	for (uint32_t i = 0; i < call->count; i++) {
		sources[i] = find_or_enter(client, &blocks[i]);
		*link = add_hold(NULL, sources[i]);
		(*link)->standing = call->flags & OBJARENA_IOC_SHARE_STANDING;
		if (!(call->flags & OBJARENA_IOC_SHARE_WRITABLE))
			(*link)->block.flags &= ~WRITABLE;
		link = &(*link)->next_part;
	}
	assert(first);
	call->ticket = (struct objarena_ioc_ticket){
		.arena = ledger->id,
		.secret = { (uint64_t)(first - ledger->holds), first->block.hold },
	};
	for (uint32_t i = 0; i < call->count; i++)
		if (!(blocks[i].flags & OBJARENA_IOC_BLOCK_KEEP))
			drop_hold(sources[i], NULL);
	return (int)call->count;
}

static int share(struct client *client, struct objarena_ioc_share *call)
{
	struct objarena_ioc_block block = call->block;
	struct objarena_ioc_ticket_parts one_part = { .flags = call->flags,
						      .blocks = (uintptr_t)&block,
						      .count = 1 };
	int result;

	block.flags |= call->flags & OBJARENA_IOC_SHARE_MOVE ? 0 : OBJARENA_IOC_BLOCK_KEEP;
	result = share_parts(client, &one_part);
	call->ticket = one_part.ticket;
	return result < 0 ? result : 0;
}

static int find_ticket(const struct objarena_ioc_ticket *name, struct hold **ticket)
{
	if (name->arena != ledger->id)
		return -EXDEV;
	*ticket = &ledger->holds[name->secret[0] % MAX_HOLDS];
	return name->secret[0] < MAX_HOLDS && name->secret[1] && !(*ticket)->client &&
			       (*ticket)->block.hold == name->secret[1] ?
		       0 :
		       -ENOENT;
}

static void drop_ticket(struct hold *part)
{
	for (struct hold *next; part; part = next) {
		next = part->next_part;
		drop_hold(part, NULL);
	}
}

static int claim_parts(struct client *client, struct objarena_ioc_ticket_parts *call)
{
	struct objarena_ioc_block *blocks = (void *)(uintptr_t)call->blocks;
	uint32_t count = 0;
	struct hold *ticket;
	int err = find_ticket(&call->ticket, &ticket);

	if (err)
		return err;
	for (struct hold *part = ticket; part; part = part->next_part)
		count++;
	if (count > call->count) {
		call->count = count;
		return -EMSGSIZE;
	}
	call->standing = ticket->standing;
	for (struct hold *part = ticket; part; part = part->next_part) {
		struct hold *hold = add_hold(client, part);

		if (call->flags & OBJARENA_IOC_CLAIM_WRITABLE_IF_SOLE && !ticket->standing &&
		    count_holds(&hold->block, NULL) == 2)
			hold->block.flags |= WRITABLE;
		*blocks++ = hold->block;
	}
	if (!ticket->standing && !(call->flags & OBJARENA_IOC_CLAIM_PEEK))
		drop_ticket(ticket);
	return (int)count;
}

static int claim(struct client *client, struct objarena_ioc_claim *call)
{
	int result = claim_parts(client, &(struct objarena_ioc_ticket_parts){
						 .flags = call->flags,
						 .blocks = (uintptr_t)&call->block,
						 .count = 1,
						 .ticket = call->ticket,
					 });

	return result < 0 ? result : 0;
}

static int give_up(struct objarena_ioc_revoke *call)
{
	struct hold *ticket;
	int err = find_ticket(&call->ticket, &ticket);

	if (!err)
		drop_ticket(ticket);
	return err;
}

int ledger_call(struct client *client, unsigned int command, void *argument)
{
	switch (command) {
	case OBJARENA_IOC_ALLOC:
		return allocate(client, argument);
	case OBJARENA_IOC_RELEASE:
		return release(client, argument);
	case OBJARENA_IOC_COLLECT:
		return collect(client, argument);
	case OBJARENA_IOC_HOLD:
		return hold_again(client, argument);
	case OBJARENA_IOC_LOOKUP:
		return look_up(client, argument);
	case OBJARENA_IOC_SHARE:
		return share(client, argument);
	case OBJARENA_IOC_CLAIM:
		return claim(client, argument);
	case OBJARENA_IOC_SHARE_PARTS:
		return share_parts(client, argument);
	case OBJARENA_IOC_CLAIM_PARTS:
		return claim_parts(client, argument);
	case OBJARENA_IOC_REVOKE:
		return give_up(argument);
	default:
		return -ENOTTY;
	}
}

void ledger_inherit(struct client *child, const struct client *parent)
{
	struct hold *hold;

	LIST_FOREACH(hold, &parent->holds, in_client)
	{
		struct hold *copy = add_hold(child, hold);

		copy->block.hold = hold->block.hold;
		copy->inherited = true;
	}
}

void ledger_drop_holds(struct client *client, bool only_inherited)
{
	for (struct hold *next = LIST_FIRST(&client->holds), *hold; (hold = next);) {
		next = LIST_NEXT(hold, in_client);
		if (hold->inherited || !only_inherited)
			drop_hold(hold, NULL);
	}
}

void ledger_drop_tickets(void)
{
	for (unsigned int i = 0; i < ledger->nr_holds; i++) {
		if (ledger->holds[i].block.hold)
			drop_hold(&ledger->holds[i], NULL);
	}
}

// SPDX-License-Identifier: GPL-2.0
/* The calls on blocks, tickets and pins. */
#include "../ioctl.h"

/* Of every call that takes a hold, at a site, on a block that it names. */
#define HOLD_ERRORS ESTALE, ENOENT, ERANGE, EEXIST, EUSERS, ENOMEM

#define CLAIM_ERRORS ESTALE, ENOENT, EXDEV, EMSGSIZE, EUSERS, ENOMEM

static uint64_t some_length(void)
{
	if (one_in(30))
		return ONE_OF(HUGE_PAGE, HUGE_PAGE + PAGE, 2 * HUGE_PAGE + 1, below(3 * HUGE_PAGE),
			      GIB);
	return ONE_OF(below(PAGE), PAGE, 4 * PAGE, below(8 * PAGE), below(32 * PAGE), 16 * PAGE,
		      one_in(2) ? 0 : below(128 * PAGE));
}

static void expect_as_asked(const struct objarena_ioc_alloc *alloc)
{
	EXPECT(alloc->block.length == alloc->length && alloc->block.hold &&
		       !(alloc->block.offset % (alloc->alignment ?: PAGE)),
	       "ALLOC of %llu bytes, aligned to %u, gave %llu at %#llx", alloc->length,
	       alloc->alignment, alloc->block.length, alloc->block.offset);
}

IOCTL(ALLOC, alloc, .weight = 90, .needs = NEEDS_SITE,
      .options = OBJARENA_IOC_ALLOC_SLAB | OBJARENA_IOC_ALLOC_TENTATIVE, WAIT(alloc),
      ERRORS(ESTALE, EUSERS, ENOMEM, ETIMEDOUT, EINPROGRESS, EINTR))
{
	struct client *client = call->client;
	struct objarena_ioc_alloc alloc =
		RAW(alloc, .flags = some_bits(call->operation->options, 5),
		    .length = call->plain ? 4 * PAGE : some_length(),
		    .site = pool_pick(&client->sites),
		    .when_full = one_in(2) ? below(OBJARENA_IOC_FULL_SPILL + 1) : 0,
		    .wait = some_wait());

	if (one_in(8))
		alloc.wait.timeout_ms = OBJARENA_IOC_WAIT_DEFAULT;
	if (alloc.flags & OBJARENA_IOC_ALLOC_SLAB) {
		alloc.length = one_in(30) ? OBJARENA_SLAB_MAX : PAGE << below(4);
		alloc.slot_size = 16 << below(8);
	} else if (one_in(6)) {
		alloc.alignment = OBJARENA_ALIGN_MAX >> below(22);
	}

	if (!issue(call, &alloc, 0)) {
		if (!call->flaw && (call->result == -ENOMEM || call->result == -ETIMEDOUT))
			EXPECT(alloc.refusal.limit, "ALLOC was refused, and names no limit");
		return;
	}
	expect_as_asked(&alloc);
	if (!(alloc.block.flags & OBJARENA_IOC_BLOCK_ZEROED))
		reach(MILESTONE_WARM_REUSED);
	remember_block(client, alloc.block);
	alloc.block.flags = 0;
	if (alloc.flags & OBJARENA_IOC_ALLOC_SLAB)
		pool_add(&client->slabs, alloc.block);
}

IOCTL(RELEASE, blocks, .weight = 50, .needs = NEEDS_BLOCK, POINTER(blocks, blocks),
      ERRORS(ENOENT, ENOMEM))
{
	struct objarena_ioc_block *blocks = referent();
	uint32_t count = one_in(20) ? ONE_OF(0U, 9, OBJARENA_BATCH_MAX) : 1 + below(2);

	for (uint32_t i = 0; i < count; i++)
		blocks[i] = some_block(call->client, false);
	issue(call, &RAW(blocks, .blocks = (uintptr_t)blocks, .count = count),
	      count * sizeof(*blocks));
	for (int i = 0; i < (call->result == -ENOENT ? 1 : call->result); i++)
		forget_block(call->client, blocks[i]);
}

IOCTL(COLLECT, blocks, .weight = 12, .needs = NEEDS_CLIENT, POINTER(blocks, blocks), ERRORS(ENOMEM))
{
	struct objarena_ioc_block *slots = referent();
	struct objarena_ioc_blocks collect = RAW(blocks, .blocks = (uintptr_t)slots,
						 .count = ONE_OF(0, 1, 8, 9, OBJARENA_BATCH_MAX));

	/* A slot comes back when a ticket was its only hold. */
	if (call->client->slabs.count && one_in(2)) {
		provide(&operation_SHARE, call->client);
		provide(&operation_REVOKE, call->client);
	}
	if (!issue(call, &collect, collect.count * sizeof(*slots)) || !call->result)
		return;
	EXPECT((uint32_t)call->result <= collect.count, "COLLECT overran its array");
	reach(MILESTONE_SLOT_COLLECTED);
}

IOCTL(HOLD, hold, .weight = 20, .needs = NEEDS_SITE | NEEDS_BLOCK, ERRORS(HOLD_ERRORS))
{
	struct objarena_ioc_hold hold = RAW(hold, .block = some_block(call->client, true),
					    .site = pool_pick(&call->client->sites));

	if (issue(call, &hold, 0))
		remember_block(call->client, hold.block);
}

IOCTL(LOOKUP, lookup, .weight = 25, .needs = NEEDS_BLOCK, ERRORS(ENOENT))
{
	struct client *client = call->client;
	struct objarena_ioc_block name = some_block(client, true);
	struct objarena_ioc_lookup lookup = RAW(lookup, .offset = some_range(name).offset);

	if (!issue(call, &lookup, 0)) {
		if (!call->flaw)
			forget_block(client, name);
		return;
	}
	EXPECT(lookup.offset - lookup.block.offset < (lookup.block.length ?: 1),
	       "LOOKUP found a block that lacks the byte");
	pool_add(&world->regions,
		 (struct known_region){ client->arena, lookup.region, lookup.block.length });
	pool_remove(&client->blocks, known, known.hold == lookup.block.hold);
	remember_block(client, lookup.block);
}

IOCTL(SHARE, share, .weight = 35, .needs = NEEDS_SITE | NEEDS_BLOCK,
      .options = 2 * OBJARENA_IOC_SHARE_TETHERED - 1, ERRORS(HOLD_ERRORS, EACCES))
{
	struct objarena_ioc_share share = RAW(share,
					      .flags = some_bits(call->operation->options, 3),
					      .block = some_block(call->client, true),
					      .site = pool_pick(&call->client->sites));

	if (call->plain && share.block.flags & OBJARENA_IOC_BLOCK_ENTER)
		share.flags = OBJARENA_IOC_SHARE_MOVE;
	if (!issue(call, &share, 0))
		return;
	pool_add(tickets_of(share.ticket.arena), share.ticket);
	if (share.flags & OBJARENA_IOC_SHARE_MOVE)
		forget_block(call->client, share.block);
}

static struct objarena_ioc_ticket some_ticket(const struct client *client)
{
	uint64_t arena = one_in(20) ? pool_pick(&world->arenas) : client->arena;

	return pool_pick(tickets_of(arena));
}

static void forget_ticket(struct objarena_ioc_ticket ticket)
{
	pool_remove(tickets_of(ticket.arena), known, known.secret[0] == ticket.secret[0]);
}

IOCTL(CLAIM, claim, .weight = 25, .needs = NEEDS_SITE | NEEDS_TICKET,
      .options = OBJARENA_IOC_CLAIM_WRITABLE_IF_SOLE, ERRORS(CLAIM_ERRORS))
{
	struct objarena_ioc_claim claim =
		RAW(claim, .flags = some_bits(call->operation->options, 2),
		    .ticket = some_ticket(call->client), .site = pool_pick(&call->client->sites));

	if (issue(call, &claim, 0))
		remember_block(call->client, claim.block);
	if (!one_in(3))
		forget_ticket(claim.ticket);
}

IOCTL(SHARE_PARTS, ticket_parts, .weight = 20, .needs = NEEDS_SITE | NEEDS_BLOCK,
      .options = OBJARENA_IOC_SHARE_WRITABLE | OBJARENA_IOC_SHARE_STANDING |
		 OBJARENA_IOC_SHARE_TETHERED,
      POINTER(ticket_parts, blocks), ERRORS(HOLD_ERRORS, EACCES))
{
	struct objarena_ioc_block *blocks = referent();
	struct objarena_ioc_ticket_parts share =
		RAW(ticket_parts, .flags = some_bits(call->operation->options, 3),
		    .blocks = (uintptr_t)blocks, .site = pool_pick(&call->client->sites),
		    .count = one_in(40) ? OBJARENA_PARTS_MAX : ONE_OF(1, 2, 2, 3, 9));

	some_parts(call->client, blocks, share.count);
	if (!issue(call, &share, share.count * sizeof(*blocks)))
		return;
	pool_add(tickets_of(share.ticket.arena), share.ticket);
	for (int i = 0; i < call->result; i++)
		if (blocks[i].flags & OBJARENA_IOC_BLOCK_LAST)
			forget_block(call->client, blocks[i]);
}

IOCTL(CLAIM_PARTS, ticket_parts, .weight = 25, .needs = NEEDS_SITE | NEEDS_TICKET,
      .options = OBJARENA_IOC_CLAIM_WRITABLE_IF_SOLE | OBJARENA_IOC_CLAIM_PEEK,
      POINTER(ticket_parts, blocks), ERRORS(CLAIM_ERRORS))
{
	const struct objarena_ioc_block *blocks = referent();
	struct objarena_ioc_ticket_parts claim =
		RAW(ticket_parts, .flags = some_bits(call->operation->options, 2),
		    .blocks = (uintptr_t)blocks, .site = pool_pick(&call->client->sites),
		    .count = one_in(20) ? OBJARENA_PARTS_MAX : ONE_OF(1, 2, 9, 9),
		    .ticket = some_ticket(call->client));

	if (issue(call, &claim, claim.count * sizeof(*blocks))) {
		EXPECT(call->result && (uint32_t)call->result <= claim.count,
		       "CLAIM_PARTS gave %d parts in room for %u", call->result, claim.count);
		for (int i = 0; i < call->result && i < 9; i++)
			remember_block(call->client, blocks[i]);
	}
	if (!one_in(3))
		forget_ticket(claim.ticket);
}

IOCTL(REVOKE, revoke, .weight = 15, .needs = NEEDS_TICKET, ERRORS(ENOENT, EXDEV))
{
	struct objarena_ioc_revoke revoke = RAW(revoke, .ticket = some_ticket(call->client));

	issue(call, &revoke, 0);
	forget_ticket(revoke.ticket);
}

static struct objarena_ioc_range argument_for(struct range range)
{
	return RAW(range, .offset = range.offset, .length = range.length);
}

IOCTL(PIN, range, .weight = 25, .needs = NEEDS_SITE | NEEDS_BLOCK, ERRORS(HOLD_ERRORS, EIO))
{
	struct objarena_ioc_block block = some_block(call->client, one_in(2));
	struct objarena_ioc_range pin = argument_for(some_range(block));

	pin.site = pool_pick(&call->client->sites);
	if (block.flags & OBJARENA_IOC_BLOCK_ENTER)
		pin.block = block;
	if (issue(call, &pin, 0))
		pool_add(&call->client->pins, (struct range){ pin.offset, pin.length });
}

/* Often a part of a pin, which splits it, and at times a range that several pins cover. */
IOCTL(UNPIN, range, .weight = 25, .needs = NEEDS_PIN, ERRORS(ENOENT, ERANGE, EUSERS, ENOMEM))
{
	struct range pin = pool_pick(&call->client->pins);
	struct objarena_ioc_block pinned = { .offset = pin.offset, .length = pin.length };
	struct objarena_ioc_range unpin =
		argument_for(some_range(one_in(5) ? some_block(call->client, false) : pinned));

	if (!issue(call, &unpin, 0) || one_in(2))
		pool_remove(&call->client->pins, known, known.offset == pin.offset);
}

IOCTL(PREFETCH, range, .weight = 12, .needs = NEEDS_BLOCK, ERRORS(ENOENT, ERANGE))
{
	struct objarena_ioc_range prefetch =
		argument_for(some_range(some_block(call->client, false)));

	issue(call, &prefetch, 0);
}

// SPDX-License-Identifier: GPL-2.0
/* Tickets: holds in transit, found by their secret. */

#include "ticket.h"
#include "arena.h"
#include "client.h"
#include "lookup.h"
#include "parts.h"

#include <linux/random.h>

struct oa_ticket {
	struct rb_node node;
	u64 secret[2];
	struct list_head tether; /* in its sender's list, or empty */
	unsigned int count;
	struct oa_hold *parts[];
};

#define to_ticket(rb) rb_entry(rb, struct oa_ticket, node)

static int compare_secret(const void *key, const struct rb_node *node)
{
	const u64 *a = key, *b = to_ticket(node)->secret;

	return oa_compare(a[0], b[0]) ?: oa_compare(a[1], b[1]);
}

static bool ticket_less(struct rb_node *a, const struct rb_node *b)
{
	return compare_secret(to_ticket(a)->secret, b) < 0;
}

static struct oa_ticket *find_ticket(struct oa_arena *arena, const struct objarena_ioc_ticket *name)
{
	struct rb_node *node;

	if (name->arena != arena->id)
		return ERR_PTR(-EXDEV);
	node = rb_find(name->secret, &arena->tickets, compare_secret);
	return node ? to_ticket(node) : ERR_PTR(-ENOENT);
}

static struct oa_ticket *new_ticket(struct oa_arena *arena, unsigned int count)
{
	struct oa_ticket *ticket;

	return oa_account_zalloc(&arena->account, OA_TICKETS, struct_size(ticket, parts, count));
}

static void add_part(struct oa_ticket *ticket, struct oa_hold *part)
{
	part->ticket = ticket;
	ticket->parts[ticket->count++] = part;
}

static void publish(struct oa_client *sender, struct oa_ticket *ticket, u32 flags,
		    struct objarena_ioc_ticket *name)
{
	struct oa_arena *arena = sender->holder.arena;

	ticket->secret[0] = get_random_u64();
	ticket->secret[1] = get_random_u64();
	rb_add(&ticket->node, &arena->tickets, ticket_less);
	INIT_LIST_HEAD(&ticket->tether);
	if (flags & OBJARENA_IOC_SHARE_TETHERED)
		list_add(&ticket->tether, &sender->tethered);
	name->arena = arena->id;
	memcpy(name->secret, ticket->secret, sizeof(ticket->secret));
}

static void free_ticket(struct oa_arena *arena, struct oa_ticket *ticket)
{
	rb_erase(&ticket->node, &arena->tickets);
	list_del(&ticket->tether);
	oa_account_free(&arena->account, OA_TICKETS, ticket);
}

static enum objarena_hold_kind kind_for(u32 flags)
{
	return flags & OBJARENA_IOC_SHARE_STANDING ? OBJARENA_HOLD_STANDING_TICKET :
						     OBJARENA_HOLD_TICKET;
}

/* Returns the ticket's hold: @hold itself with MOVE, or else a new one. */
static struct oa_hold *hold_in_transit(struct oa_client *client, struct oa_hold *hold,
				       struct oa_site *site, struct objarena_ioc_share *call)
{
	enum objarena_hold_kind kind = kind_for(call->flags);
	bool writable = call->flags & OBJARENA_IOC_SHARE_WRITABLE;
	struct oa_hold *transit;
	int err;

	if (writable && !hold->writable)
		return ERR_PTR(-EACCES);
	if (!(call->flags & OBJARENA_IOC_SHARE_MOVE)) {
		transit = oa_hold_new(hold->block, &client->holder, site, kind, writable);
		if (!IS_ERR(transit))
			call->block.flags = oa_hold_flags(hold);
		return transit;
	}
	err = oa_hold_move(hold, &client->holder, site, kind, &call->block.flags);
	if (err)
		return ERR_PTR(err);
	hold->writable = writable;
	return hold;
}

long oa_ioctl_share(struct oa_client *client, void *argument)
{
	struct objarena_ioc_share *call = argument;
	struct oa_site *site = oa_client_site(client, call->site);
	struct oa_arena *arena = client->holder.arena;
	u32 name_flags = call->block.flags;
	struct oa_hold *hold, *transit;
	struct oa_ticket *ticket;

	if (call->reserved)
		return -EINVAL;
	if (!site)
		return -ESTALE;
	hold = oa_hold_take(client, &call->block);
	if (IS_ERR(hold))
		return PTR_ERR(hold);
	ticket = new_ticket(arena, 1);
	transit = IS_ERR(ticket) ? ERR_CAST(ticket) : hold_in_transit(client, hold, site, call);
	oa_hold_settle(client, hold, name_flags, PTR_ERR_OR_ZERO(transit));
	if (IS_ERR(transit)) {
		oa_account_free(&arena->account, OA_TICKETS, ticket);
		return PTR_ERR(transit);
	}

	add_part(ticket, transit);
	publish(client, ticket, call->flags, &call->ticket);
	return 0;
}

static bool is_all_writable(const struct oa_parcel *parcel)
{
	struct oa_hold *part;

	list_for_each_entry(part, &parcel->parts, queue_link)
		if (!part->writable)
			return false;
	return true;
}

static int fill_ticket(struct oa_ticket *ticket, struct oa_parcel *parcel, bool writable)
{
	struct oa_hold *part, *next;
	int err = oa_parcel_pack(parcel);

	if (err)
		return err;
	if (writable && !is_all_writable(parcel)) {
		oa_parcel_cancel(parcel);
		return -EACCES;
	}
	oa_parcel_commit(parcel);
	list_for_each_entry_safe(part, next, &parcel->parts, queue_link) {
		part->writable = writable;
		part->continued = false;
		add_part(ticket, part);
	}
	return 0;
}

int oa_share_parts(struct oa_client *client, void *argument, struct objarena_ioc_block *blocks)
{
	struct objarena_ioc_ticket_parts *call = argument;
	struct oa_arena *arena = client->holder.arena;
	struct oa_parcel parcel = {
		.sender = client,
		.names = blocks,
		.count = call->count,
		.carrier = &client->holder,
		.kind = kind_for(call->flags),
		.site = oa_client_site(client, call->site),
	};
	struct oa_ticket *ticket;
	int err;

	if (call->reserved || call->standing)
		return -EINVAL;
	if (!call->count)
		return -ERANGE;
	if (!parcel.site)
		return -ESTALE;
	ticket = new_ticket(arena, call->count);
	if (IS_ERR(ticket))
		return PTR_ERR(ticket);
	err = fill_ticket(ticket, &parcel, call->flags & OBJARENA_IOC_SHARE_WRITABLE);
	if (err) {
		oa_account_free(&arena->account, OA_TICKETS, ticket);
		return err;
	}
	publish(client, ticket, call->flags, &call->ticket);
	return call->count;
}

static bool is_standing(const struct oa_ticket *ticket)
{
	return oa_hold_kind(ticket->parts[0]) == OBJARENA_HOLD_STANDING_TICKET;
}

/* Ask before the claimer has its hold. */
static bool may_write(struct oa_hold *part, u32 flags)
{
	return part->writable ||
	       (flags & OBJARENA_IOC_CLAIM_WRITABLE_IF_SOLE &&
		oa_hold_kind(part) == OBJARENA_HOLD_TICKET && oa_block_has_one_hold(part->block));
}

static int copy_parts(struct oa_ticket *ticket, struct oa_client *claimer, struct oa_site *site,
		      u32 flags, struct objarena_ioc_block *blocks)
{
	struct oa_hold *hold;
	unsigned int i;

	for (i = 0; i < ticket->count; i++) {
		hold = oa_hold_new(ticket->parts[i]->block, &claimer->holder, site,
				   OBJARENA_HOLD_CLIENT, may_write(ticket->parts[i], flags));
		if (IS_ERR(hold))
			goto drop_copies;
		oa_hold_describe(hold, &blocks[i]);
	}
	return 0;

drop_copies:
	while (i--)
		oa_hold_drop(oa_hold_find(claimer, &blocks[i]));
	return PTR_ERR(hold);
}

static int move_parts(struct oa_ticket *ticket, struct oa_client *claimer, struct oa_site *site,
		      u32 flags, struct objarena_ioc_block *blocks)
{
	unsigned int i;

	for (i = 0; i < ticket->count; i++)
		if (!oa_part_reserve(ticket->parts[i], &claimer->holder, site))
			return -ENOMEM;
	for (i = 0; i < ticket->count; i++) {
		struct oa_hold *part = ticket->parts[i];

		part->writable = may_write(part, flags);
		WARN_ON_ONCE(
			oa_hold_move(part, &claimer->holder, site, OBJARENA_HOLD_CLIENT, NULL));
		oa_hold_describe(part, &blocks[i]);
	}
	free_ticket(claimer->holder.arena, ticket);
	return 0;
}

int oa_claim_parts(struct oa_client *client, void *argument, struct objarena_ioc_block *blocks)
{
	struct objarena_ioc_ticket_parts *call = argument;
	struct oa_site *site = oa_client_site(client, call->site);
	struct oa_ticket *ticket;
	int count, err;

	if (call->reserved)
		return -EINVAL;
	if (!call->count)
		return -ERANGE;
	if (!site)
		return -ESTALE;
	ticket = find_ticket(client->holder.arena, &call->ticket);
	if (IS_ERR(ticket))
		return PTR_ERR(ticket);
	count = ticket->count;
	if (count > call->count) {
		call->count = count;
		return -EMSGSIZE;
	}

	call->standing = is_standing(ticket);
	if (call->standing || call->flags & OBJARENA_IOC_CLAIM_PEEK)
		err = copy_parts(ticket, client, site, call->flags, blocks);
	else
		err = move_parts(ticket, client, site, call->flags, blocks);
	return err ?: count;
}

long oa_ioctl_claim(struct oa_client *client, void *argument)
{
	struct objarena_ioc_claim *call = argument;
	struct objarena_ioc_ticket_parts one_part = {
		.flags = call->flags,
		.count = 1,
		.site = call->site,
		.ticket = call->ticket,
		.reserved = call->reserved,
	};
	int result = oa_claim_parts(client, &one_part, &call->block);

	return min(result, 0);
}

/* Of the ticket that @hold is a part of. NULL after the last. */
struct oa_hold *oa_ticket_part(struct oa_hold *hold, unsigned int index)
{
	return index < hold->ticket->count ? hold->ticket->parts[index] : NULL;
}

/* Drops the whole ticket that @hold is a part of. */
void oa_ticket_drop(struct oa_hold *hold)
{
	struct oa_arena *arena = oa_hold_holder(hold)->arena;
	struct oa_ticket *ticket = hold->ticket;
	unsigned int i;

	for (i = 0; i < ticket->count; i++)
		oa_hold_drop(ticket->parts[i]);
	free_ticket(arena, ticket);
}

long oa_ioctl_revoke(struct oa_client *client, void *argument)
{
	struct objarena_ioc_revoke *call = argument;
	struct oa_ticket *ticket = find_ticket(client->holder.arena, &call->ticket);

	if (IS_ERR(ticket))
		return PTR_ERR(ticket);
	oa_ticket_drop(ticket->parts[0]);
	return 0;
}

/* Drops the lock now and then. -EINTR if killed. */
int oa_tickets_drop_tethered(struct oa_client *client)
{
	while (!list_empty(&client->tethered)) {
		oa_ticket_drop(
			list_first_entry(&client->tethered, struct oa_ticket, tether)->parts[0]);
		if (oa_arena_yield_killable(client->holder.arena))
			return -EINTR;
	}
	return 0;
}

void oa_tickets_drop_all(struct oa_arena *arena)
{
	while (!RB_EMPTY_ROOT(&arena->tickets)) {
		oa_ticket_drop(to_ticket(arena->tickets.rb_node)->parts[0]);
		cond_resched();
	}
}

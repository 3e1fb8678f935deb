// SPDX-License-Identifier: GPL-2.0
/* Sending and receiving. */

#include "transfer.h"
#include "arena.h"
#include "client.h"
#include "lookup.h"
#include "parts.h"
#include "queue.h"
#include "site.h"
#include "wait.h"

/* One call of SEND or RECEIVE. @member is looked up again after each sleep. */
struct transfer {
	struct oa_client *client;
	struct objarena_ioc_transfer *call;
	enum oa_role role;
	struct oa_queue *queue;
	struct oa_member *member;
	struct oa_site *site;
	struct oa_waiter waiter;
	u64 bytes; /* of the message that it last tried to send */
};

static struct oa_hold *oldest_message(struct oa_queue *queue)
{
	return list_first_entry(&queue->messages, struct oa_hold, queue_link);
}

/* This and the next ones fail with -EAGAIN where the caller would have to wait. */
static int check_may_send(struct transfer *transfer, u64 length)
{
	struct oa_queue *queue = transfer->queue;
	struct list_head *line = &queue->sides[OA_PRODUCER].line;

	transfer->bytes = length;
	if (queue->ended)
		return -EPIPE;
	if (!oa_queue_has_room(queue, max_t(u64, length, 1)))
		return -EAGAIN;
	return list_empty(line) || oa_waiter_is_next(&transfer->waiter, line) ? 0 : -EAGAIN;
}

static struct oa_hold *give_to_queue(struct transfer *transfer, struct objarena_ioc_block *name)
{
	struct oa_holder *queue = &transfer->queue->holder;
	u32 name_flags = name->flags;
	struct oa_hold *hold;
	int err;

	if (name_flags & OBJARENA_IOC_BLOCK_ENTER && !check_may_send(transfer, name->length))
		return oa_hold_enter_queue(transfer->client, name, queue, transfer->site);

	hold = oa_hold_take(transfer->client, name);
	if (IS_ERR(hold))
		return hold;
	err = check_may_send(transfer, hold->block->length);
	if (!err)
		err = oa_hold_move(hold, queue, transfer->site, OBJARENA_HOLD_QUEUE, &name->flags);
	oa_hold_settle(transfer->client, hold, name_flags, err);
	return err ? ERR_PTR(err) : hold;
}

static void drop_excess(struct oa_queue *queue)
{
	while (queue->drops_oldest && !oa_queue_admits(queue, queue->items, queue->bytes))
		oa_message_drop(oldest_message(queue));
}

static void finish_sending(struct transfer *transfer, u64 length)
{
	oa_member_count(transfer->member, OA_PRODUCER, length);
	drop_excess(transfer->queue);
}

static int pack_parcel(struct transfer *transfer, struct oa_parcel *parcel,
		       struct objarena_ioc_block *names, unsigned int count)
{
	*parcel = (struct oa_parcel){
		.sender = transfer->client,
		.names = names,
		.count = count,
		.carrier = &transfer->queue->holder,
		.kind = OBJARENA_HOLD_QUEUE,
		.site = transfer->site,
	};
	return oa_parcel_pack(parcel);
}

/* Returns the message's length. */
static u64 queue_parcel(struct oa_queue *queue, struct oa_parcel *parcel)
{
	struct oa_hold *part, *next;
	u64 length = 0;

	oa_parcel_commit(parcel);
	list_for_each_entry_safe(part, next, &parcel->parts, queue_link)
		length += oa_part_link(queue, part);
	return length;
}

static int send_parcel(struct transfer *transfer, struct objarena_ioc_block *names,
		       unsigned int count)
{
	struct oa_parcel parcel;
	int err = pack_parcel(transfer, &parcel, names, count);

	if (err)
		return err;
	err = check_may_send(transfer, parcel.bytes);
	if (err) {
		oa_parcel_cancel(&parcel);
		return err;
	}
	finish_sending(transfer, queue_parcel(transfer->queue, &parcel));
	return count;
}

static int send_message(struct transfer *transfer, struct objarena_ioc_block *names,
			unsigned int count)
{
	struct oa_hold *hold;

	if (count > 1 || names->flags & OBJARENA_IOC_BLOCK_KEEP)
		return send_parcel(transfer, names, count);
	hold = give_to_queue(transfer, names);
	if (IS_ERR(hold))
		return PTR_ERR(hold);
	finish_sending(transfer, oa_part_link(transfer->queue, hold));
	return 1;
}

static int receive_message(struct transfer *transfer, struct objarena_ioc_block *blocks,
			   unsigned int room)
{
	struct oa_holder *receiver = &transfer->client->holder;
	struct oa_queue *queue = transfer->queue;
	struct oa_hold *part, *next;
	int err, count = 0;
	u64 length = 0;

	if (!queue->items)
		return queue->ended ? -EPIPE : -EAGAIN;
	part = oldest_message(queue);
	if (part->continued) {
		if (oa_parts_count(part) > room)
			return -EMSGSIZE;
		for (next = part; next; next = oa_part_next(next))
			if (!oa_part_reserve(next, receiver, transfer->site))
				return -ENOMEM;
	}
	for (; part; part = next) {
		err = oa_hold_move(part, receiver, transfer->site, OBJARENA_HOLD_CLIENT, NULL);
		if (err)
			return err;
		next = oa_part_unlink(queue, part);
		part->writable = oa_block_has_one_hold(part->block);
		oa_hold_describe(part, &blocks[count++]);
		length += part->block->length;
	}
	oa_member_count(transfer->member, OA_CONSUMER, length);
	return count;
}

static bool in_parts(const struct transfer *transfer)
{
	return transfer->call->flags & OBJARENA_IOC_TRANSFER_PARTS;
}

/* Returns how many of @blocks the message took up. */
static int move_message(struct transfer *transfer, struct objarena_ioc_block *blocks)
{
	unsigned int count = in_parts(transfer) ? transfer->call->count : 1;

	return transfer->role == OA_PRODUCER ? send_message(transfer, blocks, count) :
					       receive_message(transfer, blocks, count);
}

static enum oa_role other_role(const struct transfer *transfer)
{
	return transfer->role == OA_PRODUCER ? OA_CONSUMER : OA_PRODUCER;
}

static void log_long_wait(struct transfer *transfer)
{
	struct oa_queue *queue = transfer->queue;

	oa_event_log(queue->holder.arena,
		     &(struct oa_event_facts){
			     .kind = OBJARENA_EVENT_LONG_WAIT,
			     .holder = &transfer->client->holder,
			     .queue = &queue->holder,
			     .site = transfer->site,
			     .bytes = transfer->bytes,
			     .count = 1,
			     .refusal = { OBJARENA_LIMIT_QUEUE, 0, queue->max_bytes, queue->bytes },
		     });
}

static int wait_for_turn(struct transfer *transfer)
{
	struct oa_queue *queue = transfer->queue;
	int err;

	if (transfer->call->flags & OBJARENA_IOC_TRANSFER_NEED_PEER &&
	    queue->sides[other_role(transfer)].deserted)
		return -ECONNRESET;
	oa_waiter_join(&transfer->waiter, &queue->sides[transfer->role].line);
	err = oa_waiter_sleep(&transfer->waiter, U64_MAX);
	if (err == -EINPROGRESS)
		log_long_wait(transfer);
	if (err)
		return err;
	if (transfer->client->holder.gone)
		return -ENOTCONN;
	transfer->member = oa_member_find(transfer->client, transfer->call->id);
	return transfer->member ? 0 : -ESTALE;
}

static int move_blocks(struct transfer *transfer, struct objarena_ioc_block *blocks)
{
	struct oa_queue *queue = transfer->queue;
	int err, moved;

	while ((moved = move_message(transfer, blocks)) == -EAGAIN) {
		oa_member_take_role(transfer->member, transfer->role);
		err = wait_for_turn(transfer);
		if (err)
			return err;
	}
	if (moved == -EMSGSIZE)
		transfer->call->count = oa_parts_count(oldest_message(queue));
	if (moved < 0)
		return moved;
	oa_member_take_role(transfer->member, transfer->role);
	while (!in_parts(transfer) && moved < transfer->call->count &&
	       move_message(transfer, &blocks[moved]) > 0)
		moved++;

	oa_wake_first(&queue->sides[other_role(transfer)].line);
	if (wq_has_sleeper(&queue->pollers))
		wake_up_interruptible_all(&queue->pollers);
	return moved;
}

static void put_queue(struct oa_arena *arena, void *object)
{
	struct oa_queue *queue = object;

	oa_holder_put(&queue->holder);
}

static void put_site(struct oa_arena *arena, void *site)
{
	oa_site_put(arena, site);
}

static int put_back(struct transfer *transfer, struct objarena_ioc_block *names)
{
	struct oa_queue *queue = transfer->queue;
	struct oa_parcel parcel;
	struct list_head *first;
	int err;

	if (!in_parts(transfer))
		return -EINVAL;
	if (!transfer->member->messages[OA_CONSUMER])
		return -ERANGE;
	err = pack_parcel(transfer, &parcel, names, transfer->call->count);
	if (err)
		return err;
	first = parcel.parts.next;
	oa_member_uncount(transfer->member, OA_CONSUMER, queue_parcel(queue, &parcel));
	list_rotate_to_front(first, &queue->messages);
	drop_excess(queue);
	oa_queue_wake(queue);
	return parcel.count;
}

static int run_transfer(struct oa_client *client, struct objarena_ioc_transfer *call,
			enum oa_role role, struct objarena_ioc_block *blocks)
{
	struct transfer transfer = { .client = client, .call = call, .role = role };
	int result = oa_waiter_init(&transfer.waiter, client->holder.arena, &call->wait);

	if (result)
		return result;
	if (!call->count)
		return -ERANGE;
	transfer.site = oa_client_site(client, call->site);
	transfer.member = oa_member_find(client, call->id);
	if (!transfer.site || !transfer.member)
		return -ESTALE;
	transfer.queue = transfer.member->queue;
	if (call->flags & OBJARENA_IOC_TRANSFER_PUT_BACK)
		return put_back(&transfer, blocks);
	transfer.waiter.quiet = role == OA_CONSUMER;

	oa_holder_get(&transfer.queue->holder);
	oa_site_get(transfer.site);
	result = move_blocks(&transfer, blocks);
	if (result != -EINTR)
		transfer.queue->sides[role].wait_ns += transfer.waiter.slept;
	oa_waiter_leave(&transfer.waiter);
	oa_errand_undo(client->holder.arena, put_site, transfer.site);
	oa_errand_undo(client->holder.arena, put_queue, transfer.queue);
	return result;
}

int oa_send(struct oa_client *client, void *call, struct objarena_ioc_block *blocks)
{
	return run_transfer(client, call, OA_PRODUCER, blocks);
}

int oa_receive(struct oa_client *client, void *call, struct objarena_ioc_block *blocks)
{
	return run_transfer(client, call, OA_CONSUMER, blocks);
}

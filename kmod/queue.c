// SPDX-License-Identifier: GPL-2.0
/* The life of a queue, its members and its figures. transfer.c moves the messages. */

#include "queue.h"
#include "arena.h"
#include "client.h"
#include "wait.h"

#define RATE_PERIOD_NS (5 * NSEC_PER_SEC)

static void advance_rate(struct oa_rate *rate, u64 now)
{
	u64 periods = oa_age(now, rate->period_start) / RATE_PERIOD_NS;

	if (!periods)
		return;
	rate->counts[1] = periods == 1 ? rate->counts[0] : 0;
	rate->counts[0] = 0;
	rate->period_start += periods * RATE_PERIOD_NS;
}

/* In thousandths of a message a second. */
u64 oa_queue_rate(const struct oa_queue *queue, enum oa_role role)
{
	struct oa_rate rate = queue->sides[role].rate;
	u64 now = oa_now(), window;

	advance_rate(&rate, now);
	window = min_t(u64, oa_age(now, rate.period_start) + RATE_PERIOD_NS,
		       oa_age(now, queue->holder.created));
	return (rate.counts[0] + rate.counts[1]) * USEC_PER_SEC /
	       max_t(u64, window / NSEC_PER_MSEC, 1);
}

void oa_member_count(struct oa_member *member, enum oa_role role, u64 bytes)
{
	struct oa_side *side = &member->queue->sides[role];

	member->messages[role]++;
	side->messages++;
	side->bytes += bytes;
	advance_rate(&side->rate, oa_now());
	side->rate.counts[0]++;
}

void oa_member_uncount(struct oa_member *member, enum oa_role role, u64 bytes)
{
	struct oa_side *side = &member->queue->sides[role];

	member->messages[role]--;
	side->messages--;
	side->bytes -= min(bytes, side->bytes);
}

/* For a change that concerns every waiter. */
void oa_queue_wake(struct oa_queue *queue)
{
	oa_wake_all(&queue->sides[OA_PRODUCER].line);
	oa_wake_all(&queue->sides[OA_CONSUMER].line);
	wake_up_interruptible_all(&queue->pollers);
}

static void free_queue(struct oa_holder *holder)
{
	kfree(oa_to_queue(holder));
}

static struct oa_queue *new_queue(struct oa_arena *arena,
				  const struct objarena_ioc_queue_open *call)
{
	struct oa_queue *queue;
	int role;

	if (call->flags & OBJARENA_IOC_QUEUE_EXISTING)
		return ERR_PTR(-ENOENT);
	if (!call->max_bytes)
		return ERR_PTR(-ERANGE);
	queue = oa_account_zalloc(&arena->account, OA_QUEUES, sizeof(*queue));
	if (IS_ERR(queue))
		return queue;

	oa_holder_init(&queue->holder, arena, free_queue);
	queue->holder.is_queue = true;
	strscpy(queue->name, call->name, sizeof(queue->name));
	queue->max_bytes = call->max_bytes;
	queue->max_items = call->max_items;
	queue->drops_oldest = call->flags & OBJARENA_IOC_QUEUE_DROP_OLDEST;
	INIT_LIST_HEAD(&queue->messages);
	INIT_LIST_HEAD(&queue->members);
	for (role = 0; role < OA_NR_ROLES; role++) {
		INIT_LIST_HEAD(&queue->sides[role].line);
		queue->sides[role].rate.period_start = queue->holder.created;
	}
	init_waitqueue_head(&queue->pollers);
	list_add_tail(&queue->link, &arena->queues);
	return queue;
}

static void end_if_unused(struct oa_queue *queue)
{
	if (queue->items || !list_empty(&queue->members))
		return;
	list_del(&queue->link);
	oa_account_give(&queue->holder.arena->account, OA_QUEUES, 1);
	oa_holder_end(&queue->holder);
	oa_queue_wake(queue);
	oa_holder_put(&queue->holder);
}

/* A message is an item from when its last part is linked. Returns the part's length. */
u64 oa_part_link(struct oa_queue *queue, struct oa_hold *part)
{
	list_add_tail(&part->queue_link, &queue->messages);
	WRITE_ONCE(queue->items, queue->items + !part->continued);
	WRITE_ONCE(queue->bytes, queue->bytes + oa_part_bytes(part));
	return part->block->length;
}

/* Returns the message's next part, if it has one. */
struct oa_hold *oa_part_unlink(struct oa_queue *queue, struct oa_hold *part)
{
	struct oa_hold *next = oa_part_next(part);

	list_del(&part->queue_link);
	part->continued = false;
	WRITE_ONCE(queue->items, queue->items - !next);
	WRITE_ONCE(queue->bytes, queue->bytes - oa_part_bytes(part));
	return next;
}

/* The first part of the message that @part belongs to. */
struct oa_hold *oa_message_first(struct oa_hold *part)
{
	struct oa_queue *queue = oa_to_queue(oa_hold_holder(part));

	while (!list_is_first(&part->queue_link, &queue->messages) &&
	       list_prev_entry(part, queue_link)->continued)
		part = list_prev_entry(part, queue_link);
	return part;
}

/* Drops the whole message that @part belongs to. May end the queue. */
void oa_message_drop(struct oa_hold *part)
{
	struct oa_queue *queue = oa_to_queue(oa_hold_holder(part));
	struct oa_hold *next;

	for (part = oa_message_first(part); part; part = next) {
		next = oa_part_unlink(queue, part);
		oa_hold_drop(part);
	}
	queue->dropped++;
	oa_queue_wake(queue);
	end_if_unused(queue);
}

/* With no client left, each queue has a message and ends with its last. */
void oa_queues_drop_all(struct oa_arena *arena)
{
	while (!list_empty(&arena->queues)) {
		struct oa_queue *queue = list_first_entry(&arena->queues, struct oa_queue, link);

		oa_message_drop(list_first_entry(&queue->messages, struct oa_hold, queue_link));
		cond_resched();
	}
}

struct oa_member *oa_member_find(struct oa_client *client, u64 queue_id)
{
	struct oa_member *member;

	list_for_each_entry(member, &client->members, client_link)
		if (member->queue->holder.id == queue_id)
			return member;
	return NULL;
}

/* One that has neither sent nor received may be a consumer that is still starting. */
static bool is_reader(const struct oa_member *member)
{
	return member->has_role[OA_CONSUMER] || !member->has_role[OA_PRODUCER];
}

void oa_member_take_role(struct oa_member *member, enum oa_role role)
{
	if (member->has_role[role])
		return;
	member->queue->readers -= is_reader(member);
	member->has_role[role] = true;
	member->queue->readers += is_reader(member);
	member->queue->sides[role].members++;
	member->queue->sides[role].deserted = false;
}

static struct oa_member *new_member(struct oa_client *client, struct oa_queue *queue)
{
	struct oa_member *member = kzalloc(sizeof(*member), OA_GFP);

	if (!member)
		return NULL;
	oa_account_add(&queue->holder.arena->account, OA_RECORD_BYTES, sizeof(*member));
	member->queue = queue;
	member->client = client;
	queue->readers++;
	list_add_tail(&member->queue_link, &queue->members);
	list_add_tail(&member->client_link, &client->members);
	return member;
}

static void leave(struct oa_member *member)
{
	struct oa_queue *queue = member->queue;
	int role;

	for (role = 0; role < OA_NR_ROLES; role++)
		if (member->has_role[role] && !--queue->sides[role].members)
			queue->sides[role].deserted = true;
	queue->readers -= is_reader(member);
	queue->last_close = oa_now();
	list_del(&member->queue_link);
	list_del(&member->client_link);
	oa_account_give(&queue->holder.arena->account, OA_RECORD_BYTES, sizeof(*member));
	kfree(member);
	oa_queue_wake(queue);
	end_if_unused(queue);
}

int oa_members_inherit(struct oa_client *child, struct oa_client *parent)
{
	struct oa_member *member, *copy;

	list_for_each_entry(member, &parent->members, client_link) {
		copy = new_member(child, member->queue);
		if (!copy)
			return -ENOMEM;
		copy->opens = member->opens;
	}
	return 0;
}

void oa_members_leave_all(struct oa_client *client)
{
	struct oa_member *member, *next;

	list_for_each_entry_safe(member, next, &client->members, client_link)
		leave(member);
}

static struct oa_queue *named_queue(struct oa_arena *arena, const char *name)
{
	struct oa_queue *queue;

	list_for_each_entry(queue, &arena->queues, link)
		if (!strcmp(queue->name, name))
			return queue;
	return NULL;
}

long oa_ioctl_queue_open(struct oa_client *client, void *argument)
{
	struct objarena_ioc_queue_open *call = argument;
	struct oa_arena *arena = client->holder.arena;
	struct oa_member *member;
	struct oa_queue *queue;

	if (!oa_valid_name(call->name))
		return -EINVAL;
	queue = named_queue(arena, call->name) ?: new_queue(arena, call);
	if (IS_ERR(queue))
		return PTR_ERR(queue);
	member = oa_member_find(client, queue->holder.id) ?: new_member(client, queue);
	if (!member) {
		end_if_unused(queue);
		return -ENOMEM;
	}

	member->opens++;
	if (call->flags & OBJARENA_IOC_QUEUE_PRODUCER)
		oa_member_take_role(member, OA_PRODUCER);
	if (call->flags & OBJARENA_IOC_QUEUE_CONSUMER)
		oa_member_take_role(member, OA_CONSUMER);
	call->id = queue->holder.id;
	call->max_bytes = queue->max_bytes;
	call->max_items = queue->max_items;
	call->flags &= ~OBJARENA_IOC_QUEUE_DROP_OLDEST;
	call->flags |= queue->drops_oldest ? OBJARENA_IOC_QUEUE_DROP_OLDEST : 0;
	return 0;
}

long oa_ioctl_queue_close(struct oa_client *client, void *argument)
{
	struct objarena_ioc_queue *call = argument;
	struct oa_member *member = oa_member_find(client, call->id);

	if (!member)
		return -ESTALE;
	if (!--member->opens)
		leave(member);
	return 0;
}

long oa_ioctl_queue_end(struct oa_client *client, void *argument)
{
	struct objarena_ioc_queue *call = argument;
	struct oa_member *member = oa_member_find(client, call->id);

	if (!member)
		return -ESTALE;
	WRITE_ONCE(member->queue->ended, true);
	oa_queue_wake(member->queue);
	return 0;
}

long oa_ioctl_queue_stat(struct oa_client *client, void *argument)
{
	struct objarena_ioc_queue_stat *call = argument;
	struct oa_member *member = oa_member_find(client, call->id);
	struct oa_queue *queue;

	if (call->reserved)
		return -EINVAL;
	if (!member)
		return -ESTALE;
	queue = member->queue;
	call->items = queue->items;
	call->bytes = queue->bytes;
	call->sent = queue->sides[OA_PRODUCER].messages;
	call->received = queue->sides[OA_CONSUMER].messages;
	call->dropped = queue->dropped;
	call->producers = queue->sides[OA_PRODUCER].members;
	call->consumers = queue->sides[OA_CONSUMER].members;
	call->ended = queue->ended;
	return 0;
}

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_QUEUE_H
#define OBJARENA_QUEUE_H

#include "hold.h"

#include <linux/wait.h>

enum oa_role {
	OA_PRODUCER,
	OA_CONSUMER,
	OA_NR_ROLES,
};

/* Messages in this period and the one before. */
struct oa_rate {
	u64 period_start;
	u64 counts[2];
};

/* The producers of a queue, or its consumers. */
struct oa_side {
	unsigned int members;
	bool deserted; /* it had members, and the last has left */
	struct list_head line;
	u64 messages;
	u64 bytes;
	u64 wait_ns;
	struct oa_rate rate;
};

struct oa_queue {
	struct oa_holder holder;
	struct list_head link;
	char name[OBJARENA_NAME_SIZE];
	u64 max_bytes;
	u64 max_items;
	bool drops_oldest;
	bool ended;
	struct list_head messages; /* a hold for each part */
	u64 items;
	u64 bytes;
	u64 dropped;
	struct list_head members;
	unsigned int readers; /* members, but for those that have only sent */
	u64 last_close; /* when a member last left */
	struct oa_side sides[OA_NR_ROLES];
	wait_queue_head_t pollers;
};

/* A client that has a queue open. */
struct oa_member {
	struct oa_queue *queue;
	struct oa_client *client;
	struct list_head queue_link;
	struct list_head client_link;
	u64 opens;
	bool has_role[OA_NR_ROLES];
	u64 messages[OA_NR_ROLES];
};

static inline struct oa_queue *oa_to_queue(struct oa_holder *holder)
{
	return container_of(holder, struct oa_queue, holder);
}

static inline u64 oa_part_bytes(const struct oa_hold *part)
{
	return max_t(u64, part->block->length, 1);
}

/* NULL after a message's last part. */
static inline struct oa_hold *oa_part_next(struct oa_hold *part)
{
	return part->continued ? list_next_entry(part, queue_link) : NULL;
}

static inline bool oa_queue_admits(const struct oa_queue *queue, u64 items, u64 bytes)
{
	return items <= 1 ||
	       (bytes <= queue->max_bytes && (!queue->max_items || items <= queue->max_items));
}

static inline bool oa_queue_has_room(const struct oa_queue *queue, u64 bytes)
{
	return queue->drops_oldest ||
	       oa_queue_admits(queue, READ_ONCE(queue->items) + 1, READ_ONCE(queue->bytes) + bytes);
}

struct oa_member *oa_member_find(struct oa_client *client, u64 queue_id);
void oa_member_take_role(struct oa_member *member, enum oa_role role);
void oa_member_count(struct oa_member *member, enum oa_role role, u64 bytes);
void oa_member_uncount(struct oa_member *member, enum oa_role role, u64 bytes);
int oa_members_inherit(struct oa_client *child, struct oa_client *parent);
void oa_members_leave_all(struct oa_client *client);

void oa_queue_wake(struct oa_queue *queue);
u64 oa_queue_rate(const struct oa_queue *queue, enum oa_role role);
u64 oa_part_link(struct oa_queue *queue, struct oa_hold *part);
struct oa_hold *oa_part_unlink(struct oa_queue *queue, struct oa_hold *part);
struct oa_hold *oa_message_first(struct oa_hold *part);
void oa_message_drop(struct oa_hold *part);
void oa_queues_drop_all(struct oa_arena *arena);

long oa_ioctl_queue_open(struct oa_client *client, void *argument);
long oa_ioctl_queue_close(struct oa_client *client, void *argument);
long oa_ioctl_queue_end(struct oa_client *client, void *argument);
long oa_ioctl_queue_stat(struct oa_client *client, void *argument);

#endif

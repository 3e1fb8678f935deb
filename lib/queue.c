// SPDX-License-Identifier: LGPL-2.1-or-later
#include "queue.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "sized.h"

#define KERNEL_FLAGS                                                                      \
	(OBJARENA_QUEUE_EXISTING | OBJARENA_QUEUE_DROP_OLDEST | OBJARENA_QUEUE_PRODUCER | \
	 OBJARENA_QUEUE_CONSUMER)

/* By default a queue may take this part of the budget. */
#define DEFAULT_BOUND_DIVISOR 4

static int call_on_queue(const struct objarena_queue *queue, unsigned int command)
{
	struct objarena_ioc_queue call = { .size = sizeof(call), .id = queue->id };

	return oa_device_call(queue->arena->fd, command, &call);
}

static int read_arguments(const char *name, const struct objarena_queue_options *theirs,
			  struct objarena_queue_options *ours)
{
	int err = oa_sized_read(ours, sizeof(*ours), theirs,
				OA_SIZE_THROUGH(struct objarena_queue_options, max_items));

	if (!err && ours->reserved)
		err = -E2BIG;
	if (!err && (ours->flags & ~(KERNEL_FLAGS | OBJARENA_QUEUE_NEED_PEER)))
		err = -EOPNOTSUPP;
	if (err)
		return oa_fail_because(err, "cannot open a queue");
	if (!name || !*name || strchr(name, '/'))
		return oa_fail(
			-EINVAL,
			"cannot open queue '%s': the name is malformed (give one without '/')",
			name ? OA_ESCAPE(name) : "");
	if (strlen(name) >= OBJARENA_NAME_SIZE)
		return oa_fail(
			-ENAMETOOLONG,
			"cannot open queue '%s': the name is too long (use at most 63 bytes)",
			OA_ESCAPE(name));
	return 0;
}

static uint32_t kernel_flags(uint32_t flags)
{
	return (flags & OBJARENA_QUEUE_EXISTING ? OBJARENA_IOC_QUEUE_EXISTING : 0) |
	       (flags & OBJARENA_QUEUE_DROP_OLDEST ? OBJARENA_IOC_QUEUE_DROP_OLDEST : 0) |
	       (flags & OBJARENA_QUEUE_PRODUCER ? OBJARENA_IOC_QUEUE_PRODUCER : 0) |
	       (flags & OBJARENA_QUEUE_CONSUMER ? OBJARENA_IOC_QUEUE_CONSUMER : 0);
}

/* An option that is left at zero asks for nothing. */
static int check_bounds(const struct objarena_queue *queue,
			const struct objarena_queue_options *options)
{
	char has[96];

	if (options->max_bytes && options->max_bytes != queue->max_bytes)
		snprintf(has, sizeof(has), "a bound of %" PRIu64 " bytes, not %" PRIu64,
			 queue->max_bytes, options->max_bytes);
	else if (options->max_items && !queue->max_items)
		snprintf(has, sizeof(has), "no bound on its items, not %" PRIu64,
			 options->max_items);
	else if (options->max_items && options->max_items != queue->max_items)
		snprintf(has, sizeof(has), "a bound of %" PRIu64 " items, not %" PRIu64,
			 queue->max_items, options->max_items);
	else if ((options->flags & OBJARENA_QUEUE_DROP_OLDEST) && !queue->drops_oldest)
		snprintf(has, sizeof(has), "senders that wait, and does not drop its oldest");
	else
		return 0;
	return oa_fail(
		-EEXIST,
		"cannot open queue '%s': it exists, and has %s (give the same bounds in each process that may create it)",
		queue->name, has);
}

/* Under the lock, so that a fork's child has the handle only if it also has the open. */
static int open_in_kernel(struct objarena_queue *queue, const char *name,
			  const struct objarena_queue_options *options)
{
	struct objarena *arena = queue->arena;
	struct objarena_ioc_queue_open call = {
		.size = sizeof(call),
		.flags = kernel_flags(options->flags),
		.max_bytes = options->max_bytes,
		.max_items = options->max_items,
	};
	int err;

	if (!call.max_bytes) {
		struct objarena_ioc_info info;

		err = oa_arena_info(arena, &info);
		if (err)
			return err;
		call.max_bytes = info.budget / DEFAULT_BOUND_DIVISOR;
	}
	oa_copy_name(call.name, sizeof(call.name), name);
	err = oa_device_call(arena->fd, OBJARENA_IOC_QUEUE_OPEN, &call);
	if (err == -ENOENT)
		return oa_fail(err,
			       "cannot open queue '%s': arena '%s' has none (see 'arenactl stat')",
			       queue->name, arena->name);
	if (err < 0)
		return oa_fail_because(err, "cannot open queue '%s'", queue->name);

	queue->id = call.id;
	queue->max_bytes = call.max_bytes;
	queue->max_items = call.max_items;
	queue->drops_oldest = call.flags & OBJARENA_IOC_QUEUE_DROP_OLDEST;
	err = check_bounds(queue, options);
	if (err) {
		call_on_queue(queue, OBJARENA_IOC_QUEUE_CLOSE);
		return err;
	}
	cds_list_add(&queue->node, &arena->queues);
	return 0;
}

struct objarena_queue *objarena_queue_open_with(struct objarena *arena, const char *name,
						const struct objarena_queue_options *options)
{
	struct objarena_queue_options ours;
	struct objarena_queue *queue;
	int err = arena ? read_arguments(name, options, &ours) : oa_fail_no_handle("open a queue");

	if (err)
		return oa_null(err);
	queue = malloc(sizeof(*queue));
	if (!queue)
		return oa_null(oa_fail_because(-ENOMEM, "cannot open a queue"));
	*queue = (struct objarena_queue){
		.arena = arena,
		.needs_peer = ours.flags & OBJARENA_QUEUE_NEED_PEER,
		.poll_fd = -1,
	};
	oa_escape(queue->name, sizeof(queue->name), name);

	oa_lock();
	err = open_in_kernel(queue, name, &ours);
	oa_unlock();
	if (err) {
		free(queue);
		return oa_null(err);
	}
	return queue;
}

struct objarena_queue *objarena_queue_open(struct objarena *arena, const char *name,
					   uint64_t max_bytes)
{
	struct objarena_queue_options options = { .size = sizeof(options), .max_bytes = max_bytes };

	return objarena_queue_open_with(arena, name, &options);
}

static void free_handle(struct objarena_queue *queue)
{
	if (queue->poll_fd >= 0)
		oa_device_close(queue->poll_fd);
	cds_list_del(&queue->node);
	free(queue);
}

void objarena_queue_close(struct objarena_queue *queue)
{
	if (!queue)
		return;
	oa_lock();
	call_on_queue(queue, OBJARENA_IOC_QUEUE_CLOSE);
	free_handle(queue);
	oa_unlock();
}

void oa_queues_free(struct objarena *arena)
{
	struct objarena_queue *queue, *next;

	cds_list_for_each_entry_safe(queue, next, &arena->queues, node)
		free_handle(queue);
}

int objarena_queue_end(struct objarena_queue *queue)
{
	int err;

	if (!queue)
		return oa_fail_no_handle("end a stream");
	err = call_on_queue(queue, OBJARENA_IOC_QUEUE_END);
	return err < 0 ? oa_fail_because(err, "cannot end the stream of queue '%s'", queue->name) :
			 0;
}

int objarena_queue_fd(struct objarena_queue *queue)
{
	int fd;

	if (!queue)
		return oa_fail_no_handle("poll a queue");
	oa_lock();
	if (queue->poll_fd < 0)
		queue->poll_fd = call_on_queue(queue, OBJARENA_IOC_QUEUE_POLL);
	fd = queue->poll_fd;
	oa_unlock();
	return fd < 0 ? oa_fail_because(fd, "cannot poll queue '%s'", queue->name) : fd;
}

int objarena_queue_get_info(struct objarena_queue *queue, struct objarena_queue_info *info)
{
	struct objarena_ioc_queue_stat call = { .size = sizeof(call) };
	int err;

	if (!queue)
		return oa_fail_no_handle("read a queue's totals");
	call.id = queue->id;
	err = oa_device_call(queue->arena->fd, OBJARENA_IOC_QUEUE_STAT, &call);
	if (err >= 0) {
		struct objarena_queue_info ours = {
			.flags = (queue->drops_oldest ? OBJARENA_QUEUE_DROP_OLDEST : 0) |
				 (call.ended ? OBJARENA_QUEUE_ENDED : 0),
			.max_bytes = queue->max_bytes,
			.max_items = queue->max_items,
			.bytes = call.bytes,
			.items = call.items,
			.sent = call.sent,
			.received = call.received,
			.dropped = call.dropped,
			.producers = call.producers,
			.consumers = call.consumers,
		};

		err = oa_sized_write(info, &ours, sizeof(ours),
				     OA_SIZE_THROUGH(struct objarena_queue_info, consumers));
	}
	return err ? oa_fail_because(err, "cannot read the totals of queue '%s'", queue->name) : 0;
}

// SPDX-License-Identifier: GPL-2.0
/* The calls on queues. */
#include <poll.h>

#include "../ioctl.h"

#define TRANSFER_FLAGS (OBJARENA_IOC_TRANSFER_NEED_PEER | OBJARENA_IOC_TRANSFER_PARTS)
#define TRANSFER_ERRORS ESTALE, ENOMEM, ETIMEDOUT, EINTR, EPIPE, ECONNRESET

static void forget_queue(struct client *client, uint64_t id)
{
	pool_remove(&client->queues, known, known == id);
}

IOCTL(QUEUE_OPEN, queue_open, .weight = 12, .needs = NEEDS_CLIENT,
      .options = 2 * OBJARENA_IOC_QUEUE_CONSUMER - 1, ERRORS(ENOENT, EUSERS, ENOMEM))
{
	struct objarena_ioc_queue_open open =
		RAW(queue_open, .flags = some_bits(call->operation->options, 4),
		    .max_bytes = ONE_OF(PAGE, 1, 64 * KIB, MIB, UINT64_MAX),
		    .max_items = ONE_OF(0, 0, 1, 4));

	if (one_in(10))
		random_text(open.name, sizeof(open.name));
	else
		snprintf(open.name, sizeof(open.name), "batches%lu", below(3));
	if (issue(call, &open, 0))
		pool_add(&call->client->queues, open.id);
}

IOCTL(QUEUE_CLOSE, queue, .weight = 8, .needs = NEEDS_QUEUE, ERRORS(ESTALE))
{
	struct objarena_ioc_queue queue = RAW(queue, .id = pool_pick(&call->client->queues));

	if (issue(call, &queue, 0))
		forget_queue(call->client, queue.id);
}

IOCTL(QUEUE_END, queue, .weight = 2, .needs = NEEDS_QUEUE, ERRORS(ESTALE))
{
	issue(call, &RAW(queue, .id = pool_pick(&call->client->queues)), 0);
}

/* Each descriptor is polled by the next call, by when its queue or its arena may have ended. */
IOCTL(QUEUE_POLL, queue, .weight = 8, .needs = NEEDS_QUEUE, ERRORS(ESTALE, ENOMEM))
{
	static __thread int last;
	struct pollfd poller = { .fd = last ?: -1, .events = some_bits(POLLIN | POLLOUT, 2) };

	poll(&poller, 1, (int)below(10));
	EXPECT(!(poller.revents & ~(POLLIN | POLLOUT | POLLHUP)), "a queue polls %#x",
	       poller.revents);
	issue(call, &RAW(queue, .id = pool_pick(&call->client->queues)), 0);
	if (call->result > 0)
		keep_descriptor(&last, call->result);
}

IOCTL(QUEUE_STAT, queue_stat, .weight = 6, .needs = NEEDS_QUEUE, ERRORS(ESTALE))
{
	struct objarena_ioc_queue_stat stat = RAW(queue_stat,
						  .id = pool_pick(&call->client->queues));

	if (issue(call, &stat, 0))
		EXPECT(stat.sent == stat.received + stat.dropped + stat.items &&
			       stat.items <= stat.bytes && !stat.items == !stat.bytes,
		       "a queue has lost count of its messages");
}

static struct objarena_ioc_transfer some_transfer(struct client *client, uint32_t usual_count)
{
	uint32_t flags = some_bits(TRANSFER_FLAGS, 3);
	uint32_t most = flags & OBJARENA_IOC_TRANSFER_PARTS ? OBJARENA_PARTS_MAX :
							      OBJARENA_BATCH_MAX;

	return RAW(transfer, .flags = flags, .id = pool_pick(&client->queues),
		   .blocks = (uintptr_t)referent(), .count = one_in(40) ? most : usual_count,
		   .site = pool_pick(&client->sites), .wait = some_wait());
}

/* Returns how many blocks are known to have moved. */
static int issue_transfer(struct call *call, struct objarena_ioc_transfer *transfer)
{
	bool moved = issue(call, transfer, transfer->count * sizeof(struct objarena_ioc_block));

	if (call->result == -ESTALE || call->result == -EPIPE)
		forget_queue(call->client, transfer->id);
	EXPECT(!moved || (call->result && (uint32_t)call->result <= transfer->count),
	       "%s moved %d of %u blocks", call->operation->name, call->result, transfer->count);
	return moved ? call->result : 0;
}

IOCTL(SEND, transfer, .weight = 50, .needs = NEEDS_SITE | NEEDS_BLOCK | NEEDS_QUEUE,
      .options = TRANSFER_FLAGS | OBJARENA_IOC_TRANSFER_PUT_BACK, POINTER(transfer, blocks),
      WAIT(transfer), ERRORS(TRANSFER_ERRORS, ENOENT, ERANGE, EEXIST, EUSERS, EINPROGRESS))
{
	struct objarena_ioc_transfer send = some_transfer(call->client, ONE_OF(1, 1, 2, 2, 3, 9));
	struct objarena_ioc_block *blocks = referent();

	if (send.flags & OBJARENA_IOC_TRANSFER_PARTS && one_in(3)) {
		send.flags |= OBJARENA_IOC_TRANSFER_PUT_BACK;
		provide(&operation_RECEIVE, call->client); /* for it to undo */
	}
	some_parts(call->client, blocks, send.count);
	for (int i = issue_transfer(call, &send); i--;)
		if (blocks[i].flags & OBJARENA_IOC_BLOCK_LAST)
			forget_block(call->client, blocks[i]);
}

IOCTL(RECEIVE, transfer, .weight = 45, .needs = NEEDS_SITE | NEEDS_QUEUE, .options = TRANSFER_FLAGS,
      POINTER(transfer, blocks), WAIT(transfer), ERRORS(TRANSFER_ERRORS, EMSGSIZE))
{
	struct objarena_ioc_transfer receive = some_transfer(call->client, ONE_OF(1, 2, 9, 9));
	const struct objarena_ioc_block *blocks = referent();
	int count = issue_transfer(call, &receive);

	if (call->result == -EMSGSIZE && !call->flaw) {
		receive.flags |= OBJARENA_IOC_TRANSFER_PARTS;
		count = issue_transfer(call, &receive);
	}
	if (count > 1 && receive.flags & OBJARENA_IOC_TRANSFER_PARTS)
		reach(MILESTONE_PARTS_RECEIVED);
	for (int i = 0; i < count && i < 9; i++)
		remember_block(call->client, blocks[i]);
}

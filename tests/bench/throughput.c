// SPDX-License-Identifier: GPL-2.0
/* A stream of small messages from one process to another, each written and checked in full. */
#include <err.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client.h"
#include "measure.h"
#include "partner.h"
#include "pattern.h"

#define MESSAGE_BYTES 64
#define BATCH 256
#define QUEUED_MESSAGES 1024
#define MESSAGES_IN_ROUND (40 * BATCH)
#define ROUNDS 31

static const size_t batched = BATCH, one_by_one = 1;

static struct objarena *arena;
static struct objarena_queue *queue;
static int sockets[2];

static void send_to_queue(const struct errand *errand)
{
	size_t batch = *(const size_t *)errand->means;
	struct objarena_block blocks[BATCH] = { 0 };

	for (uint64_t done = 0; done < errand->count; done += batch) {
		for (size_t i = 0; i < batch; i++) {
			blocks[i].data = must_get(objarena_alloc(arena, MESSAGE_BYTES));
			fill(blocks[i].data, MESSAGE_BYTES, errand->first + done + i);
		}
		for (size_t sent = 0; sent < batch;)
			sent += must(objarena_send_many(queue, blocks + sent, batch - sent,
							OBJARENA_FOREVER));
	}
}

static void receive_from_queue(const struct errand *errand)
{
	size_t batch = *(const size_t *)errand->means;
	struct objarena_block blocks[BATCH];

	for (uint64_t done = 0; done < errand->count;) {
		ssize_t count = must(objarena_receive_many(queue, blocks, batch, OBJARENA_FOREVER));

		for (ssize_t i = 0; i < count; i++)
			check_fill(blocks[i].data, MESSAGE_BYTES, errand->first + done++);
		if (objarena_release_many(arena, blocks, count) != count)
			fail_as_library_says();
	}
}

static void send_to_socket(const struct errand *errand)
{
	uint64_t message[MESSAGE_BYTES / sizeof(uint64_t)];

	for (uint64_t i = 0; i < errand->count; i++) {
		fill(message, sizeof(message), errand->first + i);
		if (send(sockets[0], message, sizeof(message), 0) != sizeof(message))
			err(1, "cannot send to the socket");
	}
}

static void receive_from_socket(const struct errand *errand)
{
	uint64_t message[MESSAGE_BYTES / sizeof(uint64_t)];

	for (uint64_t i = 0; i < errand->count; i++) {
		if (recv(sockets[1], message, sizeof(message), 0) != sizeof(message))
			err(1, "cannot receive from the socket");
		check_fill(message, sizeof(message), errand->first + i);
	}
}

static double stream_by_queue(void *errand)
{
	return time_errand(send_to_queue, receive_from_queue, errand);
}

static double stream_by_socket(void *errand)
{
	return time_errand(send_to_socket, receive_from_socket, errand);
}

static void measure(uint64_t count)
{
	struct contender ways[] = {
		{ "a Unix socket", stream_by_socket,
		  .context = &(struct errand){ .count = count } },
		{ "objarena", stream_by_queue,
		  .context = &(struct errand){ .means = &batched, .count = count } },
		{ "objarena", stream_by_queue,
		  .context = &(struct errand){ .means = &one_by_one, .count = count } },
	};

	race(ways, COUNT_OF(ways), ROUNDS);
	compare("64 B messages, 256 a call", "ns", &ways[1], &ways[0], SPEED_AT_LEAST, 2);
	compare("64 B messages, one a call", "ns", &ways[2], &ways[0], SPEED_ONLY, 0);
}

int main(int argc, char **argv)
{
	start_benchmark(argc, argv);
	arena = new_arena(64 * MiB);
	queue = must_get(objarena_queue_open(arena, "messages", QUEUED_MESSAGES * MESSAGE_BYTES));
	if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets))
		err(1, "cannot make a socket");

	start_partner();
	take_separate_processors();
	measure(quick ? 2 * QUEUED_MESSAGES : MESSAGES_IN_ROUND);
	stop_partner();
	return 0;
}

// SPDX-License-Identifier: GPL-2.0
/* The calls on queues. */
#include <poll.h>
#include <sys/time.h>

#include "tests/lib/support/library.h"

#define OPEN_QUEUE(name, ...) \
	objarena_queue_open_with(arena, name, OPTIONS(objarena_queue_options, __VA_ARGS__))

static struct objarena_queue_info info_of_queue(struct objarena_queue *queue)
{
	struct objarena_queue_info info = { .size = sizeof(info) };

	OK(objarena_queue_get_info(queue, &info));
	return info;
}

static void send_filled(struct objarena_queue *queue, size_t size, uint64_t seed)
{
	OK(objarena_send(queue, alloc_filled(arena, size, seed), PATIENCE_MS));
}

static void expect_message(struct objarena_queue *queue, size_t size, uint64_t seed)
{
	size_t received;
	void *data = MUST(objarena_receive(queue, &received, PATIENCE_MS));

	REQUIRE(received == size, "%zu bytes came, not %zu", received, size);
	ASSERT_PATTERN(data, size, seed);
	OK(objarena_release(arena, data));
}

ARENA_TEST(messages_of_any_size_arrive_in_order_and_are_counted)
{
	static const size_t sizes[] = { 0, 1, SMALL, 16384, 3 * MIB };
	struct objarena_queue *queue = MUST(objarena_queue_open(arena, "batches", 0));
	struct objarena_queue_info info;

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		send_filled(queue, sizes[i], i);
	expect_message(queue, 0, 0);
	info = info_of_queue(queue);
	ck_assert_int_eq(info.max_bytes, BUDGET / 4);
	ck_assert_int_eq(info.bytes, 1 + SMALL + 16384 + 3 * MIB);
	ck_assert(info.items == 4 && info.sent == 5 && info.received == 1 && !info.dropped);
	ck_assert(info.producers == 1 && info.consumers == 1 && !info.flags);
	for (size_t i = 1; i < ARRAY_SIZE(sizes); i++)
		expect_message(queue, sizes[i], i);
	FAILS_NULL(objarena_receive(queue, NULL, 0), ETIMEDOUT, "'batches': it stayed empty");
	objarena_queue_close(queue);
}

ARENA_TEST(opening_a_queue_says_what_is_wrong)
{
	struct objarena_queue *queue = MUST(OPEN_QUEUE("q", .max_bytes = MIB, .max_items = 3));

	FAILS_NULL(OPEN_QUEUE(NULL), EINVAL, "malformed");
	FAILS_NULL(OPEN_QUEUE("a/b"), EINVAL, "malformed");
	FAILS_NULL(OPEN_QUEUE(format("%064d", 0)), ENAMETOOLONG, "63 bytes");
	FAILS_NULL(OPEN_QUEUE("q", .flags = OBJARENA_QUEUE_ENDED), EOPNOTSUPP, "flag");
	FAILS_NULL(OPEN_QUEUE("q", .reserved = 1), E2BIG, "newer field");
	FAILS_NULL(objarena_receive(queue, NULL, -2), EINVAL, "timeout");
	FAILS_NULL(OPEN_QUEUE("q", .max_items = 9), EEXIST, "3 items, not 9");
	FAILS_NULL(OPEN_QUEUE("q", .max_bytes = 4096), EEXIST, "1048576 bytes, not 4096");
	FAILS_NULL(OPEN_QUEUE("q", .flags = OBJARENA_QUEUE_DROP_OLDEST), EEXIST, "does not drop");
	ck_assert_int_eq(info_of_queue(MUST(OPEN_QUEUE("q", .max_bytes = MIB))).max_items, 3);
	objarena_queue_close(MUST(OPEN_QUEUE("gone")));
	FAILS_NULL(OPEN_QUEUE("gone", .flags = OBJARENA_QUEUE_EXISTING), ENOENT, "has none");
}

ARENA_TEST(a_failed_send_leaves_the_block_with_the_sender, .loops = 2)
{
	struct objarena_queue *queue = MUST(OPEN_QUEUE("q", .max_items = 1));
	char *data = alloc_filled(arena, EITHER_SIZE, 1);

	FAILS(objarena_send(queue, &data, 0), EFAULT, "is not in arena");
	FAILS(objarena_send(queue, data + 16, 0), ENOENT, "into a block");
	send_filled(queue, SMALL, 2);
	FAILS(objarena_send(queue, data, 20), ETIMEDOUT, "stayed full");
	OK(objarena_queue_end(queue));
	FAILS(objarena_send(queue, data, 0), EPIPE, "stream has ended");
	ASSERT_PATTERN(data, EITHER_SIZE, 1);
	OK(objarena_release(arena, data));

	ck_assert_int_eq(info_of_queue(queue).flags, OBJARENA_QUEUE_ENDED);
	expect_message(queue, SMALL, 2);
	FAILS_NULL(objarena_receive(queue, NULL, OBJARENA_FOREVER), EPIPE, "stream has ended");
}

ARENA_TEST(a_message_is_writable_only_for_its_only_holder, .loops = 2)
{
	struct objarena_queue *queue = MUST(OPEN_QUEUE("q"));
	void *data = MUST(objarena_alloc(arena, EITHER_SIZE)), *view;

	OK(objarena_hold(arena, data, NULL));
	OK(objarena_send(queue, data, 0));
	view = MUST(objarena_receive(queue, NULL, 0));
	ck_assert(!objarena_writable(arena, view));
	OK(objarena_release(arena, data));
	OK(objarena_send(queue, view, 0));
	FAILS(objarena_send(queue, view, 0), ENOENT, "released or sent already");
	ck_assert_ptr_eq(objarena_receive(queue, NULL, 0), data);
	OK(objarena_release(arena, data));
}

ARENA_TEST(a_send_refuses_what_it_would_otherwise_ignore_in_a_block)
{
	struct objarena_queue *queue = MUST(OPEN_QUEUE("q"));
	struct objarena_block blocks[] = {
		{ .data = MUST(objarena_alloc(arena, SMALL)) },
		{ .data = MUST(objarena_alloc(arena, LARGE)), .flags = OBJARENA_BLOCK_KEEP },
	};

	FAILS(objarena_send_many(queue, blocks, 2, 0), EINVAL, "only a part can be kept");
	blocks[1].flags = 1u << 9;
	FAILS(objarena_send_many(queue, blocks, 2, 0), EOPNOTSUPP, "flag");
	FAILS(objarena_send_parts(queue, blocks, 2, 0), EOPNOTSUPP, "flag");
	blocks[1].flags = 0;
	blocks[1].reserved = 1;
	FAILS(objarena_send_many(queue, blocks, 2, 0), E2BIG, "newer field");
	FAILS(objarena_send_parts(queue, blocks, 2, 0), E2BIG, "newer field");
	blocks[1].reserved = 0;
	ck_assert_int_eq(objarena_release_many(arena, blocks, 2), 2);
}

ARENA_TEST(a_batch_moves_as_far_as_the_bound_allows)
{
	static struct objarena_block blocks[400], received[400];
	struct objarena_queue *queue = MUST(OPEN_QUEUE("q", .max_items = 300));

	for (size_t i = 0; i < ARRAY_SIZE(blocks); i++)
		blocks[i].data = alloc_filled(arena, SMALL, i);
	ck_assert_int_eq(objarena_send_many(queue, blocks, 0, 0), 0);
	ck_assert_int_eq(objarena_send_many(queue, blocks, 400, 0), OBJARENA_BATCH_MAX);
	ck_assert_int_eq(objarena_send_many(queue, blocks + 256, 144, OBJARENA_FOREVER), 44);
	ck_assert_int_eq(objarena_release_many(arena, blocks + 300, 100), 100);

	ck_assert_int_eq(objarena_receive_many(queue, received, 400, 0), OBJARENA_BATCH_MAX);
	ck_assert_int_eq(objarena_receive_many(queue, received + 256, 144, OBJARENA_FOREVER), 44);
	for (size_t i = 0; i < 300; i++)
		ASSERT_PATTERN(received[i].data, received[i].size, i);
	ck_assert_int_eq(objarena_release_many(arena, received, 300), 300);
}

ARENA_TEST(a_block_that_is_twice_in_a_batch_is_sent_once, .loops = 2)
{
	struct objarena_queue *queue = MUST(OPEN_QUEUE("q"));
	struct objarena_block twice[2] = { { .data = alloc_filled(arena, EITHER_SIZE, 1) } };

	twice[1] = twice[0];
	ck_assert_int_eq(objarena_send_many(queue, twice, 2, 0), 1);
	expect_message(queue, EITHER_SIZE, 1);
}

ARENA_TEST(dropped_slots_return_to_their_sender)
{
	struct objarena_queue *queue =
		MUST(OPEN_QUEUE("q", .flags = OBJARENA_QUEUE_DROP_OLDEST, .max_items = 2));

	for (int i = 0; i < 1000; i++)
		send_filled(queue, SMALL, i);
	ck_assert_int_eq(info_of_queue(queue).dropped, 998);
	ck_assert_int_eq(info_of_queue(queue).flags, OBJARENA_QUEUE_DROP_OLDEST);
	ck_assert_int_le(in_use(arena), 16 * KIB);
	expect_message(queue, SMALL, 998);
	expect_message(queue, SMALL, 999);
}

ARENA_TEST(a_stream_of_slots_crosses_processes_in_little_memory)
{
	struct objarena_queue *queue = MUST(OPEN_QUEUE("q", .max_items = 50));
	const int count = repeats(5000, 1000);
	pid_t consumer;

	CHILD(consumer) {
		for (int i = 0; i < count; i++)
			expect_message(queue, SMALL, i);
	}
	for (int i = 0; i < count; i++)
		send_filled(queue, SMALL, i);
	child_join(consumer);
	ck_assert_int_le(info_of(arena).peak, 64 * KIB);
}

static int events_of(struct objarena_queue *queue)
{
	struct pollfd entry = { .fd = objarena_queue_fd(queue), .events = POLLIN | POLLOUT };

	OK(entry.fd);
	SYS(poll(&entry, 1, 0));
	return entry.revents;
}

ARENA_TEST(the_descriptor_polls_the_state_and_closes_with_the_handle)
{
	struct objarena_queue *queue = MUST(OPEN_QUEUE("q", .max_items = 1));
	int fd = objarena_queue_fd(queue);

	ck_assert_int_eq(events_of(queue), POLLOUT);
	send_filled(queue, SMALL, 1);
	ck_assert_int_eq(events_of(queue), POLLIN);
	expect_message(queue, SMALL, 1);
	OK(objarena_queue_end(queue));
	ck_assert(events_of(queue) & POLLHUP);
	ck_assert_int_eq(objarena_queue_fd(queue), fd);
	ck_assert_int_eq(fcntl(fd, F_GETFD), FD_CLOEXEC);
	objarena_queue_close(queue);
	ck_assert_int_eq(fcntl(fd, F_GETFD), -1);
}

ARENA_TEST(a_receiver_that_needs_a_peer_learns_of_its_death)
{
	struct objarena_queue *queue = MUST(OPEN_QUEUE("q", .flags = OBJARENA_QUEUE_NEED_PEER));
	pid_t producer;

	CHILD(producer)
		send_filled(queue, SMALL, 1);
	expect_message(queue, SMALL, 1);
	FAILS_NULL(objarena_receive(queue, NULL, PATIENCE_MS), ECONNRESET, "last producer is gone");
	child_join(producer);
}

static void ignore(int signal __attribute__((unused)))
{
}

ARENA_TEST(a_signal_ends_a_wait_unless_its_handler_restarts, .loops = 2)
{
	struct sigaction action = { .sa_handler = ignore, .sa_flags = _i ? SA_RESTART : 0 };
	struct itimerval often = { .it_value.tv_usec = 20000, .it_interval.tv_usec = 20000 };
	struct objarena_queue *queue = MUST(OPEN_QUEUE("q"));

	SYS(sigaction(SIGALRM, &action, NULL));
	SYS(setitimer(ITIMER_REAL, &often, NULL));
	FAILS_NULL(objarena_receive(queue, NULL, _i ? 200 : PATIENCE_MS), _i ? ETIMEDOUT : EINTR,
		   "cannot receive");
	SYS(setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL));
}

static void *receive_one(void *queue)
{
	expect_message(queue, SMALL, 1);
	return NULL;
}

ARENA_TEST(a_thread_that_waits_on_a_queue_does_not_hold_up_a_fork)
{
	struct objarena_queue *queue = MUST(OPEN_QUEUE("q"));
	pthread_t receiver = thread_start(receive_one, queue);
	pid_t child;

	WAIT_UNTIL(info_of_queue(queue).consumers);
	CHILD(child)
		send_filled(queue, SMALL, 1);
	child_join(child);
	thread_join(receiver);
}

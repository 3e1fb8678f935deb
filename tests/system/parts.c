// SPDX-License-Identifier: GPL-2.0
/* Messages in parts. */
#include <pthread.h>

#include "support/probe.h"
#include "support/repeats.h"
#include "support/system.h"

#define SMALL 96
#define LARGE (64 * KIB)
#define KEEP OBJARENA_BLOCK_KEEP

/* For a case with .loops = 2, which then runs once for a slot and once for a region. */
#define EITHER_SIZE (_i ? LARGE : SMALL)

#define open_queue(...)                                                                           \
	(queue = MUST(objarena_queue_open_with(                                                   \
		 arena, "batches",                                                                \
		 &(struct objarena_queue_options){ .size = sizeof(struct objarena_queue_options), \
						   __VA_ARGS__ })))

#define PARTS_TEST(name, ...) TEST(name, .setup = attach, __VA_ARGS__)

static struct objarena *arena;
static struct objarena_queue *queue;
static struct objarena_block parts[OBJARENA_PARTS_MAX + 1];

static void attach(void)
{
	arena = open_arena(.budget = 64 * MIB);
}

/* Slots and regions take turns. */
static size_t size_of_part(size_t index)
{
	return index % 2 && index < 16 ? LARGE : SMALL;
}

static void make_parts(size_t count, uint64_t seed)
{
	for (size_t i = 0; i < count; i++)
		parts[i] = (struct objarena_block){
			.data = alloc_filled(arena, size_of_part(i), seed + i),
		};
}

static void send_new(size_t count, uint64_t seed)
{
	make_parts(count, seed);
	OK(objarena_send_parts(queue, parts, count, PATIENCE_MS));
}

static void check_and_release(size_t count, uint64_t seed)
{
	for (size_t i = 0; i < count; i++)
		ASSERT_PATTERN(parts[i].data, size_of_part(i), seed + i);
	REQUIRE(objarena_release_many(arena, parts, count) == (ssize_t)count, "%s",
		objarena_last_error());
}

static void expect_message(size_t count, uint64_t seed)
{
	ck_assert_int_eq(objarena_receive_parts(queue, parts, ARRAY_SIZE(parts), PATIENCE_MS),
			 count);
	for (size_t i = 0; i < count; i++)
		REQUIRE(parts[i].size == size_of_part(i) &&
				parts[i].flags == OBJARENA_BLOCK_WRITABLE,
			"part %zu has %zu bytes and flags %u", i, parts[i].size, parts[i].flags);
	check_and_release(count, seed);
}

static struct objarena_queue_info totals(void)
{
	struct objarena_queue_info info = { .size = sizeof(info) };

	OK(objarena_queue_get_info(queue, &info));
	return info;
}

static void expect_failure(ssize_t result, int error, const char *words)
{
	ck_assert_int_eq(result, -error);
	ASSERT_CONTAINS(objarena_last_error(), words);
}

static void expect_nothing_in_use(void)
{
	WAIT_UNTIL(objarena_trim(arena) >= 0 && !in_use(arena));
}

PARTS_TEST(messages_of_any_number_of_parts_arrive_whole_and_in_order)
{
	static const size_t counts[] = { 1, 2, 8, 9, OBJARENA_PARTS_MAX, 300, 1 };
	pid_t sender;

	open_queue();
	CHILD(sender)
		for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
			send_new(counts[i], i);
	child_join(sender);
	ck_assert_int_eq(totals().items, ARRAY_SIZE(counts));
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		expect_message(counts[i], i);
	ck_assert(totals().sent == ARRAY_SIZE(counts) && totals().received == ARRAY_SIZE(counts));
	ck_assert(!totals().items && !totals().bytes);
	expect_nothing_in_use();
}

PARTS_TEST(a_kept_part_stays_with_the_sender_and_arrives_read_only, .loops = 2)
{
	void *kept = alloc_filled(arena, EITHER_SIZE, 7);

	open_queue();
	make_parts(1, 1);
	parts[1] = parts[2] = (struct objarena_block){ .data = kept, .flags = KEEP };
	OK(objarena_send_parts(queue, parts, 3, 0));
	OK(objarena_send_parts(queue, parts + 1, 1, 0));
	ck_assert_int_eq(objarena_size(arena, parts[0].data), -ENOENT);

	ck_assert_int_eq(objarena_receive_parts(queue, parts, 3, 0), 3);
	ck_assert(objarena_writable(arena, parts[0].data));
	ck_assert(!objarena_writable(arena, parts[1].data) && parts[1].data == parts[2].data);
	ASSERT_PATTERN(parts[1].data, EITHER_SIZE, 7);
	ck_assert_int_eq(objarena_release_many(arena, parts, 3), 3);

	OK(objarena_release(arena, kept));
	ck_assert_ptr_eq(objarena_receive(queue, NULL, 0), kept);
	OK(objarena_release(arena, kept));
	expect_nothing_in_use();
}

PARTS_TEST(a_block_moves_once_for_each_hold, .loops = 2)
{
	open_queue();
	parts[0].data = parts[1].data = parts[2].data = alloc_filled(arena, EITHER_SIZE, 1);
	expect_failure(objarena_send_parts(queue, parts, 2, 0), ENOENT, "another part moves");
	OK(objarena_hold(arena, parts[0].data, NULL));
	parts[2].flags = KEEP;
	OK(objarena_send_parts(queue, parts, 3, 0));
	ck_assert_int_eq(objarena_size(arena, parts[0].data), -ENOENT);
	ck_assert_int_eq(objarena_receive_parts(queue, parts, 3, 0), 3);
	ck_assert_int_eq(objarena_release_many(arena, parts, 3), 3);
	expect_nothing_in_use();
}

PARTS_TEST(a_refused_message_leaves_every_part_with_the_sender)
{
	void *released = MUST(objarena_alloc(arena, LARGE));

	open_queue(.max_bytes = 2 * LARGE);
	send_new(2, 9);
	make_parts(4, 1);
	OK(objarena_release(arena, released));
	parts[2].flags = KEEP;
	parts[4].data = released;
	expect_failure(objarena_send_parts(queue, parts, 5, 0), ENOENT, format("%p", released));
	parts[4].data = &queue;
	expect_failure(objarena_send_parts(queue, parts, 5, 0), EFAULT, "is not in arena");
	expect_failure(objarena_send_parts(queue, parts, 0, 0), EINVAL, "1 to 1024");
	expect_failure(objarena_send_parts(queue, parts, ARRAY_SIZE(parts), 0), EMSGSIZE,
		       "1025 parts");
	expect_failure(objarena_send_parts(queue, parts, 2, 0), ETIMEDOUT, "stayed full");
	expect_failure(objarena_send_parts(queue, parts, 4, 20), ETIMEDOUT, "stayed full");
	OK(objarena_queue_end(queue));
	expect_failure(objarena_send_parts(queue, parts, 4, 0), EPIPE, "stream has ended");

	ck_assert(totals().items == 1 && totals().bytes == SMALL + LARGE);
	check_and_release(4, 1);
	expect_message(2, 9);
	expect_nothing_in_use();
}

PARTS_TEST(too_little_room_takes_nothing)
{
	open_queue();
	send_new(1, 1);
	send_new(12, 2);
	ck_assert_int_eq(objarena_receive_many(queue, parts, 64, 0), 1);
	check_and_release(1, 1);
	expect_failure(objarena_receive_many(queue, parts, 64, 0), EMSGSIZE, "has 12 parts");
	expect_failure(objarena_receive(queue, NULL, 0) ? 0 : -errno, EMSGSIZE, "has 12 parts");
	expect_failure(objarena_receive_parts(queue, parts, 11, 0), EMSGSIZE, "has 12 parts");
	expect_failure(objarena_receive_parts(queue, parts, 0, 0), EMSGSIZE, "no room");
	ck_assert_int_eq(objarena_receive_parts(queue, parts, 12, 0), 12);
	check_and_release(12, 2);
}

PARTS_TEST(a_receiver_without_room_passes_its_turn_on)
{
	pid_t first, second;

	open_queue();
	CHILD(first)
		ck_assert(!objarena_receive(queue, NULL, PATIENCE_MS) && errno == EMSGSIZE);
	await_sleep_in(first, OBJARENA_IOC_RECEIVE);
	CHILD(second)
		expect_message(20, 1);
	await_sleep_in(second, OBJARENA_IOC_RECEIVE);
	send_new(20, 1);
	child_join(second);
	send_new(2, 1);
	child_join(first);
}

static void *send_three(void *unused)
{
	OK(objarena_send_parts(queue, parts, 3, PATIENCE_MS));
	return unused;
}

PARTS_TEST(a_kept_slot_can_be_used_while_its_message_waits)
{
	struct objarena_block received[3];
	struct objarena_ticket ticket;
	pthread_t sender;

	open_queue(.max_items = 1);
	send_new(3, 1);
	make_parts(3, 2);
	parts[2].flags = KEEP;
	ck_assert_int_eq(pthread_create(&sender, NULL, send_three, NULL), 0);
	sleep_ms(200);
	OK(objarena_share(arena, parts[2].data, 0, &ticket));
	ck_assert_int_eq(totals().sent, 1);
	ck_assert_int_eq(objarena_receive_parts(queue, received, 3, 0), 3);
	pthread_join(sender, NULL);
	ck_assert_int_eq(objarena_receive_parts(queue, received, 3, 0), 3);
	ASSERT_PATTERN(received[2].data, SMALL, 4);
}

PARTS_TEST(a_full_queue_drops_whole_messages)
{
	open_queue(.max_bytes = 5 * LARGE, .flags = OBJARENA_QUEUE_DROP_OLDEST);
	for (uint64_t seed = 1; seed <= 5; seed++)
		send_new(4, seed);
	ck_assert(totals().items == 2 && totals().dropped == 3);
	ck_assert_int_eq(totals().bytes, 4 * (SMALL + LARGE));
	expect_message(4, 4);
	expect_message(4, 5);
	expect_nothing_in_use();
}

PARTS_TEST(a_message_that_is_put_back_is_the_oldest_whatever_has_happened_since)
{
	struct objarena_block received[3];

	open_queue(.max_items = 1);
	send_new(3, 1);
	make_parts(2, 2);
	expect_failure(objarena_put_back(queue, parts, 2), ERANGE, "no receive to undo");
	ck_assert_int_eq(objarena_receive_parts(queue, received, 3, 0), 3);
	OK(objarena_send_parts(queue, parts, 2, 0));
	OK(objarena_queue_end(queue));

	OK(objarena_put_back(queue, received, 3));
	ck_assert(totals().items == 2 && totals().sent == 2 && totals().received == 0);
	expect_message(3, 1);
	expect_message(2, 2);
	expect_nothing_in_use();
}

PARTS_TEST(a_message_that_is_put_back_wakes_a_receiver)
{
	pid_t other;

	open_queue();
	send_new(3, 1);
	ck_assert_int_eq(objarena_receive_parts(queue, parts, 3, 0), 3);
	CHILD(other) {
		ck_assert_int_eq(objarena_receive_parts(queue, parts, 3, PATIENCE_MS), 3);
		check_and_release(3, 1);
	}
	await_sleep_in(other, OBJARENA_IOC_RECEIVE);
	OK(objarena_put_back(queue, parts, 3));
	child_join(other);
}

static void send_large_parts(const char *middle_tag)
{
	for (size_t i = 0; i < 3; i++) {
		OK(objarena_push_tag(i == 1 ? middle_tag : NULL));
		parts[i] = (struct objarena_block){ .data = alloc_filled(arena, LARGE, i) };
		OK(objarena_pop_tag());
	}
	OK(objarena_send_parts(queue, parts, 3, 0));
}

static int64_t dry_release(const char *selector)
{
	return json_int(arenactl_json(0, "release %s %s --idle 0s --force --dry-run", case_name(),
				      selector),
			"moved_bytes");
}

PARTS_TEST(releasing_one_part_drops_its_message_and_no_other)
{
	open_queue();
	send_large_parts("before");
	send_large_parts("unwanted");
	send_large_parts("after");
	ck_assert_int_eq(dry_release("--site unwanted"), 3 * LARGE);
	ck_assert_int_eq(dry_release("--all"), 9 * LARGE);
	ASSERT_CONTAINS(arenactl(0, "release %s --site unwanted --idle 0s --force", case_name()),
			"192 KiB");
	ck_assert(totals().items == 2 && totals().dropped == 1 && totals().bytes == 6 * LARGE);
	ck_assert_int_eq(in_use(arena), 6 * LARGE);
	for (int i = 0; i < 2; i++)
		ck_assert_int_eq(objarena_receive_parts(queue, parts, 8, 0), 3);
}

PARTS_TEST(a_ticket_in_parts_ends_whole_by_a_release_or_with_its_tether, .loops = 2)
{
	struct objarena_ticket ticket;
	pid_t sender;

	CHILD(sender) {
		make_parts(3, 1);
		OK(objarena_push_tag("unwanted"));
		parts[3].data = alloc_filled(arena, LARGE, 1);
		OK(objarena_pop_tag());
		OK(objarena_share_parts(arena, parts, 4, _i ? OBJARENA_SHARE_TETHERED : 0,
					&ticket));
		objarena_close(arena);
	}
	child_join(sender);
	if (!_i) {
		ck_assert_int_eq(dry_release("--site unwanted"), 2 * LARGE);
		arenactl(0, "release %s --site unwanted --idle 0s", case_name());
	}
	expect_nothing_in_use();
}

PARTS_TEST(every_part_is_backlog_for_a_live_consumer)
{
	json_object *regions;

	open_queue(.flags = OBJARENA_QUEUE_CONSUMER);
	send_large_parts("middle");
	regions = arenactl_json(0, "regions %s", case_name());
	ck_assert_int_eq(json_count(regions, "regions"), 3);
	JSON_FOR_EACH(region, regions, "regions")
		ck_assert(json_flag(region, "backlog"));
	ck_assert_int_eq(json_int(books_of(id_of(arena)), "queues/0/items"), 1);
}

/* A message's first word says how many parts it has, and is the seed of the others. */
static void send_for_ever(void)
{
	for (uint64_t count = 2;; count = 2 + (count + 5) % 19) {
		make_parts(count, count);
		*(uint64_t *)parts[0].data = count;
		OK(objarena_send_parts(queue, parts, count, OBJARENA_FOREVER));
	}
}

static bool receive_whole(int timeout_ms)
{
	ssize_t count = objarena_receive_parts(queue, parts, ARRAY_SIZE(parts), timeout_ms);

	if (count == -ETIMEDOUT)
		return false;
	REQUIRE(count > 0 && *(uint64_t *)parts[0].data == (uint64_t)count, "%zd parts came",
		count);
	pattern_fill(parts[0].data, SMALL, (uint64_t)count);
	check_and_release((size_t)count, (uint64_t)count);
	return true;
}

PARTS_TEST(killing_senders_and_receivers_tears_no_message)
{
	unsigned int seed = 1;
	pid_t sender, receiver;

	open_queue(.max_bytes = 2 * MIB);
	for (int round = 0; round < repeats(20, 5); round++) {
		uint64_t received = totals().received;

		CHILD(sender)
			send_for_ever();
		CHILD(receiver)
			while (receive_whole(OBJARENA_FOREVER))
				;
		WAIT_UNTIL(totals().received > received);
		sleep_ms(rand_r(&seed) % 20);
		child_kill(round % 2 ? sender : receiver);
		child_kill(round % 2 ? receiver : sender);
	}
	while (receive_whole(0))
		;
	ck_assert(totals().sent == totals().received && !totals().bytes);
	expect_nothing_in_use();
}

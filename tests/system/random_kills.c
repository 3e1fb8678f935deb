// SPDX-License-Identifier: GPL-2.0
/* Producers, consumers and arenactl die at random moments around one queue. */
#include <stdatomic.h>

#include "support/pile.h"
#include "support/probe.h"
#include "support/repeats.h"
#include "support/system.h"

#define PRODUCERS 2
#define WORKERS 4
#define MOST_MESSAGES (16 << 20)
#define KILLS_PER_SPILLER 20

/* The budget is so small that producers also die while they wait for it. */
#define BALLAST MIB
#define BUDGET (BALLAST + 512 * KIB)
#define BOUND (256 * KIB)

static struct {
	atomic_ulong next_number;
	atomic_ulong steps[WORKERS]; /* messages that the present worker has handled */
	atomic_uchar sent[MOST_MESSAGES], received[MOST_MESSAGES];
} * tally;

static struct objarena *arena;
static struct objarena_queue *queue;
static pid_t workers[WORKERS];
static unsigned int seed;

static size_t size_of(uint64_t number)
{
	return number % 4 ? 64 + number % 97 * 8 : 16 * KIB + number % 31 * 5000;
}

static bool produce(void)
{
	uint64_t number = tally->next_number++;
	uint64_t *message = MUST(objarena_alloc(arena, size_of(number)));
	int error;

	REQUIRE(number < MOST_MESSAGES, "the tally is full");
	pattern_fill(message, size_of(number), number);
	*message = number;
	error = objarena_send(queue, message, OBJARENA_FOREVER);
	REQUIRE(!error || error == -EPIPE, "%s", objarena_last_error());
	tally->sent[number] = !error;
	return !error;
}

static bool consume(void)
{
	static uint64_t copy[256 * KIB / sizeof(uint64_t)];
	size_t size;
	const uint64_t *message = objarena_receive(queue, &size, OBJARENA_FOREVER);
	uint64_t number;

	if (!message) {
		REQUIRE(errno == EPIPE, "%s", objarena_last_error());
		return false;
	}
	number = *message;
	REQUIRE(number < tally->next_number && size == size_of(number), "%lu is torn", number);
	pattern_fill(copy, size, number);
	REQUIRE(!memcmp(message + 1, copy + 1, size - sizeof(number)), "%lu is torn", number);
	REQUIRE(!tally->received[number]++, "%lu came twice", number);
	OK(objarena_release(arena, message));
	return true;
}

static void start_worker(int index)
{
	tally->steps[index] = 0;
	CHILD(workers[index]) {
		OK(objarena_drop_inherited(arena));
		while (index < PRODUCERS ? produce() : consume())
			tally->steps[index]++;
	}
}

/* Returns its index. One in eight may die while it starts, and the others prove to be at work. */
static int kill_worker(void)
{
	int index = rand_r(&seed) % WORKERS;
	unsigned long steps = tally->steps[index];

	if (rand_r(&seed) % 8)
		WAIT_UNTIL(tally->steps[index] > steps);
	usleep(rand_r(&seed) % 2000);
	child_kill(workers[index]);
	start_worker(index);
	return index;
}

/* Returns whether the signal came in time, after the job had begun and before arenactl's exit. */
static bool kill_spiller(struct pile *ballast)
{
	struct command spill;

	pile_verify(ballast);
	ballast->seed++;
	for (size_t i = 0; i < ballast->count; i++)
		pattern_fill(ballast->blocks[i], ballast->size, ballast->seed + i);

	spill = command_start("arenactl spill %s --all", case_name());
	for (int64_t start = now_ms(); !info_of(arena).spilled; usleep(500))
		if (now_ms() - start > PATIENCE_MS)
			ck_abort_msg("no spill: %s", peek_descriptor(spill.err_fd));
	usleep(rand_r(&seed) % 3000);
	SYS(kill(spill.pid, SIGKILL));
	spill = command_finish(spill);
	REQUIRE(spill.status != 1, "%s", spill.err);
	return spill.status == 128 + SIGKILL;
}

/* A consumer's death may take the one message that it had, and a producer's hide one send. */
static void assert_no_message_is_missing(json_object *books, int producer_kills, int consumer_kills)
{
	int64_t sent = 0, received = 0, missing = 0;

	for (unsigned long number = 0; number < tally->next_number; number++) {
		sent += tally->sent[number];
		received += tally->received[number];
		missing += tally->sent[number] && !tally->received[number];
	}
	test_note("%jd messages, of which %jd died with a consumer", (intmax_t)sent,
		  (intmax_t)missing);
	ck_assert_int_le(missing, consumer_kills);
	ck_assert_int_eq(json_int(books, "queues/0/sent"), json_int(books, "queues/0/received"));
	ck_assert_int_le(json_int(books, "queues/0/sent") - sent, producer_kills);
	ck_assert_int_le(json_int(books, "queues/0/received") - received, consumer_kills);
}

TEST(random_kills_tear_no_message_leave_nobody_stuck_and_keep_the_books, .timeout = 900)
{
	static const char *const zeroes[] = { "in_use_bytes", "spilled_bytes", "regions", "waiters",
					      "queues/0/bytes" };
	int total = repeats(1000, 60), producers = 0, consumers = 0, spillers = 0;
	struct pile ballast;
	json_object *books;

	seed = strtoul(getenv("SEED") ?: "1", NULL, 0);
	test_note("SEED=%u", seed);
	tally = shared_memory(sizeof(*tally));
	arena = open_arena(.budget = BUDGET, .when_full = OBJARENA_FULL_WAIT);
	queue = MUST(objarena_queue_open(arena, "batches", BOUND));
	ballast = pile_up(arena, "ballast.py", 16, BALLAST / 16);
	for (int i = 0; i < WORKERS; i++)
		start_worker(i);

	for (int turn = 1; producers + consumers + spillers < total; turn++) {
		if (turn % KILLS_PER_SPILLER == 0)
			spillers += kill_spiller(&ballast);
		else if (kill_worker() < PRODUCERS)
			producers++;
		else
			consumers++;
		if (turn % 150 == 0)
			books_of(id_of(arena));
	}
	test_note("killed %d producers, %d consumers and %d of arenactl", producers, consumers,
		  spillers);
	ck_assert_int_gt(spillers, 0);

	OK(objarena_queue_end(queue));
	for (int i = 0; i < WORKERS; i++)
		child_join(workers[i]);
	pile_verify(&ballast);
	pile_release(&ballast);
	WAIT_UNTIL(figure_of(arena, OBJARENA_A_CLIENTS) == 1 && !in_use(arena));
	WAIT_UNTIL(!figure_of(arena, OBJARENA_A_STORED));
	books = books_of(id_of(arena));
	for (size_t i = 0; i < ARRAY_SIZE(zeroes); i++)
		ck_assert_msg(!json_int(books, zeroes[i]), "%s is not 0", zeroes[i]);
	assert_no_message_is_missing(books, producers, consumers);
}

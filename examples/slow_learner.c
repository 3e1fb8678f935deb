// SPDX-License-Identifier: GPL-2.0
/*
 * Four samplers outrun their learner. A queue that is bounded in bytes makes them wait, and
 * 'arenactl stat' shows its depth, its rates and who is behind. Ctrl-C ends the stream.
 */
#include <errno.h>
#include <objarena.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SAMPLERS 4
#define QUEUE_BYTES (4 << 20)
#define SMALLEST_BATCH 240000
#define LARGEST_BATCH 310000
#define LEARNING_STEP_US 50000

static volatile sig_atomic_t interrupted;

static void interrupt(int number)
{
	interrupted = number;
}

static void require(bool success)
{
	if (!success) {
		fprintf(stderr, "%s\n", objarena_last_error());
		exit(EXIT_FAILURE);
	}
}

static void sample(struct objarena *arena, struct objarena_queue *batches, unsigned int seed)
{
	int err;

	require(!objarena_set_label(arena, "sampler"));
	do {
		size_t size = SMALLEST_BATCH + rand_r(&seed) % (LARGEST_BATCH - SMALLEST_BATCH);
		unsigned char *batch = objarena_alloc(arena, size);

		require(batch);
		memset(batch, (unsigned char)size, size);
		err = objarena_send(batches, batch, OBJARENA_FOREVER);
	} while (!err);
	require(err == -EPIPE);
	objarena_close(arena);
	exit(EXIT_SUCCESS);
}

/* Returns how many batches arrived whole. */
static unsigned long learn(struct objarena *arena, struct objarena_queue *batches)
{
	const unsigned char *batch;
	unsigned long whole = 0;
	size_t size;

	while ((batch = objarena_receive(batches, &size, OBJARENA_FOREVER))) {
		whole += batch[0] == (unsigned char)size && !memcmp(batch, batch + 1, size - 1);
		usleep(LEARNING_STEP_US);
		require(!objarena_release(arena, batch));
		if (interrupted)
			require(!objarena_queue_end(batches));
	}
	require(errno == EPIPE);
	return whole;
}

int main(void)
{
	struct objarena_options options = { .size = sizeof(options),
					    .flags = OBJARENA_OPEN_EXCLUSIVE,
					    .label = "learner" };
	struct objarena_queue_info info = { .size = sizeof(info) };
	struct objarena *arena = objarena_open("agents", &options);
	struct objarena_queue *batches;
	unsigned long whole;

	require(arena);
	batches = objarena_queue_open(arena, "batches", QUEUE_BYTES);
	require(batches);
	signal(SIGINT, interrupt);
	for (unsigned int seed = 0; seed < SAMPLERS; seed++)
		if (!fork())
			sample(arena, batches, seed);

	puts("Try 'arenactl stat agents'. Then press Ctrl-C.");
	fflush(stdout);
	whole = learn(arena, batches);
	while (wait(NULL) > 0)
		;
	require(!objarena_queue_get_info(batches, &info));
	printf("%lu of %lu batches arrived whole.\n", whole, (unsigned long)info.sent);
	objarena_close(arena);
	return whole == info.sent ? EXIT_SUCCESS : EXIT_FAILURE;
}

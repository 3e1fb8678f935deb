// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "train.h"

#define STEP_MICROSECONDS 50000
#define PIN_EVERY 4

static volatile sig_atomic_t asked_to_finish;

static void ask_to_finish(int number)
{
	asked_to_finish = number;
}

static void compare(const struct job *job, const struct batch *batch)
{
	if (!input_matches(&job->input, batch))
		errx(1, "batch %" PRIu64 " differs from the input", batch->number);
}

/* The first mistake: only the batch's number was wanted, but this keeps all of it. */
static void remember(const struct job *job, const struct batch *batch)
{
	require(!objarena_hold(job->arena, batch, NULL));
}

/* The second: nothing unpins it. */
static void upload(const struct job *job, const struct batch *batch)
{
	require(!objarena_pin(job->arena, batch, BATCH_SIZE));
}

/* Trains until it has had SIGUSR1 and seen all of the input. Then it reads its history back. */
void learn(const struct job *job, size_t history_size)
{
	const struct batch **history = calloc(history_size, sizeof(*history));
	size_t unseen = (job->input.size + BATCH_DATA_SIZE - 1) / BATCH_DATA_SIZE;
	size_t first_epoch = unseen, step;

	if (!history)
		err(1, "cannot make the history");
	signal(SIGUSR1, ask_to_finish);
	for (step = 0; step < history_size || unseen || !asked_to_finish; step++) {
		const struct batch *batch = objarena_receive(job->batches, NULL, OBJARENA_FOREVER);

		require(batch);
		compare(job, batch);
		unseen -= batch->number < first_epoch;
		if (step < history_size) {
			history[step] = batch;
			remember(job, batch);
			if (step % PIN_EVERY == 0)
				upload(job, batch);
		} else if (!asked_to_finish) {
			usleep(STEP_MICROSECONDS);
		}
		require(!objarena_release(job->arena, batch));
	}
	require(!objarena_queue_end(job->batches));

	for (size_t i = 0; i < history_size; i++)
		compare(job, history[i]);
	printf("learner: trained on %zu batches, and read back the %zu that it kept.\n"
	       "learner: every byte matches the input.\n",
	       step, history_size);
	free(history);
}

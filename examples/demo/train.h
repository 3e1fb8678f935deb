/* SPDX-License-Identifier: GPL-2.0 */
/* A training job with two mistakes, both in learner.c. */
#ifndef TRAIN_H
#define TRAIN_H

#include <objarena.h>

#define SAMPLERS 4
#define BATCH_SIZE 5439870

struct batch {
	uint64_t number;
	char data[];
};

#define BATCH_DATA_SIZE (BATCH_SIZE - sizeof(struct batch))

/* The input is read as an endless stream: after its last byte comes its first again. */
struct input {
	const char *bytes;
	size_t size;
};

struct input input_open(const char *path);
void input_fill(const struct input *input, struct batch *batch, uint64_t number);
bool input_matches(const struct input *input, const struct batch *batch);

struct job {
	struct input input;
	struct objarena *arena;
	struct objarena_queue *batches;
};

/* Ends the process with the library's last error, unless @ok. */
void require(bool ok);

void sample(const struct job *job, unsigned int sampler);
void learn(const struct job *job, size_t history_size);

#endif

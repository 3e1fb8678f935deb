// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "train.h"

/* Sends every fourth batch of the input, until the learner ends the stream. */
void sample(const struct job *job, unsigned int sampler)
{
	int err = objarena_set_label(job->arena, "sampler");

	for (uint64_t number = sampler; !err; number += SAMPLERS) {
		struct batch *batch = objarena_alloc(job->arena, BATCH_SIZE);

		require(batch);
		input_fill(&job->input, batch, number);
		err = objarena_send(job->batches, batch, OBJARENA_FOREVER);
	}
	require(err == -EPIPE);
}

// SPDX-License-Identifier: GPL-2.0
/* Usage: train ARENA FILE HISTORY_SIZE. Forks the samplers, and is the learner. */
#include <err.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "train.h"

void require(bool ok)
{
	if (!ok)
		errx(1, "%s", objarena_last_error());
}

static void start_sampler(const struct job *job, unsigned int sampler)
{
	pid_t learner = getpid(), pid = fork();

	if (pid < 0)
		err(1, "cannot start a sampler");
	if (pid)
		return;
	/* A sampler does not outlive the learner. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() == learner)
		sample(job, sampler);
	objarena_close(job->arena);
	exit(0);
}

int main(int argc, char **argv)
{
	const struct objarena_options options = {
		.size = sizeof(options),
		.flags = OBJARENA_OPEN_EXCLUSIVE,
		.label = "learner",
		.budget = 512 << 20,
	};
	const struct objarena_queue_options queue_options = {
		.size = sizeof(queue_options),
		.flags = OBJARENA_QUEUE_NEED_PEER,
		.max_bytes = 2 * BATCH_SIZE,
	};
	int status, failures = 0;
	struct job job;

	if (argc != 4 || atoi(argv[3]) < 1)
		errx(2, "usage: train ARENA FILE HISTORY_SIZE");
	job.input = input_open(argv[2]);
	job.arena = objarena_open(argv[1], &options);
	require(job.arena);
	job.batches = objarena_queue_open_with(job.arena, "batches", &queue_options);
	require(job.batches);

	for (unsigned int sampler = 0; sampler < SAMPLERS; sampler++)
		start_sampler(&job, sampler);
	learn(&job, atoi(argv[3]));

	while (wait(&status) > 0)
		failures += status != 0;
	objarena_close(job.arena);
	return failures ? 1 : 0;
}

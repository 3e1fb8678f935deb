/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Nothing in a signal tells who else was sent it. An idle process beside the command can: it has had
 * that signal too, or not. One in arenactl's process group gets what is sent to the group, such as
 * Ctrl-C's. One outside gets only what is sent to every process of the job, as systemd and Slurm do.
 */
#ifndef ARENACTL_RUN_WITNESS_H
#define ARENACTL_RUN_WITNESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct witness {
	pid_t pid; /* not positive if there is none, and then it has seen nothing */
	int socket;
	bool outside;
};

/*
 * A stopped arenactl can pass nothing on, so the outside witness stops the command for it. It tells
 * of that by a sighting of SIGSTOP, which cannot otherwise be seen.
 */
struct sighting {
	int number;
	pid_t sender;
	uint64_t time_ns;
};

/* All signals must be blocked. */
void witness_start(struct witness *witness);
void witness_stop(struct witness *witness);

/* For when somebody else has reaped it. */
void witness_replace(struct witness *witness);

/* After the question, witness_answer() gives all that it has seen, until it returns false. */
void witness_ask(struct witness *witness, pid_t command);
bool witness_answer(struct witness *witness, struct sighting *sighting);

/* Its letter in /proc, such as 'T' for a process that is stopped; or '?'. */
char process_state(pid_t pid);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* Runs a command so that, to its caller and to itself, arenactl seems not to be there. */
#ifndef ARENACTL_RUN_CHILD_H
#define ARENACTL_RUN_CHILD_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#include "run/relay.h"

struct child {
	pid_t pid;
	int status; /* as from waitpid(), once it has ended */
	bool stopped;
	int terminal; /* that the command may be given, or -1 */
	struct relay relay;
};

/*
 * From now on arenactl blocks all signals, and child_wait() passes them on. The command gets
 * @variables, "NAME=VALUE" each, added to its environment, and all inherited descriptors but stderr
 * to itself. Returns 0, or why it could not start.
 */
int child_start(struct child *child, char *const *argv, char *const *variables);

/*
 * Until the command has ended. It also reaps any other child, as the first process must, and
 * continues @helper if that was stopped with the job and then left behind.
 */
void child_wait(struct child *child, pid_t helper);

/* Ends arenactl as the command ended: with its status, or by its signal. */
__attribute__((noreturn)) void exit_as(int status);

#endif

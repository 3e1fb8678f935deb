/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Passes arenactl's signals on to the command, but for those that reach it by themselves. A sender
 * that goes through all of a job's processes may come to arenactl first, so a signal is held back
 * until that sender has had the time to reach a witness.
 *
 * There would be nothing to pass on if the command took arenactl's own pid. But then the caller
 * would learn of a kill before the report was written, and a container would end without one.
 */
#ifndef ARENACTL_RUN_RELAY_H
#define ARENACTL_RUN_RELAY_H

#include <signal.h>

#include "run/witness.h"

#define MOST_HELD_SIGNALS 256

struct held_signal {
	int number, code;
	pid_t sender;
	union sigval value;
	uint64_t arrived_ns, due_ns;
	bool to_group; /* to arenactl's, which the command has left */
};

/* The sightings of one signal that none of arenactl's own has been matched with yet. */
struct unmatched {
	unsigned int count;
	struct sighting last;
};

struct relay {
	pid_t command;
	struct witness inside, outside;
	struct unmatched to_command[NSIG], to_group[NSIG];
	struct held_signal held[MOST_HELD_SIGNALS]; /* oldest first */
	size_t count;
	uint64_t looked_ns; /* at the senders */
	int stop_signal; /* one that was sent to the job, which stops once the command does; or 0 */
};

/* Before the command is forked. All signals must be blocked from here on. */
void relay_start(struct relay *relay);

/* Once it is: what the witnesses have seen so far may not have reached it. */
void relay_aim(struct relay *relay, pid_t command);

/* Does what is due. It returns after any signal, SIGCHLD too, and after @most_ns at the latest. */
void relay_step(struct relay *relay, uint64_t most_ns);

/* For each child that has been reaped. */
void relay_note_end(struct relay *relay, pid_t pid);

void relay_stop(struct relay *relay);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* The watcher's end of tools/heap/handover.h. */
#ifndef ARENACTL_RUN_RECEIVER_H
#define ARENACTL_RUN_RECEIVER_H

#include "heap/heap.h"
#include "run/remarks.h"
#include "tools/heap/handover.h"

#define MOST_WAITING 128

struct receiver {
	int listener; /* -1 if there is none: a process that needs it is then seen as untracked */
	char key[HANDOVER_KEY_LENGTH + 1];
	pid_t command;
	uid_t other_user; /* the last that the job was seen to have, or 0 */
	/* Connections whose messages have yet to come, the oldest first. */
	int waiting[MOST_WAITING];
	size_t waiting_count;
};

/* Before the command starts. Messages queue up until they are taken. */
void receiver_open(struct receiver *receiver, const char *directory);
void receiver_close(struct receiver *receiver);

/* Takes those that have come, and does not wait. */
void receiver_take(struct receiver *receiver, struct heap_reader *reader, struct remarks *remarks);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An arena whose lock stays taken. A cgroup far over memory.high sleeps at each allocation, also under
 * that lock.
 */
#ifndef TESTS_SYSTEM_SUPPORT_STALL_H
#define TESTS_SYSTEM_SUPPORT_STALL_H

#include <stdbool.h>
#include <sys/types.h>

#include "raw.h"

enum stall_owner {
	STALL_BY_ALICE,
	STALL_BY_A_CONTAINERS_ROOT,
	STALL_BY_THE_CALLERS_USER,
};

/* The arena has the case's name, a budget of 16 MiB, a block of 8 MiB, and one event, a refusal. */
struct stall {
	uint64_t arena;
	const char *cgroup;
	pid_t pid; /* of its one client */
};

struct stall stall_prepare(enum stall_owner owner);
void stall_begin(const struct stall *stall);

/* Fails the case unless the arena is still locked. */
void stall_end(const struct stall *stall);

/* Kills the client, and waits until its arena has ended. */
void stall_finish(const struct stall *stall);

/* Gives the client a ledger that takes megabytes to copy or to report. */
void hold_at_many_sites(struct raw_client *client);

bool is_throttled_in_the_module(pid_t pid);

#endif

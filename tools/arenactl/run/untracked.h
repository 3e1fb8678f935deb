/* SPDX-License-Identifier: GPL-2.0 */
/* Looks in /proc for descendants that have no file, and could not even say so. */
#ifndef ARENACTL_RUN_UNTRACKED_H
#define ARENACTL_RUN_UNTRACKED_H

#include <sys/types.h>

#include "heap/heap.h"

/* Empty when zeroed. */
struct suspects {
	struct pool pool;
	struct list processes;
};

/*
 * For each reading; for the last, @command is 0. Returns, from @pool, texts such as "tool is linked
 * statically".
 */
struct list find_untracked(struct pool *pool, struct suspects *suspects, const struct heap_run *run,
			   pid_t command);

#endif

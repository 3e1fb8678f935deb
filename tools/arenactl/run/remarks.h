/* SPDX-License-Identifier: GPL-2.0 */
/* What the user should know beside the verdicts: who was killed, and what could not be tracked. */
#ifndef ARENACTL_RUN_REMARKS_H
#define ARENACTL_RUN_REMARKS_H

#include <sys/types.h>

#include "heap/heap.h"
#include "run/untracked.h"

/* Empty when zeroed. */
struct remarks {
	struct pool pool;
	struct list unseen; /* as in struct heap_run */
	struct list sentences; /* the others: escaped, and each only once */
	struct list cgroups;
	struct suspects suspects;
	bool any_tracked;
};

/* @what is "tool is linked statically". */
void remark_on_untracked(struct remarks *remarks, const char *what);

/* Says nothing of a program that is not there, or that the sampler can enter. */
void remark_on_program(struct remarks *remarks, const char *name);

/* For each reading; for the last, @command is 0. */
void remark_on_run(struct remarks *remarks, const struct heap_run *run, pid_t command);

/* For a descendant that is still running when the run ends. */
void remark_on_survivor(struct remarks *remarks, const struct heap_process *process);

/* @status is the command's, as from waitpid(). */
void remark_on_end(struct remarks *remarks, int status);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* Sentences on what a run could not see. While there is one, no report gives an all-clear. */
#ifndef ARENACTL_HEAP_UNSEEN_H
#define ARENACTL_HEAP_UNSEEN_H

#include "heap/heap.h"

struct tracked;

/* What is not tracked in @process, as its caveat; or NULL. */
const char *unseen_in(struct pool *pool, const struct tracked *tracked,
		      const struct run_place *place, const struct heap_process *process);

/* Copies @sentence to @unseen, unless that has it already, or has plenty. */
void unseen_add(struct pool *pool, struct list *unseen, const char *sentence);

#endif

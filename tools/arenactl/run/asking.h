/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Asks for the keepers of growing sites while the job runs, so that they are known if it is killed.
 * A job that does not grow is never asked.
 */
#ifndef ARENACTL_RUN_ASKING_H
#define ARENACTL_RUN_ASKING_H

#include "heap/heap.h"

/* Empty when zeroed. */
struct asking {
	struct pool pool;
	struct list sites;
	void *index;
};

void ask_about_growth(struct asking *asking, struct heap_reader *reader,
		      const struct heap_run *run);
void asking_free(struct asking *asking);

#endif

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A site's keeper: of the containers above its blocks, the one that explains them. */
#ifndef HEAP_KEEPERS_CHOICE_H
#define HEAP_KEEPERS_CHOICE_H

#include "containers.h"

/* tools/arenactl/heap/heap.h explains the members. */
struct keeper {
	uint32_t site;
	char path[PATH_SIZE], type[sizeof(struct name)], consumer[PATH_SIZE];
	uint64_t items, bound; /* both are sums over @containers, and 0 is no bound */
	uint32_t containers;
	bool queue;
	double share;
};

/*
 * @site is an index into the walk's sites, and @weight is what counts as all of it. @sizes has the
 * sizes of the site's containers from search to search, as the one that grows is the best answer.
 * Returns false if there is no keeper.
 */
bool choose_keeper(const struct walk *walk, uint32_t site, uint64_t weight, struct index *sizes,
		   struct keeper *keeper);

#endif

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The keeper search. It runs no Python code, makes and changes no object, and neither raises nor
 * takes an exception. Call it with the GIL, where the collector could run, and with counting paused.
 */
#ifndef HEAP_KEEPERS_SEARCH_H
#define HEAP_KEEPERS_SEARCH_H

#include "../tracker.h"
#include "choice.h"

#define SEARCH_NS (NS_PER_SECOND / 10)

/* Empty when zeroed. */
struct keepers {
	VECTOR(struct keeper) all;
};

/*
 * Looks for the keepers of up to HEAP_REQUEST_SITES of the heap's sites, and publishes all that are
 * known. A @final search forgets none: the functions that kept things have returned by then.
 */
void search_heap(const uint32_t *sites, size_t count, bool final);

/*
 * The same for other memory, whose sites the caller numbers. Unless the blocks are @all_alive, only
 * those that are found count, and the libraries' globals are not searched.
 */
void search_blocks(const struct site_block *blocks, size_t count, bool all_alive, uint64_t limit_ns,
		   struct keepers *keepers);

/* Appends the instances of @type that the user's code can reach. False is an exception. */
bool search_instances(const py_object *type, py_object *list);

#endif

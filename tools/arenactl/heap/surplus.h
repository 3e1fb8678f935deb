/* SPDX-License-Identifier: GPL-2.0 */
/* Anonymous memory of a process that the sampler has not seen, as from Go's raw system calls. */
#ifndef ARENACTL_HEAP_SURPLUS_H
#define ARENACTL_HEAP_SURPLUS_H

#include "heap/heap.h"
#include "tools/heap/format.h"

/* Less may be threads' stacks, libraries' data and the allocator's own. */
#define LEAST_SURPLUS_BYTES (32 << 20)

/* Empty when zeroed. */
struct surplus {
	uint64_t inherited, resident; /* @resident is 0 once it has been compared */
	uint64_t explained; /* the most that its sites could ever account for */
	bool suspected, found;
};

/* For a live process, at a reading that has measured all its mappings. */
void surplus_measure(struct surplus *surplus, struct pool *pool, const struct heap_header *header);

/* After each reading. Sets @found, for good. */
void surplus_compare(struct surplus *surplus, const struct heap_process *process);

#endif

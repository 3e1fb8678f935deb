/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A handle on one of the kernel's queues. */
#ifndef OA_QUEUE_H
#define OA_QUEUE_H

#include "arena.h"

struct objarena_queue {
	struct objarena *arena;
	uint64_t id;
	uint64_t max_bytes;
	uint64_t max_items;
	bool drops_oldest;
	bool needs_peer;
	int poll_fd; /* lock; -1 until it is asked for */
	struct cds_list_head node; /* lock; in the arena */
	char name[OA_ESCAPED_SIZE(OBJARENA_NAME_SIZE)]; /* escaped, for messages */
};

/* Frees the handles of a closing arena. Under the lock. */
void oa_queues_free(struct objarena *arena);

#endif

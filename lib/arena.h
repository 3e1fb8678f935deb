/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* This process as a client of one arena. */
#ifndef OA_ARENA_H
#define OA_ARENA_H

#include <objarena.h>

#include "bin.h"
#include "device.h"
#include "error.h"
#include "text.h"

struct objarena {
	/* Constant while it is open, but for @fd in the child of a fork. */
	char *writable;
	char *read_only;
	uint64_t span;
	uint64_t slab_span;
	_Atomic(struct oa_slab *) *slabs; /* RCU; those that it holds, by offset */
	int64_t heap_credit; /* how far a heap may shrink before it gives back its empty slabs */
	uint64_t id;
	int fd;

	atomic_bool may_ask_for_spill; /* once that has been checked */
	atomic_bool paused; /* set under the lock, with the gates of all its heaps */
	_Atomic(struct oa_ledger_sites *) sites; /* RCU */
	struct oa_bin frozen_bin;

	/* Under the lock. */
	struct cds_list_head node; /* in oa_arenas */
	struct cds_list_head heaps;
	struct cds_list_head frozen;
	struct cds_list_head inherited;
	struct cds_list_head queues;
	char *copy_on_write; /* mapped for the first private view */
	void *views; /* a tree of <search.h> */

	/* Under the lock of open.c. */
	unsigned long opens;
	int spare_fd; /* keeps a number free for @child_fd; may be negative */
	int child_fd; /* during a fork; or -errno */
	char *anchor; /* in a child: a page mapped from @fd, which keeps the client if that is closed */
	bool lost; /* in a child that could not become a client */

	char name[OA_ESCAPED_SIZE(OBJARENA_NAME_SIZE)]; /* escaped, for messages */

	_Alignas(OA_CACHE_LINE) atomic_size_t nr_slabs;
	atomic_size_t nr_entered; /* slots of its slabs that are entering or entered */
};

/* Changed under both locks. */
extern struct cds_list_head oa_arenas;

/* Begins a read section in which no slab of @arena changes its heap or bin. */
static inline void oa_arena_enter(struct objarena *arena)
{
	for (oa_read_lock(); oa_unlikely(oa_load_acquire(&arena->paused)); oa_read_lock()) {
		oa_read_unlock();
		oa_wait_for_lock();
	}
}

/*
 * Call this between gaining a hold and telling the caller. A hold that was gained too late for a
 * fork in another thread must not get into the memory that the child starts with.
 */
static inline void oa_arena_wait_for_fork(struct objarena *arena)
{
	if (oa_unlikely(arena->paused))
		oa_wait_for_lock();
}

/* The slab around @offset, if the client holds one. In a read section. */
static inline struct oa_slab *oa_arena_slab(const struct objarena *arena, uint64_t offset)
{
	if (offset >= arena->slab_span)
		return NULL;
	return oa_load_acquire(&arena->slabs[offset / OA_SLAB_UNIT]);
}

/* RELEASE or COLLECT. */
static inline int oa_arena_blocks_call(struct objarena *arena, unsigned int command,
				       struct objarena_ioc_block *blocks, size_t count)
{
	struct objarena_ioc_blocks call = {
		.size = sizeof(call),
		.blocks = (uintptr_t)blocks,
		.count = (uint32_t)count,
	};

	return oa_device_call(arena->fd, command, &call);
}

/* Makes the handle for a new client. Takes @fd, also on failure. */
int oa_arena_new(int fd, struct objarena **handle);

/* Ends the client, and frees the handle. */
void oa_arena_free(struct objarena *arena);

int oa_arena_info(struct objarena *arena, struct objarena_ioc_info *info);

/* Refuses a call that asks to spill, in an arena that is meant to but has no spill file. */
int oa_arena_check_spill(struct objarena *arena);

/* Fails a call that was given NULL for its arena or queue, as after a failed open. */
__attribute__((cold)) static inline int oa_fail_no_handle(const char *action)
{
	return oa_fail(-EINVAL, "cannot %s: the handle is NULL (check the result of opening it)",
		       action);
}

#endif

// SPDX-License-Identifier: LGPL-2.1-or-later
#include "fork.h"

#include <pthread.h>

#include "error.h"
#include "frozen.h"
#include "heap.h"
#include "janitor.h"
#include "open.h"
#include "reclaim.h"

static pthread_once_t handlers_once = PTHREAD_ONCE_INIT;
static int handlers_error;

/* The child's holds are made here, since the parent may release its own before the child runs. */
static void before_fork(void)
{
	struct objarena *arena;

	oa_open_lock();
	oa_lock();
	cds_list_for_each_entry(arena, &oa_arenas, node) {
		oa_reclaim_pause(arena);
		oa_frozen_freeze(arena);
		arena->child_fd = oa_device_command(arena->fd, OBJARENA_IOC_FORK);
	}
	urcu_bp_before_fork();
}

static void resume(void)
{
	struct objarena *arena;

	cds_list_for_each_entry(arena, &oa_arenas, node)
		oa_reclaim_resume(arena);
	oa_unlock();
	oa_open_unlock();
}

static void after_fork_in_parent(void)
{
	int fork_error = errno;
	struct objarena *arena;

	urcu_bp_after_fork_parent();
	cds_list_for_each_entry(arena, &oa_arenas, node)
		if (arena->child_fd >= 0)
			oa_device_close(arena->child_fd);
	resume();
	errno = fork_error;
}

/*
 * A handler cannot fail the fork. A child that gets no client keeps its parent's descriptor, on
 * which every call fails with ENOTCONN.
 */
static void become_client(struct objarena *arena)
{
	int fd = arena->child_fd;

	arena->lost = fd < 0 || oa_device_command(fd, OBJARENA_IOC_ADOPT) < 0;
	if (!arena->lost) {
		oa_device_close(arena->fd);
		arena->fd = fd;
	} else if (fd >= 0) {
		oa_device_close(fd);
	}
}

static void after_fork_in_child(void)
{
	struct objarena *arena;
	struct oa_heap *heap;

	urcu_bp_after_fork_child();
	oa_janitor_forget();
	cds_list_for_each_entry(arena, &oa_arenas, node) {
		become_client(arena);
		oa_frozen_inherit(arena);
		cds_list_for_each_entry(heap, &arena->heaps, node)
			if (heap->thread != &oa_thread)
				heap->thread = NULL;
	}
	resume();
}

static void install_handlers(void)
{
	handlers_error = pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

int oa_fork_watch(void)
{
	pthread_once(&handlers_once, install_handlers);
	return handlers_error ? oa_fail_because(-handlers_error, "cannot prepare for fork") : 0;
}

int objarena_drop_inherited(struct objarena *arena)
{
	struct oa_slab *slab, *next;
	CDS_LIST_HEAD(retired);
	int err;

	if (!arena)
		return oa_fail_no_handle("drop inherited holds");
	oa_lock();
	oa_reclaim_pause(arena);
	cds_list_for_each_entry_safe(slab, next, &arena->inherited, node)
		oa_slab_retire(arena, slab, &retired);
	err = oa_device_command(arena->fd, OBJARENA_IOC_DROP_INHERITED);
	oa_reclaim_resume(arena);
	oa_slabs_forget(&retired);
	oa_slabs_free_forgotten();
	oa_unlock();
	return err < 0 ? oa_fail_because(err, "cannot drop inherited holds") : 0;
}

// SPDX-License-Identifier: LGPL-2.1-or-later
#include "fork.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "error.h"
#include "frozen.h"
#include "heap.h"
#include "janitor.h"
#include "open.h"
#include "reclaim.h"
#include "view.h"

static pthread_once_t handlers_once = PTHREAD_ONCE_INIT;
static int handlers_error;

void oa_fork_reserve_descriptor(struct objarena *arena)
{
	if (arena->spare_fd < 0 && !arena->lost)
		arena->spare_fd = oa_device_dup(arena->fd);
}

static int copy_client_past_soft_limit(struct objarena *arena)
{
	struct rlimit limit;
	int fd;

	if (getrlimit(RLIMIT_NOFILE, &limit) ||
	    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max }))
		return -EMFILE;
	fd = oa_device_command(arena->fd, OBJARENA_IOC_FORK);
	setrlimit(RLIMIT_NOFILE, &limit);
	return fd;
}

/* Returns the descriptor of the child's client. */
static int copy_client(struct objarena *arena)
{
	int fd = oa_device_command(arena->fd, OBJARENA_IOC_FORK);

	if (fd == -EMFILE && arena->spare_fd >= 0) {
		oa_device_close(arena->spare_fd);
		arena->spare_fd = -1;
		fd = oa_device_command(arena->fd, OBJARENA_IOC_FORK);
	}
	/* Another thread took the spare's number, or the limit was lowered below it. */
	return fd == -EMFILE ? copy_client_past_soft_limit(arena) : fd;
}

/* The child's holds are made here, since the parent may release its own before the child runs. */
static void before_fork(void)
{
	struct objarena *arena;

	oa_open_lock();
	oa_lock();
	cds_list_for_each_entry(arena, &oa_arenas, node) {
		oa_reclaim_pause(arena);
		oa_frozen_freeze(arena);
		arena->child_fd = copy_client(arena);
	}
	oa_sync_before_fork();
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

	oa_sync_after_fork_in_parent();
	cds_list_for_each_entry(arena, &oa_arenas, node) {
		if (arena->child_fd >= 0)
			oa_device_close(arena->child_fd);
		oa_fork_reserve_descriptor(arena);
	}
	resume();
	errno = fork_error;
}

/* The addresses stay taken, so that an old pointer never leads to something else. */
static void forbid_access(char *mapping, size_t length)
{
	if (mapping &&
	    mmap(mapping, length, PROT_NONE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) == MAP_FAILED &&
	    mprotect(mapping, length, PROT_NONE))
		abort();
}

/*
 * A handler cannot fail the fork. A child that gets no client holds nothing, so its pointers would
 * lead to whatever takes the place of its blocks. It keeps its parent's descriptor, on which every
 * call fails with ENOTCONN.
 */
static void lose_arena(struct objarena *arena, int err)
{
	arena->lost = true;
	oa_fail_because(err, "cannot pass arena '%s' on to the forked process %d", arena->name,
			getpid());
	dprintf(STDERR_FILENO, "objarena: %s; a touch of its blocks there raises SIGSEGV\n",
		objarena_last_error());
	forbid_access(arena->writable, arena->span);
	forbid_access(arena->read_only, arena->span);
	oa_views_for_each_mapping(arena, forbid_access);
}

static void become_client(struct objarena *arena)
{
	size_t page = (size_t)getpagesize();
	int fd = arena->child_fd;
	int err = fd < 0 ? fd : oa_device_command(fd, OBJARENA_IOC_ADOPT);

	if (err < 0) {
		if (fd >= 0)
			oa_device_close(fd);
		lose_arena(arena, err);
		return;
	}
	oa_device_close(arena->fd);
	arena->fd = fd;
	oa_fork_reserve_descriptor(arena);

	/* The other mappings are of the parent's file, and a daemon closes every descriptor. */
	if (arena->anchor)
		oa_device_unmap(arena->anchor, page);
	arena->anchor = oa_device_map(fd, page, OA_MAP_READ_ONLY);
}

static void after_fork_in_child(void)
{
	struct objarena *arena;
	struct oa_heap *heap;

	/* This comes while signals are still blocked, since a handler may touch a block. */
	cds_list_for_each_entry(arena, &oa_arenas, node)
		if (!arena->lost)
			become_client(arena);
	oa_sync_after_fork_in_child();
	oa_janitor_forget();
	cds_list_for_each_entry(arena, &oa_arenas, node) {
		oa_frozen_inherit(arena);
		cds_list_for_each_entry(heap, &arena->heaps, node)
			if (heap->thread != &oa_thread)
				heap->thread = NULL;
	}
	resume();
}

static void install_handlers(void)
{
	/*
	 * The handlers use malloc(), so they must run outside those that keep it locked. An allocator
	 * such as jemalloc installs its own at its first call, which therefore has to come before ours.
	 */
	void *volatile first_block = malloc(1);

	free(first_block);
	handlers_error = pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

int oa_fork_watch(void)
{
	pthread_once(&handlers_once, install_handlers);
	return handlers_error ? oa_fail_because(-handlers_error, "cannot prepare for fork") : 0;
}

/* A child runs its handlers in the order of their installation, and the program's may touch blocks. */
__attribute__((constructor)) static void install_handlers_first(void)
{
	pthread_once(&handlers_once, install_handlers);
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

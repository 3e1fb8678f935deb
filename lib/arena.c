// SPDX-License-Identifier: LGPL-2.1-or-later
#include "arena.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "error.h"
#include "heap.h"
#include "queue.h"
#include "units.h"
#include "view.h"

/* A heap's credit is this part of the budget, within these bounds. */
#define CREDIT_DIVISOR 32
#define CREDIT_MIN (64 << 10)
#define CREDIT_MAX (64 << 20)

CDS_LIST_HEAD(oa_arenas);

int oa_arena_info(struct objarena *arena, struct objarena_ioc_info *info)
{
	int err;

	*info = (struct objarena_ioc_info){ .size = sizeof(*info) };
	err = oa_device_call(arena->fd, OBJARENA_IOC_INFO, info);
	return err < 0 ? oa_fail_because(err, "cannot read the arena's totals") : 0;
}

static size_t slab_table_size(const struct objarena *arena)
{
	return arena->slab_span / OA_SLAB_UNIT * sizeof(*arena->slabs);
}

static int map(struct objarena *arena)
{
	void *table;

	/* This is for children that skip the fork handlers. An older module does without. */
	oa_device_command(arena->fd, OBJARENA_IOC_GUARD);
	arena->writable = oa_device_map(arena->fd, arena->span, OA_MAP_WRITABLE);
	if (!arena->writable)
		return -errno;
	arena->read_only = oa_device_map(arena->fd, arena->span, OA_MAP_READ_ONLY);
	if (!arena->read_only)
		return -errno;
	/* Slabs take the lowest addresses first, so little of this is ever touched. */
	table = mmap(NULL, slab_table_size(arena), PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (table == MAP_FAILED)
		return -errno;
	arena->slabs = table;
	return 0;
}

static void detach_and_free(struct objarena *arena)
{
	/* Closing is not enough, since the mappings of forked children refer to the same file. */
	oa_device_command(arena->fd, OBJARENA_IOC_DETACH);
	if (arena->slabs)
		munmap(arena->slabs, slab_table_size(arena));
	if (arena->read_only)
		oa_device_unmap(arena->read_only, arena->span);
	if (arena->writable)
		oa_device_unmap(arena->writable, arena->span);
	if (arena->anchor)
		oa_device_unmap(arena->anchor, (size_t)getpagesize());
	if (arena->spare_fd >= 0)
		oa_device_close(arena->spare_fd);
	oa_device_close(arena->fd);
	free(arena->sites);
	free(arena);
}

static int set_up(struct objarena *arena)
{
	struct objarena_ioc_info info;
	int err = oa_arena_info(arena, &info);
	uint64_t credit = info.budget / CREDIT_DIVISOR;

	if (err)
		return err;
	arena->id = info.arena;
	arena->span = info.span;
	arena->slab_span = info.slab_span;
	arena->heap_credit = credit < CREDIT_MIN ? CREDIT_MIN :
			     credit > CREDIT_MAX ? CREDIT_MAX :
						   (int64_t)credit;
	oa_escape(arena->name, sizeof(arena->name), info.name);
	CDS_INIT_LIST_HEAD(&arena->heaps);
	CDS_INIT_LIST_HEAD(&arena->frozen);
	CDS_INIT_LIST_HEAD(&arena->inherited);
	CDS_INIT_LIST_HEAD(&arena->queues);

	err = map(arena);
	/* mmap() has EAGAIN for the limit on locked memory, but no second try would help. */
	if (err == -EAGAIN)
		return oa_fail(
			-ENOMEM,
			"cannot map arena '%s': after mlockall(MCL_FUTURE), its %s of address space count as locked (open it first, or lift 'ulimit -l')",
			arena->name, oa_format_size(arena->span).text);
	if (err)
		return oa_fail(
			err,
			"cannot map arena '%s': %s (it takes twice %s of address space: lift 'ulimit -v', or open fewer arenas)",
			arena->name, strerror(-err), oa_format_size(arena->span).text);
	return 0;
}

int oa_arena_new(int fd, struct objarena **handle)
{
	struct objarena *arena = aligned_alloc(_Alignof(struct objarena), sizeof(*arena));
	int err;

	if (!arena) {
		oa_device_close(fd);
		return oa_fail_because(-ENOMEM, "cannot open an arena");
	}
	*arena = (struct objarena){ .fd = fd, .spare_fd = -1 };
	err = set_up(arena);
	if (err) {
		detach_and_free(arena);
		return err;
	}

	oa_lock();
	cds_list_add(&arena->node, &oa_arenas);
	oa_unlock();
	*handle = arena;
	return 0;
}

void oa_arena_free(struct objarena *arena)
{
	struct oa_heap *heap, *next;
	CDS_LIST_HEAD(retired);

	oa_lock();
	cds_list_del(&arena->node);
	cds_list_for_each_entry_safe(heap, next, &arena->heaps, node)
		oa_heap_close(heap, &retired);
	cds_list_splice(&arena->frozen, &retired);
	cds_list_splice(&arena->inherited, &retired);
	oa_slabs_forget(&retired);
	oa_slabs_free_forgotten();
	oa_queues_free(arena);
	oa_views_free(arena);
	oa_unlock();

	oa_heap_find(NULL); /* frees what is left of this thread's own */
	detach_and_free(arena);
}

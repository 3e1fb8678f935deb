// SPDX-License-Identifier: LGPL-2.1-or-later
#include "scratch.h"

#include <stdbool.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "thread.h"

/* Sizes are rounded up to this, so that nearly any area serves any purpose. */
#define AREA_BYTES (128 << 10)

struct area {
	struct area *next;
	size_t size;
	const struct thread *user; /* NULL if it is free */
	pid_t exec_pid; /* of the process that took it for an exec, or 0 */
	max_align_t memory[];
};

/* Areas are only ever added, so the list needs no lock. */
static struct area *areas;

/* A child of vfork() borrows its parent's thread, and has gone once that thread runs again. */
static bool is_abandoned(const struct area *area)
{
	return area->exec_pid && area->exec_pid != getpid();
}

static bool claim(struct area *area)
{
	const struct thread *user = __atomic_load_n(&area->user, __ATOMIC_RELAXED);

	if (user)
		return user == &self && is_abandoned(area);
	return __atomic_compare_exchange_n(&area->user, &user, &self, false, __ATOMIC_ACQUIRE,
					   __ATOMIC_RELAXED);
}

static struct area *add_area(size_t size)
{
	size_t bytes = (sizeof(struct area) + size + AREA_BYTES - 1) / AREA_BYTES * AREA_BYTES;
	struct area *area = (void *)syscall(SYS_mmap, NULL, bytes, PROT_READ | PROT_WRITE,
					    MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0L);

	if (area == MAP_FAILED)
		return NULL;
	area->size = bytes - sizeof(*area);
	area->user = &self;
	while (!__atomic_compare_exchange_n(&areas, &area->next, area, false, __ATOMIC_RELEASE,
					    __ATOMIC_RELAXED))
		;
	return area;
}

static void *take(size_t size, pid_t exec_pid)
{
	struct area *area = __atomic_load_n(&areas, __ATOMIC_ACQUIRE);

	while (area && (area->size < size || !claim(area)))
		area = area->next;
	area = area ?: add_area(size);
	if (!area)
		return NULL;
	area->exec_pid = exec_pid;
	return area->memory;
}

void *scratch_take(size_t size)
{
	return take(size, 0);
}

void *scratch_take_for_exec(size_t size)
{
	return take(size, getpid());
}

void scratch_give_back(void *memory)
{
	struct area *area = (void *)((char *)memory - offsetof(struct area, memory));

	area->exec_pid = 0;
	__atomic_store_n(&area->user, NULL, __ATOMIC_RELEASE);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All that the sampler knows of one process. In a forked child it is zero again. */
#ifndef HEAP_TRACKER_H
#define HEAP_TRACKER_H

#include <limits.h>

#include "format.h"
#include "hash.h"
#include "table.h"

#define NS_PER_SECOND UINT64_C(1000000000)
#define FILTER_SIZE (1 << 20)

/* A sampled block. Links are indexes, and 0 is none. */
struct block {
	uintptr_t address;
	uint64_t size, weight, birth_ns;
	uint32_t stack;
	uint32_t chain; /* in its bucket, or among the unused */
	uint32_t older, newer; /* of its stack */
};

struct blocks {
	struct block *all;
	uint32_t *buckets;
	uint32_t capacity, used, unused;
	struct lineage {
		uint32_t oldest, newest;
	} * lineages; /* by stack */
};

struct keeper_walks {
	uint32_t served; /* the serial of the last request */
	uint64_t spent_ns, scheduled_ns;
	bool has_thread;
	struct keeper_memory *memory;
};

/* One lock guards all of it, but for @filter's readers and for @walks, which the GIL guards. */
struct tracker {
	uint32_t lock;
	bool opened, finished;
	struct heap_file *file; /* NULL if it could not be made */
	bool movable; /* the file is in the run's directory, and the run may still take another */
	uint64_t checked_ns, checked_bytes; /* as of the last look for the file there */
	uint64_t bytes, marked_bytes, allocated_since_mark;
	struct blocks blocks;
	struct index interned; /* texts, frames and stacks, by their contents */
	struct index seen; /* frames and stacks, by their addresses in the program */
	uint32_t committed_mappings;
	struct keeper_walks walks;
	struct {
		bool wanted; /* some frames have yet to get their cells' names */
		uint32_t frames_done;
	} cells;
	char stem[PATH_MAX];

	/*
	 * So that free() seldom has to look further: a bit for each slot that a sampled block falls
	 * in, which keeps the filter small enough for the caches, and how many blocks share it.
	 */
	uint64_t filter[FILTER_SIZE / 64];
	uint8_t sharers[FILTER_SIZE];
} __attribute__((aligned(4096)));

extern __attribute__((visibility("hidden"))) struct tracker tracker;

/* Neighbours share a cache line. */
static inline uint32_t filter_slot(uintptr_t address)
{
	return ((address >> 4) + (address >> 16) * 0x9e377) % FILTER_SIZE;
}

static inline bool may_be_sampled(uintptr_t address)
{
	uint32_t slot = filter_slot(address);

	return __builtin_expect(
		__atomic_load_n(&tracker.filter[slot / 64], __ATOMIC_RELAXED) >> slot % 64 & 1, 0);
}

/* If this is false, not even a function of the C library may be called. */
bool tracker_may_sample(void);

/* Takes the lock, and returns true, if there is a file to count in. */
bool tracker_enter(void);
void tracker_leave(void);

/* The value of HEAP_RUN_VARIABLE, or NULL if this process is in no run. */
const char *tracker_run(void);

/* The run's directory, once tracker_run() has found a run. */
const char *tracker_directory(void);

/* Makes sure that writing these bytes of the file, which follow its used ones, raises no SIGBUS. */
bool tracker_commit(void *start, size_t bytes);

/* Makes the file, unless an earlier constructor has allocated, and describes the program in it. */
void tracker_start(char **argv);

void tracker_add_caveat(enum heap_caveat caveat);

/* Takes no lock, and does nothing in the child of a vfork(). */
void tracker_set_ending(enum heap_ending ending);

/* The program is about to tear itself down: its figures stay as they are. */
void tracker_finish(void);

uint64_t coarse_now_ns(void);

#endif

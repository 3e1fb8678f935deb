/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The file in which one process publishes its heap. The sampler maps it and counts in place, so the
 * figures outlive a SIGKILL. It is sparse, and private between one build's sampler and reader.
 *
 * The process holds an OFD lock on the file through that mapping alone: it ends with exit or exec.
 * Times are CLOCK_MONOTONIC_COARSE. A table's count is raised after its new entry is written.
 */
#ifndef HEAP_FORMAT_H
#define HEAP_FORMAT_H

#include <stdint.h>

#define HEAP_MAGIC UINT64_C(0x327061656861626f) /* "obaheap2" */
#define HEAP_RUN_VARIABLE "OBJARENA_HEAP_RUN"
#define HEAP_FILE_SUFFIX ".heap"

/* 64 MiB are 2,048 samples: an error of 10% is 4.5 standard deviations at the worst. */
#define HEAP_SAMPLE_BYTES 32768
#define HEAP_LARGE_BYTES (2 * HEAP_SAMPLE_BYTES) /* from here on, every block is counted exactly */
#define HEAP_SMALL_BYTES 1024
#define HEAP_BLOCK_UNIT 1024 /* a sample may stand for a fraction of a block */

#define HEAP_DEPTH 30
#define HEAP_MOST_STACKS 65536
#define HEAP_MOST_FRAMES 131072
#define HEAP_MOST_MAPPINGS 16384
#define HEAP_TEXT_BYTES (4 << 20)
#define HEAP_REQUEST_SITES 8

enum heap_ending {
	ENDING_NONE,
	ENDING_EXIT,
	ENDING_EXIT_NOW, /* _exit(), which leaves no time to measure mappings */
	ENDING_EXEC,
};

enum heap_caveat {
	CAVEAT_UNKNOWN_PYTHON = 1 << 0,
	CAVEAT_NO_AGENT = 1 << 1,
	CAVEAT_FULL = 1 << 2,
	CAVEAT_OWN_MALLOC = 1 << 3,
	CAVEAT_SANITIZER = 1 << 4,
	CAVEAT_OWN_NEW = 1 << 5,
};

/* The one part that a reader writes: @serial last. */
struct heap_request {
	uint32_t sites[HEAP_REQUEST_SITES]; /* 0 ends them */
	uint32_t serial;
};

struct heap_header {
	uint64_t magic;
	uint64_t pid_namespace;
	uint64_t start_ns, end_ns;
	uint64_t active_ns; /* when it last counted, which dates a kill that nobody saw */
	uint32_t pid, parent_pid;
	uint32_t ending, caveats;
	uint32_t forked; /* it began with its parent's memory, which it does not count */
	uint32_t moved; /* it counts on in another file, which its watcher has been handed */
	uint32_t text_bytes, frames, stacks, mappings;
	uint64_t renamings; /* of frames, which are otherwise only added to */
	uint64_t mappings_version; /* odd while they change */

	/*
	 * A program may free much as it ends, before anything tells of the end. So a mark is set
	 * whenever the heap is at a new height or has seen some allocation, and each stack keeps
	 * its figures as of the last mark. @fall_ns is when the heap fell well below that, or 0.
	 */
	uint64_t mark, fall_ns;

	struct heap_request request;
	char python[20]; /* its version, or empty */
	char comm[16];
	char command[1024];
};

enum heap_frame_kind {
	FRAME_NATIVE,
	FRAME_USER,
	FRAME_NAMELESS, /* "<string>": the user's only if no other frame is */
	FRAME_LIBRARY,
	FRAME_IMPORT,
	FRAME_BOUNDARY, /* where a child of multiprocessing begins, on top of its parent's frames */
};

/* The index of a Python frame is the id of its site. Frame 0 and stack 0 take what did not fit. */
struct heap_frame {
	uint32_t file, function; /* offsets into the text; a native frame's file is its module */
	uint64_t position; /* the line, or the address within the module */
	uint32_t kind, unused;
};

/* A Python stack begins at its site. */
struct heap_trace {
	uint32_t depth;
	uint32_t importing; /* the site's line was importing a module */
	uint32_t frames[HEAP_DEPTH];
};

/* Mappings count only in @longest_life_ns. */
struct heap_figures {
	uint64_t bytes, blocks; /* live; blocks in HEAP_BLOCK_UNITs */
	uint64_t small_bytes, small_blocks; /* the part of those that is under HEAP_SMALL_BYTES */
	uint64_t freed, freed_old;
	uint64_t oldest_birth_ns, longest_life_ns;
};

struct heap_counters {
	struct heap_figures now;
	struct heap_figures marked; /* valid if @mark is the header's; otherwise @now is */
	uint64_t mark, peak;
};

/* Anonymous, in the order of their addresses. */
struct heap_mapping {
	uint64_t start, end;
	uint64_t birth_ns;
	uint64_t touched; /* measured at the process's exit; until then it is for readers to do */
	uint32_t stack;
	uint32_t torn_down; /* set only in a reader's copy */
};

struct heap_file {
	struct heap_header header;
	char text[HEAP_TEXT_BYTES];
	struct heap_frame frames[HEAP_MOST_FRAMES];
	struct heap_trace traces[HEAP_MOST_STACKS];
	struct heap_counters counters[HEAP_MOST_STACKS];
	struct heap_mapping mappings[HEAP_MOST_MAPPINGS];
};

#endif

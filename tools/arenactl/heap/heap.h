/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the processes under `arenactl run` publish about their private heaps and Ray's store. It
 * needs neither the module nor root. Bytes and blocks are estimates from samples.
 *
 * Text is the user's own bytes, and no pointer is NULL unless it says so. In a struct site, the tag
 * is empty and the stack is written as an arena's is. A native frame without debug information has
 * its program or library for a file, and line 0.
 */
#ifndef ARENACTL_HEAP_HEAP_H
#define ARENACTL_HEAP_HEAP_H

#include "model/ledger.h"

/* What keeps a site's objects alive: "Env.history: list, 4,100 items". */
struct heap_keeper {
	const char *path, *type;
	uint64_t containers; /* like ones, over which the items and the bound are summed */
	uint64_t items; /* 0 if it is no container */
	uint64_t bound; /* the most items that it takes, or 0 */
	bool queue; /* made to be consumed, as a queue.Queue is */
	const char *consumer; /* "learn (train.py:20)", or empty */
	double share; /* of the site's sampled bytes, from 0 to 1 */
	uint64_t age_ns; /* of this finding */
};

/* One of the ways by which a site was reached. */
struct heap_stack {
	const char *stack;
	uint64_t bytes;
};

/* All that one process allocated at one file, line and function. */
struct heap_site {
	struct site site; /* with the stack that holds most */
	bool native;
	bool importing; /* most of it was allocated while this line imported a module */
	uint64_t bytes, blocks; /* live; of anonymous mappings only the pages that were touched */
	uint64_t peak_bytes;
	uint64_t torn_down_bytes; /* the part of @bytes that the process freed as it ended */
	uint64_t allocated_bytes, freed_bytes; /* since the process began */

	/*
	 * Whether old blocks are ever freed. In a queue or a ring, the longest life keeps up with
	 * the oldest block's age; in a leak it falls ever further behind. Resizing is not freeing.
	 */
	uint64_t oldest_ns; /* the age of the oldest live block */
	uint64_t longest_life_ns; /* among the blocks that were freed */
	uint64_t freed_old_bytes; /* in blocks that had lived for a second or more */

	const struct heap_keeper *keeper; /* NULL until one was asked for and found */
	struct list stacks; /* struct heap_stack, the largest first */
	uint32_t id; /* within its process, for heap_ask_keepers(); 0 if native */
};

/* Why some of a site's objects in Ray's store are alive. */
struct heap_ray_holder {
	uint32_t pid; /* 0 if unknown */
	const char *how; /* "reference", "pending task", ... */
	const char *name; /* of the task, actor or keeper; may be empty */
	bool pending; /* a task that has yet to finish */
	uint64_t objects, bytes;
};

/* The live objects that one line or task made in Ray's store. These bytes are exact. */
struct heap_ray_site {
	struct site site;
	const char *made_by; /* "ray.put", "task f", ... */
	uint32_t pid; /* of the process that owns them */
	uint64_t objects, bytes;
	uint64_t freed_objects; /* since the process began */
	uint64_t oldest_ns, longest_life_ns;
	struct list holders; /* struct heap_ray_holder */
	const struct heap_keeper *keeper; /* of the references; may be NULL */
};

enum heap_state {
	HEAP_RUNNING,
	HEAP_EXITED, /* the figures are from just before its teardown */
	HEAP_REPLACED, /* by exec */
	HEAP_VANISHED, /* by a signal; the figures are its last */
};

/* One program in one process: exec begins another. A forked child begins with nothing. */
struct heap_process {
	const char *id; /* unique on this host, and the same in every reading */
	uint32_t pid, parent_pid;
	const char *comm, *command; /* "python3", and "python3 train.py --fast" */
	const char *cgroup; /* the path of its memory cgroup, or empty */
	bool alive;
	enum heap_state state;
	uint64_t age_ns; /* until its end, if it has ended */
	uint64_t bytes; /* of all its sites */
	const char *caveat; /* a sentence on what is not tracked in it, or NULL */
	struct list
		sites; /* struct heap_site with live bytes or a notable peak, the largest first */
};

struct heap_run {
	uint32_t pid, uid; /* of its arenactl */
	const char *command;
	uint64_t age_ns;
	uint64_t sample_bytes; /* one sample is taken in so many bytes */
	struct list processes; /* struct heap_process, the largest first */
	struct list ray_sites; /* struct heap_ray_site, the largest first */
	uint64_t ray_capacity; /* of Ray's store in bytes, or 0 */
	struct list unseen; /* sentences on what is or was missing from all this */
	const char *ray_caveat; /* a sentence on why that store is not shown, or NULL */
};

/* Remembers names and symbols, so that reading again is cheap. */
struct heap_reader;

/*
 * Reads the run in @directory or, given NULL, all of the caller's runs (for root, everyone's). Runs
 * are in $OBJARENA_RUN_DIR if that is set, and otherwise in /dev/shm or /tmp.
 */
struct heap_reader *heap_reader_new(const char *directory);
void heap_reader_free(struct heap_reader *reader);

/*
 * Reads the run in @place, which stays the caller's, and keeps its files open: a process stays in
 * sight if the job removes them. For a run that was killed, @end_ns is the time to read it as of.
 */
struct run_place;
struct heap_reader *heap_reader_of(const struct run_place *place, uint64_t end_ns);

/* When a process in @place last counted, on the monotonic clock; or 0. */
uint64_t heap_last_activity(const struct run_place *place);

/* For such a reader: the process @stem counts in @fd from now on. Returns false if it is unfit. */
bool heap_adopt(struct heap_reader *reader, const char *stem, int fd);

/* For such a reader: a process that was alive at the last reading and still is, or NULL. */
const struct heap_process *heap_find_living(struct heap_reader *reader, const struct heap_run *run);

/*
 * Appends a struct heap_run to @runs for each run in progress, with all its parts in @pool. It
 * cannot fail: what is damaged or not private is left out. A process that has ended is listed by
 * the first reading after its end, unless its run has cleared it away by then.
 */
void heap_read(struct heap_reader *reader, struct pool *pool, struct list *runs);

/*
 * For the run's own reader: removes the files of the processes that it has listed as ended, and
 * names for other readers those files that only it has open.
 */
void heap_tidy(struct heap_reader *reader);

/*
 * Asks @process for the keepers of up to HEAP_MOST_ASKED sites, by id; with none, of its largest.
 * It does not wait: they show in a later reading, once the process has allocated again. The walk
 * takes the program's time, so a process declines to spend more than about 1% of it so.
 */
#define HEAP_MOST_ASKED 8
void heap_ask_keepers(struct heap_reader *reader, const struct heap_process *process,
		      const uint32_t *sites, size_t count);

#endif

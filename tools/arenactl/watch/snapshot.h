/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One moment of all the memory that can be named: arenas, tracked heaps and Ray's store, in one
 * shape. It is plain data, and the same whether it was just taken or read from a recording.
 *
 * Text is the user's own bytes, and no pointer is NULL unless it says so. Lists come largest first.
 */
#ifndef ARENACTL_WATCH_SNAPSHOT_H
#define ARENACTL_WATCH_SNAPSHOT_H

#include "base/status.h"
#include "model/ledger.h"

/* Recordings hold the values of the enums in this file: add new ones at the end. */
enum store_kind {
	STORE_ARENA,
	STORE_HEAP, /* its numbers are estimates */
	STORE_RAY,
	STORE_KINDS
};

enum limit_kind {
	LIMIT_NONE,
	LIMIT_BUDGET,
	LIMIT_CGROUP,
	LIMIT_HOST,
	LIMIT_RAY_STORE,
	LIMIT_SPILL, /* of an arena that spills when full: its budget and its spill file together */
	LIMIT_KINDS
};

struct limit {
	enum limit_kind kind;
	uint64_t allowed, used; /* by everything that counts against it */
};

static inline uint64_t limit_room(const struct limit *limit)
{
	return limit->allowed > limit->used ? limit->allowed - limit->used : 0;
}

/* A process, with its part of a tally, or with the messages that it sent or received. */
struct party {
	uint64_t id; /* unique in its store, unlike the pid */
	uint32_t pid;
	const char *name; /* its label, or else its command */
	const char *cgroup;
	bool gone;
	uint64_t age_ns;
	uint64_t count, bytes;

	/* As an owner in a heap or in Ray's store */
	bool exited; /* it is gone, and by its own choice */
	bool freed_at_exit; /* it gave most of these bytes back as it ended */
	uint64_t oldest_ns;
	uint64_t longest_life_ns; /* among the blocks that it has freed */
	uint64_t freed_old; /* bytes, in blocks that had lived for a second or more */
};

enum keeper_kind {
	KEEPER_CLIENT,
	KEEPER_INHERITED,
	KEEPER_TICKET,
	KEEPER_STANDING_TICKET,
	KEEPER_QUEUE, /* an arena's, named by @name */
	KEEPER_PIN,
	KEEPER_OBJECT, /* in a heap: @name is "Env.history", and @type "list" */
	KEEPER_REFERENCE, /* to an object of Ray's */
	KEEPER_PENDING_TASK, /* of Ray's, that has such an object as an argument */
	KEEPER_OBJECT_QUEUE, /* a KEEPER_OBJECT that is made to be consumed */
	KEEPER_KINDS
};

/* What keeps blocks alive. Like processes that hold at the same line are one. */
struct keeper {
	enum keeper_kind kind;
	const char *name, *type;
	const char *consumer; /* of a KEEPER_OBJECT_QUEUE, where it is known */
	uint32_t pid; /* of the first of @processes */
	uint64_t processes;
	bool gone; /* all of them are */
	struct site site; /* where it took hold; the file is "" if that is not known */
	uint64_t count, bytes, oldest_ns; /* an object's count is that of its items */
	uint64_t stale_ns; /* how long ago an object was found, and its items counted */
	uint64_t bound; /* the most items that it will keep, or 0 */
};

/* The part of a tally that was made under one stack: a frame a line, the innermost first. */
struct branch {
	const char *stack;
	uint64_t bytes;
};

/* What has become of the older half of an arena site's regions. All 0 where that is not known. */
struct usage {
	uint64_t regions;
	uint64_t reused; /* touched or claimed in the later half of their lives */
	uint64_t untouched, orphaned; /* for at least that half */
	uint64_t queued; /* for a live consumer; any that remain are too young to tell */
	uint64_t unused_ns; /* the least among the untouched and the orphaned */
	uint64_t median_age_ns, newest_ns; /* among all the site's regions */
	uint64_t client_age_ns; /* of its oldest owner or holder */
};

/* What one site has alive in one store. Sites that differ only in their stacks are one. */
struct tally {
	const struct store *store;
	struct site site; /* with the stack of the largest branch */
	uint64_t count, bytes; /* blocks, or an arena's regions; spilled bytes are included */
	uint64_t spilled, pinned;
	uint64_t oldest_ns;
	struct list owners; /* of struct party */
	struct list keepers, branches;

	const char *made_by; /* in Ray's store: "ray.put", "task f"; else "" */
	bool native; /* in a heap: no Python frame made it */
	bool importing; /* in a heap: most of it was made as this line imported a module */
	struct usage usage;
};

struct queue_state {
	const char *name;
	uint64_t items, bytes, max_items, max_bytes; /* a bound of 0 is none */
	uint64_t sent, received, dropped; /* messages so far */
	uint64_t send_rate, receive_rate; /* thousandths of a message a second */
	uint64_t send_wait_ns, receive_wait_ns;
	struct list producers, consumers; /* of struct party, live ones only */
};

/* An arena, the heaps of all the processes of one `arenactl run`, or Ray's store under it. */
struct store {
	enum store_kind kind;
	uint64_t id; /* an arena's id, or the pid of a run */
	const char *name; /* an arena's as the user would type it, or a run's command */
	bool ended; /* these are its last numbers */
	bool can_spill;
	uint64_t bytes, spilled, peak; /* bytes is the sum of the tallies; peak may be 0 */
	struct limit limit; /* the one with the least room */
	uint64_t refusals, waiters; /* an arena's allocations: that have failed, that wait now */
	uint64_t sample_bytes; /* a heap's estimates move in steps of this size */
	struct list processes; /* of struct party; not for an arena */
	struct list tallies;
	struct list queues; /* of struct queue_state */
	struct list unseen; /* of text: a clause on each part of it that is missing, and why */
	const struct summary *summary; /* of an arena that was just read; else NULL */
};

struct snapshot {
	uint64_t wall_ns; /* since the epoch */
	uint64_t clock_ns; /* monotonic: only differences mean anything */
	struct list stores;
	struct list unseen; /* as in a store, about whole stores */
};

/* What to look at. Zeroed, it is everything that the caller may read. */
struct scope {
	uint64_t arena; /* only the arena of this id, and no run */
	uint32_t run; /* only the run of this pid, and the arenas that its processes use */
	bool totals_only; /* cheaper: lists no regions, so there is no evidence of touches */
	const struct list *runs; /* of struct heap_run, if the caller has read them by itself */
};

/*
 * Fills @snapshot from @pool. A missing module is no failure: there are then no arenas. Returns
 * STATUS_IN_PART, and has said why, if something could not be read.
 */
enum status snapshot_take(struct pool *pool, const struct scope *scope, struct snapshot *snapshot);

#endif

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * libobjarena: shared memory whose every page has an owner, a site and holders.
 *
 * A pointer result fails as NULL with errno, and an integer result as -errno. Either way,
 * objarena_last_error() then says what failed, why, and what to do. Any call that adds to the
 * module's ledger can fail with EUSERS, at one of its limits for the arena's user.
 *
 * Every call is thread-safe, and none is async-signal-safe. After fork(), the child has the same
 * handles and pointers, holds what its parent held, and allocates as a client of its own. If the
 * module had no room for that, the fork still succeeds, and the child says so on stderr. Its calls then
 * fail with ENOTCONN, and a touch of a block raises SIGSEGV.
 *
 * A struct that starts with @size may grow at its end. Set @size to its sizeof, and zero the rest:
 * zero always means the default. Fields that this library does not know fail with E2BIG unless
 * they are zero, and unknown flags fail with EOPNOTSUPP.
 *
 * A wait ends with ETIMEDOUT, also when its timeout is 0, or with EINTR when a signal's handler was
 * installed without SA_RESTART.
 */
#ifndef OBJARENA_H
#define OBJARENA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct objarena;
struct objarena_queue;

/* As a timeout. */
#define OBJARENA_FOREVER (-1)

/* The calling thread's last failure, as a sentence. It is valid until the thread's next one. */
const char *objarena_last_error(void);

/* Reads a size as people type it: "4G", "4GiB", "4 gb", "1.5g". Every unit is binary. */
int objarena_parse_size(const char *text, uint64_t *bytes);

/* Reads a time as people type it: "90s", "5m", "1h30m", "250ms". A bare number is seconds. */
int objarena_parse_time(const char *text, uint64_t *nanoseconds);

/*
 * Sites
 *
 * Each call that records a site is a macro that passes OBJARENA_HERE to the call's _at form. An
 * allocation wrapper or a binding calls the _at form itself, with the site of its own caller.
 */

#define OBJARENA_SITE_NOT_USER (1u << 0) /* no frame was the user's: this is the innermost */

/*
 * The first call that is given a site copies its text and sets @id. Later calls, in any thread and
 * on any arena, read nothing but @id, so keep the struct to make them cheap. To change a site, call
 * objarena_forget_site(). Text that is too long is shortened, and a path keeps its end.
 *
 * @function, @tag, @stack: may be NULL. Without @tag, the calling thread's tag applies.
 * @stack: the frames above this one, innermost first, one a line.
 */
struct objarena_site {
	size_t size;
	uint32_t id;
	uint32_t flags;
	const char *file;
	uint64_t line;
	const char *function;
	const char *tag;
	const char *stack;
};

/*
 * Zeroes @id, and lets the library free its copy of the text. Call it before a site that was made at
 * run time is changed or freed, when no call is using it or a copy of it. Blocks and holds keep their
 * site. NULL, and a site that was never used, are ignored.
 */
void objarena_forget_site(struct objarena_site *site);

#define OBJARENA_SITE_INIT(file, line, function)                                           \
	{                                                                                  \
		sizeof(struct objarena_site), 0, 0, (file), (line), (function), NULL, NULL \
	}

/* A pointer to a static site for this file, line and function. */
#ifdef __cplusplus
#define OBJARENA_HERE                                                               \
	([](const char *objarena_function_) {                                       \
		static struct objarena_site objarena_here_ =                        \
			OBJARENA_SITE_INIT(__FILE__, __LINE__, objarena_function_); \
		return &objarena_here_;                                             \
	}(__builtin_FUNCTION()))
#else
#define OBJARENA_HERE                                                     \
	(__extension__({                                                  \
		static struct objarena_site objarena_here_ =              \
			OBJARENA_SITE_INIT(__FILE__, __LINE__, __func__); \
		&objarena_here_;                                          \
	}))
#endif

/*
 * Until the matching pop, the calling thread's sites carry @tag, in every arena. Tags nest, and the
 * innermost applies; NULL or "" suspends tagging. A pop without a push fails with ENOENT.
 */
int objarena_push_tag(const char *tag);
int objarena_pop_tag(void);

/*
 * Arenas
 */

enum objarena_when_full {
	OBJARENA_FULL_DEFAULT, /* a call does as the arena is set, and a new arena fails */
	OBJARENA_FULL_FAIL,
	OBJARENA_FULL_WAIT,
	OBJARENA_FULL_SPILL,
};

#define OBJARENA_OPEN_EXISTING (1u << 0) /* ENOENT, rather than create */
#define OBJARENA_OPEN_EXCLUSIVE (1u << 1) /* EEXIST, rather than attach */
#define OBJARENA_OPEN_NO_SPILL (1u << 2) /* a new arena may not spill */

/*
 * @id: opens the arena with this id, as in a ticket. The name must then be NULL.
 * @label: what reports call this client, in place of its command.
 *
 * The rest are settings. If the arena exists, each that is given must be what the arena was made with
 * or has now, or else the call fails with EEXIST. The environment applies only to a new arena.
 *
 * @budget: the most bytes that may be resident. By default $OBJARENA_BUDGET, or else half the
 *	smaller of RAM and the cgroup's limit.
 * @spill_dir: by default $OBJARENA_SPILL_DIR, or else /var/tmp. A directory that cannot take the
 *	spill file is an error if either named it, or if @when_full or @spill_quota asks for spill.
 *	Otherwise the arena is made without a spill file.
 * @spill_quota: by default, whatever leaves a fifth of the filesystem free.
 * @client_quota: the most that any one client may own, resident or spilled.
 * @mode: by default 0600.
 * @when_full: an enum objarena_when_full.
 * @timeout_ms: how long an allocation waits. By default, for ever.
 */
struct objarena_options {
	size_t size;
	uint32_t flags;
	uint32_t mode;
	uint64_t id;
	const char *label;
	uint64_t budget;
	const char *spill_dir;
	uint64_t spill_quota;
	uint64_t client_quota;
	uint32_t when_full;
	int32_t timeout_ms;
};

/*
 * Attaches to the arena @name, or creates it. @options may be NULL. Another user's arena is named
 * "USER/NAME", by user name or uid, and is never created.
 *
 * A process is one client: opening an arena again returns the same handle, and opens are counted.
 * Fails with ENODEV when the module is not loaded.
 */
struct objarena *objarena_open(const char *name, const struct objarena_options *options);

/*
 * Undoes one open. The last one drops the process's holds and pins, closes its queues and unmaps
 * the arena, so no other thread may then be in a call on it. NULL is ignored.
 */
void objarena_close(struct objarena *arena);

/* Sizes are in bytes, for the whole arena. @resident includes @warm. */
struct objarena_info {
	size_t size;
	uint64_t id;
	uint64_t client;
	uint64_t budget;
	uint64_t resident;
	uint64_t warm;
	uint64_t spilled;
	uint64_t pinned;
	uint64_t peak;
	uint32_t when_full;
	int32_t timeout_ms;
	uint32_t uid;
	uint32_t reserved;
	char name[64];
};

int objarena_get_info(struct objarena *arena, struct objarena_info *info);

int objarena_set_label(struct objarena *arena, const char *label);

/*
 * The most that any one client, or the blocks made under @tag, may take, resident or spilled. 0 is
 * no limit. For the arena's owner and root.
 */
int objarena_set_client_quota(struct objarena *arena, uint64_t bytes);
int objarena_set_tag_quota(struct objarena *arena, const char *tag, uint64_t bytes);

/*
 * Gives the empty slabs of all this process's threads back to the arena now, and returns their
 * bytes. The library does so by itself when a thread exits or goes quiet, and before an allocation
 * fails or waits.
 */
ssize_t objarena_trim(struct objarena *arena);

/*
 * In the child of a fork: drops every hold that came from the parent, so that a long-lived worker
 * keeps none of it alive. Blocks that the child allocated, claimed or received are not affected.
 */
int objarena_drop_inherited(struct objarena *arena);

/*
 * Blocks
 *
 * A block may have any size from 0 up, and is aligned to at least 16 bytes. Its contents start
 * undefined, unless it is asked for zeroed. Running out fails with ENOMEM, or with ETIMEDOUT after
 * a wait, and objarena_last_error() names the limit, the largest sites and their holders.
 */

#define OBJARENA_ALLOC_ZERO (1u << 0)

/*
 * @when_full: an enum objarena_when_full. OBJARENA_FULL_SPILL fails with EMEDIUMTYPE in an arena whose
 *	default spill directory was unusable, even if it has room.
 * @timeout_ms: 0 waits as long as the arena is set to. Not to wait, use OBJARENA_FULL_FAIL.
 * @alignment: a power of two, up to 2 MiB.
 */
struct objarena_alloc_options {
	size_t size;
	uint32_t flags;
	uint32_t when_full;
	int32_t timeout_ms;
	uint32_t alignment;
};

void *objarena_alloc_at(struct objarena *arena, size_t size, struct objarena_site *site);
void *objarena_calloc_at(struct objarena *arena, size_t count, size_t size,
			 struct objarena_site *site);
void *objarena_aligned_alloc_at(struct objarena *arena, size_t alignment, size_t size,
				struct objarena_site *site);
void *objarena_alloc_with_at(struct objarena *arena, size_t size,
			     const struct objarena_alloc_options *options,
			     struct objarena_site *site);

/*
 * Returns a writable block of @size bytes that starts with the contents of @data, and drops a hold
 * on @data. Other holders keep the old block. @data may be NULL, and @size may be 0. On failure
 * @data is still held.
 */
void *objarena_realloc_at(struct objarena *arena, const void *data, size_t size,
			  struct objarena_site *site);

#define objarena_alloc(arena, size) objarena_alloc_at(arena, size, OBJARENA_HERE)
#define objarena_calloc(arena, count, size) objarena_calloc_at(arena, count, size, OBJARENA_HERE)
#define objarena_aligned_alloc(arena, alignment, size) \
	objarena_aligned_alloc_at(arena, alignment, size, OBJARENA_HERE)
#define objarena_alloc_with(arena, size, options) \
	objarena_alloc_with_at(arena, size, options, OBJARENA_HERE)
#define objarena_realloc(arena, data, size) objarena_realloc_at(arena, data, size, OBJARENA_HERE)

/*
 * Drops one of this process's holds on the block that starts at @data, however it was gained: of
 * several, the oldest. NULL is ignored.
 *
 * Fails with EFAULT for a pointer outside the arena, and with ENOENT for one that starts no block
 * that the process holds, as after a double release. Few callers check, so the first such failure
 * in a process is also printed on stderr.
 */
int objarena_release(struct objarena *arena, const void *data);

#define OBJARENA_BLOCK_WRITABLE (1u << 0)
#define OBJARENA_BLOCK_SOLE (1u << 1) /* from objarena_lookup(): nobody else holds it */
#define OBJARENA_BLOCK_KEEP (1u << 2) /* of a part that is sent or shared: the caller keeps it */
#define OBJARENA_BLOCK_STANDING (1u << 3) /* from objarena_claim_parts(): the ticket is standing */

/*
 * One hold on a block. As input, pass one that a call filled in, or set @data and zero the rest.
 * @size and the flags but for KEEP are then ignored. An unknown flag fails the whole call with
 * EOPNOTSUPP, and a nonzero @reserved with E2BIG.
 *
 * @size: exactly as it was asked for.
 * @hold: tells apart this process's holds on one block, which may have different sites. As input,
 *	0 means the oldest.
 */
struct objarena_block {
	void *data;
	size_t size;
	uint64_t hold;
	uint32_t flags;
	uint32_t reserved;
};

/*
 * Drops @count holds, in order, with as few system calls as it can. Returns how many it dropped
 * before the first that it could not, or that one's error if it is the very first.
 */
ssize_t objarena_release_many(struct objarena *arena, const struct objarena_block *blocks,
			      size_t count);

/* Takes one more hold on the block at @data, with its own site. @block may be NULL. */
int objarena_hold_at(struct objarena *arena, const void *data, struct objarena_block *block,
		     struct objarena_site *site);

#define objarena_hold(arena, data, block) objarena_hold_at(arena, data, block, OBJARENA_HERE)

/* Finds the held block that contains @address. Fails as objarena_release() does, but silently. */
int objarena_lookup(struct objarena *arena, const void *address, struct objarena_block *block);

/* The size of the held block that starts at @data. */
ssize_t objarena_size(struct objarena *arena, const void *data);

/* Whether @address, in a held block, may be written through. Makes no system call. */
bool objarena_writable(const struct objarena *arena, const void *address);

/*
 * Returns @data if it is writable, and else does as objarena_realloc() to the same size. So a
 * receiver may always write to the result, whoever else holds the block, or held it a moment ago.
 */
void *objarena_make_writable_at(struct objarena *arena, const void *data,
				struct objarena_site *site);

#define objarena_make_writable(arena, data) objarena_make_writable_at(arena, data, OBJARENA_HERE)

/*
 * Counted requests that the pages under a range stay resident. The range must lie in one held
 * block. Pinning restores what is spilled: -ENOMEM names the limit that leaves no room for it.
 * A process's pins go with its last hold on the block.
 */
int objarena_pin_at(struct objarena *arena, const void *address, size_t length,
		    struct objarena_site *site);
int objarena_unpin(struct objarena *arena, const void *address, size_t length);

#define objarena_pin(arena, address, length) objarena_pin_at(arena, address, length, OBJARENA_HERE)

/* Starts restoring what is spilled of a range in one held block, and does not wait. */
int objarena_prefetch(struct objarena *arena, const void *address, size_t length);

/*
 * Returns a writable view of the held block that starts at @data. Writes to it go to private memory,
 * a page at a time, and no other holder sees them. Pages that were not written may go on showing what
 * others write to the block. The view is no block: keep the hold on @data until the view has ended.
 */
void *objarena_map_private(struct objarena *arena, const void *data);

/* The same for a range in one held block. Returns the view of @address. */
void *objarena_map_private_range(struct objarena *arena, const void *address, size_t length);

/* Ends a view, and frees its private pages. NULL is ignored. ENOENT if @view starts no view. */
int objarena_unmap_private(struct objarena *arena, void *view);

/*
 * Tickets
 */

/*
 * A hold in transit. It is plain bytes, and may travel by any means. It means something only to the
 * module that made it, and only while its arena lives.
 */
struct objarena_ticket {
	uint64_t arena; /* the arena's id */
	uint64_t secret[2];
};

#define OBJARENA_SHARE_WRITABLE (1u << 0) /* the claimer may write; EACCES unless the caller may */
#define OBJARENA_SHARE_STANDING (1u << 1) /* can be claimed many times, until it is revoked */
#define OBJARENA_SHARE_MOVE (1u << 2) /* the caller's hold becomes the ticket */
#define OBJARENA_SHARE_TETHERED (1u << 3) /* is revoked when the caller ends, or closes the arena */

int objarena_share_at(struct objarena *arena, const void *data, unsigned int flags,
		      struct objarena_ticket *ticket, struct objarena_site *site);

/*
 * Turns a ticket into a hold. @size may be NULL. The block is read-only unless it was shared
 * writable. Fails with ENOENT for a ticket that is damaged, claimed or revoked, and with EXDEV for
 * another arena's. One of several parts fails with EMSGSIZE, and stays valid.
 */
void *objarena_claim_at(struct objarena *arena, const struct objarena_ticket *ticket, size_t *size,
			struct objarena_site *site);

#define OBJARENA_CLAIM_WRITABLE_IF_SOLE (1u << 0) /* writable too if no other hold is on it */

int objarena_claim_with_at(struct objarena *arena, const struct objarena_ticket *ticket,
			   unsigned int flags, struct objarena_block *block,
			   struct objarena_site *site);

/*
 * Makes one ticket for 1 to OBJARENA_PARTS_MAX blocks, all or nothing. It takes @parts as
 * objarena_send_parts() does, so OBJARENA_SHARE_MOVE makes no difference.
 */
int objarena_share_parts_at(struct objarena *arena, const struct objarena_block *parts,
			    size_t count, unsigned int flags, struct objarena_ticket *ticket,
			    struct objarena_site *site);

/*
 * To objarena_claim_parts(): leaves the ticket valid, and does not count its hold against IF_SOLE. To
 * finish the claim, revoke the ticket before any write. If that fails, another process was first.
 */
#define OBJARENA_CLAIM_PEEK (1u << 1)

/*
 * Claims any ticket whole, and returns its number of parts. If @parts has too little room, this fails
 * with EMSGSIZE and takes nothing.
 */
ssize_t objarena_claim_parts_at(struct objarena *arena, const struct objarena_ticket *ticket,
				unsigned int flags, struct objarena_block *parts, size_t count,
				struct objarena_site *site);

/* Gives up a ticket without claiming it. Holds that were claimed from a standing one remain. */
int objarena_revoke(struct objarena *arena, const struct objarena_ticket *ticket);

#define objarena_share(arena, data, flags, ticket) \
	objarena_share_at(arena, data, flags, ticket, OBJARENA_HERE)
#define objarena_claim(arena, ticket, size) objarena_claim_at(arena, ticket, size, OBJARENA_HERE)
#define objarena_claim_with(arena, ticket, flags, block) \
	objarena_claim_with_at(arena, ticket, flags, block, OBJARENA_HERE)
#define objarena_share_parts(arena, parts, count, flags, ticket) \
	objarena_share_parts_at(arena, parts, count, flags, ticket, OBJARENA_HERE)
#define objarena_claim_parts(arena, ticket, flags, parts, count) \
	objarena_claim_parts_at(arena, ticket, flags, parts, count, OBJARENA_HERE)

/*
 * Queues
 */

#define OBJARENA_QUEUE_EXISTING (1u << 0) /* ENOENT, rather than create */
#define OBJARENA_QUEUE_DROP_OLDEST (1u << 1) /* a new queue drops, rather than waits, when full */
#define OBJARENA_QUEUE_PRODUCER (1u << 2) /* count as one before the first send */
#define OBJARENA_QUEUE_CONSUMER (1u << 3) /* count as one before the first receive */
/* Fail with ECONNRESET, rather than wait, when the other side had clients and has none left. */
#define OBJARENA_QUEUE_NEED_PEER (1u << 4)

/*
 * If the queue exists, each bound that is given must be the one that it has, or the open fails with
 * EEXIST. The same goes for OBJARENA_QUEUE_DROP_OLDEST.
 *
 * @max_bytes: by default a quarter of the arena's budget. A larger message passes alone.
 * @max_items: by default there is no such bound.
 */
struct objarena_queue_options {
	size_t size;
	uint32_t flags;
	uint32_t reserved;
	uint64_t max_bytes;
	uint64_t max_items;
};

/* Opens the queue @name, or creates it. A queue ends when it is empty and nobody has it open. */
struct objarena_queue *objarena_queue_open(struct objarena *arena, const char *name,
					   uint64_t max_bytes);
struct objarena_queue *objarena_queue_open_with(struct objarena *arena, const char *name,
						const struct objarena_queue_options *options);

/* No other thread may be in a call on this handle: objarena_queue_end() wakes those that wait. */
void objarena_queue_close(struct objarena_queue *queue);

/*
 * Moves a hold on the block at @data to the queue. On failure the caller still has it. Fails with
 * EPIPE after the end of the stream.
 */
int objarena_send_at(struct objarena_queue *queue, const void *data, int timeout_ms,
		     struct objarena_site *site);

/*
 * Takes the oldest message, which is writable if no other hold is on it. @size may be NULL. Fails
 * with EPIPE when the stream has ended and every message has been received.
 */
void *objarena_receive_at(struct objarena_queue *queue, size_t *size, int timeout_ms,
			  struct objarena_site *site);

/*
 * Each moves up to @count blocks, a message each, and returns how many it moved. It waits only for
 * the first, and may move fewer than there is room for. OBJARENA_BLOCK_KEEP fails with EINVAL.
 */
ssize_t objarena_send_many_at(struct objarena_queue *queue, const struct objarena_block *blocks,
			      size_t count, int timeout_ms, struct objarena_site *site);
ssize_t objarena_receive_many_at(struct objarena_queue *queue, struct objarena_block *blocks,
				 size_t count, int timeout_ms, struct objarena_site *site);

/* The module's header has the same definition. */
#define OBJARENA_PARTS_MAX 1024

/*
 * Sends 1 to OBJARENA_PARTS_MAX blocks as one message, all or nothing. The hold of each part moves
 * to the queue, but for a part with OBJARENA_BLOCK_KEEP, on which the queue takes a hold of its own.
 * A block may be named more than once, if it is kept or there is a hold for each time.
 */
int objarena_send_parts_at(struct objarena_queue *queue, const struct objarena_block *parts,
			   size_t count, int timeout_ms, struct objarena_site *site);

/*
 * Takes the oldest message whole, and returns its number of parts. Each is a hold of its own, and is
 * writable if no other hold is on its block. Spare room in @parts costs nothing. If there is too
 * little, this fails with EMSGSIZE and takes nothing, as the receives above do for several parts.
 */
ssize_t objarena_receive_parts_at(struct objarena_queue *queue, struct objarena_block *parts,
				  size_t count, int timeout_ms, struct objarena_site *site);

/*
 * Undoes a receive: the message becomes the oldest again. It takes @parts as objarena_send_parts()
 * does, but never waits, and passes the queue's bounds and the end of its stream. Fails with ERANGE
 * if this process has no receive left to undo.
 */
int objarena_put_back_at(struct objarena_queue *queue, const struct objarena_block *parts,
			 size_t count, struct objarena_site *site);

#define objarena_put_back(queue, parts, count) \
	objarena_put_back_at(queue, parts, count, OBJARENA_HERE)
#define objarena_send(queue, data, timeout_ms) \
	objarena_send_at(queue, data, timeout_ms, OBJARENA_HERE)
#define objarena_receive(queue, size, timeout_ms) \
	objarena_receive_at(queue, size, timeout_ms, OBJARENA_HERE)
#define objarena_send_many(queue, blocks, count, timeout_ms) \
	objarena_send_many_at(queue, blocks, count, timeout_ms, OBJARENA_HERE)
#define objarena_receive_many(queue, blocks, count, timeout_ms) \
	objarena_receive_many_at(queue, blocks, count, timeout_ms, OBJARENA_HERE)
#define objarena_send_parts(queue, parts, count, timeout_ms) \
	objarena_send_parts_at(queue, parts, count, timeout_ms, OBJARENA_HERE)
#define objarena_receive_parts(queue, parts, count, timeout_ms) \
	objarena_receive_parts_at(queue, parts, count, timeout_ms, OBJARENA_HERE)

/* Marks the end of the stream, for every client and for good. */
int objarena_queue_end(struct objarena_queue *queue);

/*
 * A descriptor that polls POLLIN while there is a message, POLLOUT while the queue is under its
 * bounds, and POLLHUP once the stream has ended. It belongs to the handle: do not close it.
 */
int objarena_queue_fd(struct objarena_queue *queue);

#define OBJARENA_QUEUE_ENDED (1u << 5)

/* @flags: OBJARENA_QUEUE_DROP_OLDEST and OBJARENA_QUEUE_ENDED. */
struct objarena_queue_info {
	size_t size;
	uint32_t flags;
	uint32_t reserved;
	uint64_t max_bytes;
	uint64_t max_items;
	uint64_t bytes;
	uint64_t items;
	uint64_t sent;
	uint64_t received;
	uint64_t dropped;
	uint32_t producers;
	uint32_t consumers;
};

int objarena_queue_get_info(struct objarena_queue *queue, struct objarena_queue_info *info);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* OBJARENA_H */

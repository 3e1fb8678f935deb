/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * The ioctls of /dev/objarena, and of the client descriptors that it hands out.
 *
 * Every argument starts with its own size and a word of flags. Structs only grow at their end: the
 * module reads a shorter one as if zero-filled, and accepts a longer one whose tail is zero. A call
 * on a client that writes its struct back sets size to how much of it the module knows. Structs
 * within others, or in arrays, never grow. A refused call changes nothing, unless its argument is
 * unmapped while it runs. These errors mean the same everywhere:
 *
 *	EMSGSIZE	size is less than the first version of the struct
 *	E2BIG		the struct has a nonzero tail that this module does not know
 *	EOPNOTSUPP	an unknown flag
 *	EINVAL		nonzero reserved field, unterminated or empty text, or an unknown choice
 *	ERANGE		a number or range outside its bounds
 *	EOVERFLOW	an offset and length whose sum does not fit in 64 bits
 *	ESTALE		an id (arena, region, site, queue) that names nothing, or no longer does
 *	ENOENT		no such name, ticket, hold or pin
 *	EUSERS		a count that a module parameter limits for the arena's user; see EXCEEDED
 *	EFAULT		a bad pointer
 *	ENOMEM		no memory for the ledger
 *	EMFILE		no room for the descriptor that the call would return
 *	ENOTTY		an unknown call, or one for the other descriptor
 *	ENOTCONN	the client has detached, or belongs to another process
 *
 * Offsets are in bytes from the start of the arena. No id is used twice until the next boot, but that
 * of a site that has ended, which comes again after 2^31 others in its arena.
 * Text is NUL-terminated bytes, and must be escaped before it is shown.
 */
#ifndef _UAPI_LINUX_OBJARENA_H
#define _UAPI_LINUX_OBJARENA_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define OBJARENA_DEVICE "/dev/objarena"

/* Sizes of text, with its NUL; a stack has none. A name cannot be empty or contain '/'. */
#define OBJARENA_NAME_SIZE 64
#define OBJARENA_COMM_SIZE 16
#define OBJARENA_LABEL_SIZE 64
#define OBJARENA_FILE_SIZE 256
#define OBJARENA_FUNCTION_SIZE 128
#define OBJARENA_TAG_SIZE 64
#define OBJARENA_STACK_SIZE 2048

/* The most blocks that one call releases, sends, receives or collects. */
#define OBJARENA_BATCH_MAX 256

/* The most parts of one message. */
#define OBJARENA_PARTS_MAX 1024

/* Every slab starts at a multiple of this, which is also the most that one may ask for. */
#define OBJARENA_SLAB_ALIGN (4 << 10)
#define OBJARENA_SLAB_MAX (1 << 20)
#define OBJARENA_ALIGN_MAX (2 << 20)

/*
 * As a spill quota: whatever leaves a fifth of the filesystem free. By default the kubelet evicts pods
 * when 15% is. A quota of 0 forbids spill.
 */
#define OBJARENA_IOC_QUOTA_AUTO (~(__u64)0)
#define OBJARENA_AUTO_QUOTA_DIVISOR 5

enum objarena_ioc_when_full {
	OBJARENA_IOC_FULL_DEFAULT, /* in a call: as the arena is set */
	OBJARENA_IOC_FULL_FAIL,
	OBJARENA_IOC_FULL_WAIT,
	OBJARENA_IOC_FULL_SPILL,
};

/* What refused an allocation, made a call wait, or stopped a job. */
enum objarena_limit {
	OBJARENA_LIMIT_NONE,
	OBJARENA_LIMIT_BUDGET,
	OBJARENA_LIMIT_CLIENT_QUOTA,
	OBJARENA_LIMIT_TAG_QUOTA,
	OBJARENA_LIMIT_CGROUP, /* memory.max or memory.high, of the cgroup or an ancestor */
	OBJARENA_LIMIT_HOST, /* the machine's available memory */
	OBJARENA_LIMIT_SPILL_QUOTA,
	OBJARENA_LIMIT_DISK, /* full, or down to the fifth that an automatic quota leaves */
	OBJARENA_LIMIT_NO_SPILL_FILE,
	OBJARENA_LIMIT_UNSPILLABLE, /* the budget is full, and all that is resident is pinned or busy */
	OBJARENA_LIMIT_SPILL_ERROR, /* the spill file cannot be written */
	OBJARENA_LIMIT_ADDRESS_SPACE,
	OBJARENA_LIMIT_QUEUE, /* a queue's bound */
	OBJARENA_LIMIT_USER, /* max_resident_bytes, for all the arenas of one user */
};

enum objarena_hold_kind {
	OBJARENA_HOLD_CLIENT,
	OBJARENA_HOLD_INHERITED, /* a client's, gained by fork */
	OBJARENA_HOLD_TICKET, /* the holder is the client that shared it, alive or not */
	OBJARENA_HOLD_STANDING_TICKET,
	OBJARENA_HOLD_QUEUE, /* the holder is the queue, and the site is the sender's */
	OBJARENA_HOLD_PIN, /* keeps pages resident, not alive; its bytes are those of its pages */
};

/*
 * Calls on /dev/objarena
 */

#define OBJARENA_IOC_UID_SELF (~(__u32)0)

/*
 * An arena is found by @id, or, if that is 0, by @name and @uid in the caller's IPC namespace. One
 * that the caller may not read is reported as missing.
 */
struct objarena_ioc_address {
	__u64 id;
	__u32 uid;
	__u32 reserved;
	char name[OBJARENA_NAME_SIZE];
};

#define OBJARENA_IOC_SET_BUDGET (1 << 0)
#define OBJARENA_IOC_SET_SPILL_QUOTA (1 << 1)
#define OBJARENA_IOC_SET_SPILL_FILE (1 << 2)
#define OBJARENA_IOC_SET_MODE (1 << 3)
#define OBJARENA_IOC_SET_GID (1 << 4)
#define OBJARENA_IOC_SET_WHEN_FULL (1 << 5)
#define OBJARENA_IOC_SET_WAIT_TIMEOUT (1 << 6)
#define OBJARENA_IOC_SET_CLIENT_QUOTA (1 << 7)
#define OBJARENA_IOC_SET_TAG_QUOTA (1 << 8)

/*
 * Only the fields that @flags names are read.
 *
 * @budget: at least a page, at most a quarter of the span; rounded up to pages. The default is half
 *	the smaller of RAM and the creator's cgroup limit.
 * @client_quota: the most that any one client may own, resident or spilled. 0 is no limit.
 * @tag_quota: the same for the regions made under @tag.
 * @wait_timeout_ms: for allocations that leave it to the arena. -1, the default, waits for ever.
 * @spill_fd: an empty, unlinked, regular file, open for reading and writing without O_APPEND, or
 *	else EBADF. EMEDIUMTYPE if it is not on ext4 or XFS (alone or beneath an overlay) or has no
 *	direct I/O. EBUSY while pages are spilled to the present file. Close it after the call.
 * @mode: permission bits, within 0666; execute bits are ignored.
 * @gid: one of the caller's groups, or else EPERM.
 */
struct objarena_ioc_settings {
	__u32 size;
	__u32 flags;
	__u64 budget;
	__u64 spill_quota;
	__u64 client_quota;
	__u64 tag_quota;
	__s64 wait_timeout_ms;
	__s32 spill_fd;
	__u32 mode;
	__u32 gid;
	__u32 when_full;
	char tag[OBJARENA_TAG_SIZE];
};

#define OBJARENA_IOC_OPEN_CREATE (1 << 0) /* EPERM under another uid than the caller's */
#define OBJARENA_IOC_OPEN_EXCLUSIVE (1 << 1) /* EEXIST if it exists */
#define OBJARENA_IOC_OPEN_PERSISTENT (1 << 2) /* a new arena outlives its clients, until DESTROY */
#define OBJARENA_IOC_OPEN_NO_ATTACH (1 << 3) /* make no client, and return 0 */

/*
 * Attaches the calling process, and returns the new client's close-on-exec descriptor. EACCES
 * without write permission.
 *
 * The descriptor can be mapped, from offset 0 up to the span: shared and writable, shared and
 * read-only for good, or private. The client ends with its address space, with DETACH, or with the
 * last descriptor and mapping. Its inode number, as in /proc/PID/maps, is the arena's id.
 *
 * @settings: a pointer to struct objarena_ioc_settings for an arena that this call creates, or 0.
 * @address.id: set to the arena's id.
 */
struct objarena_ioc_open {
	__u32 size;
	__u32 flags;
	struct objarena_ioc_address address;
	__u64 settings;
};

/* Changes all of @settings or none. EPERM for anyone but the owner and root. */
struct objarena_ioc_set {
	__u32 size;
	__u32 flags;
	struct objarena_ioc_address address;
	__u64 settings;
};

/*
 * As in struct objarena_ioc_settings, with sizes rounded as the module keeps them.
 *
 * @spill_dir: the start of the path, as whoever set it saw that. It may be empty.
 */
struct objarena_ioc_values {
	__u64 budget;
	__u64 spill_quota;
	__u64 client_quota;
	__s64 wait_timeout_ms;
	__u32 mode;
	__u32 gid;
	__u32 when_full;
	__u32 has_spill_file;
	char spill_dir[OBJARENA_FILE_SIZE];
};

#define OBJARENA_IOC_GET_FIRST (1 << 0) /* as the arena was made, whatever was set since */

/* Writes an arena's settings to @values, also those that are defaults. Needs read permission. */
struct objarena_ioc_get {
	__u32 size;
	__u32 flags;
	struct objarena_ioc_address address;
	struct objarena_ioc_values values;
};

/* Removes the name, so that the arena ends with its last client. EPERM as for SET. */
struct objarena_ioc_destroy {
	__u32 size;
	__u32 flags;
	struct objarena_ioc_address address;
};

/*
 * Copies bytes of a region, without restoring it or counting as a touch. Needs read permission.
 * @offset counts from the start of the region, and the range may reach to the end of its last page.
 * Returns the number of bytes copied, which may be short; EIO if the first cannot be read, EBADMSG
 * if it fails its checksum.
 */
struct objarena_ioc_read {
	__u32 size;
	__u32 flags;
	__u64 arena;
	__u64 region;
	__u64 offset;
	__u64 length;
	__u64 buffer;
};

/*
 * Calls on a client
 */

/* For the calls that take nothing more. */
struct objarena_ioc_plain {
	__u32 size;
	__u32 flags;
};

/*
 * All but @size and @flags is output.
 *
 * @span: the size of the address space.
 * @slab_span: slabs lie below this offset, and nothing else does.
 */
struct objarena_ioc_info {
	__u32 size;
	__u32 flags;
	__u64 arena;
	__u64 client;
	__u64 span;
	__u64 slab_span;
	__u64 budget;
	__u64 resident;
	__u64 warm;
	__u64 spilled;
	__u64 pinned;
	__u64 peak;
	__s64 wait_timeout_ms;
	__u32 when_full;
	__u32 uid;
	char name[OBJARENA_NAME_SIZE];
};

struct objarena_ioc_label {
	__u32 size;
	__u32 flags;
	char label[OBJARENA_LABEL_SIZE];
};

#define OBJARENA_IOC_SITE_NOT_USER (1 << 0) /* no frame was the user's: this is the innermost */

/*
 * Gives a site its @id, which is never 0, and is valid for this client and its forks until each
 * forgets it. A site has one id for as long as anything refers to it. Any text but @file may be empty.
 *
 * @stack: a pointer to @stack_length bytes, without a NUL: the frames above, innermost first, one
 *	a line.
 */
struct objarena_ioc_site {
	__u32 size;
	__u32 flags;
	__u32 id;
	__u32 line;
	__u64 stack;
	__u32 stack_length;
	__u32 reserved;
	char file[OBJARENA_FILE_SIZE];
	char function[OBJARENA_FUNCTION_SIZE];
	char tag[OBJARENA_TAG_SIZE];
};

/*
 * Makes the site @id invalid for this client, however often it asked for that site. Calls in progress
 * are not affected. The site ends when no client, region, hold, pin or event refers to it.
 */
struct objarena_ioc_forget_site {
	__u32 size;
	__u32 flags;
	__u32 id;
	__u32 reserved;
};

#define OBJARENA_IOC_BLOCK_WRITABLE (1 << 0) /* the hold permits writing */
#define OBJARENA_IOC_BLOCK_SMALL (1 << 1) /* a slot of a slab */
#define OBJARENA_IOC_BLOCK_ENTER (1 << 2) /* in, with SMALL: see below */
#define OBJARENA_IOC_BLOCK_ZEROED (1 << 3) /* out of ALLOC: new pages, not warm ones */
#define OBJARENA_IOC_BLOCK_RETURNED (1 << 4) /* out of RELEASE: the slot is the caller's again */
#define OBJARENA_IOC_BLOCK_SOLE (1 << 5) /* out of LOOKUP: no other holder, ticket or queue */
#define OBJARENA_IOC_BLOCK_LAST (1 << 6) /* out of RELEASE and SEND: the caller's last hold on it */
#define OBJARENA_IOC_BLOCK_KEEP (1 << 7) /* into SEND and SHARE_PARTS: the caller keeps its hold */

/*
 * One of the caller's holds. The module fills in all of it when it hands one out. As input:
 *
 * @offset: where the block starts. A slab's first slot differs from the slab by the flag SMALL.
 * @hold: which hold is meant. With 0, the oldest whose WRITABLE flag is as given, or else the
 *	oldest. A fork's holds keep their ids.
 * @length: read only with ENTER.
 *
 * Slots are the library's business until one must cross a process boundary. Then a client that
 * holds the slab passes SMALL | ENTER with the slot's @length to SHARE, SEND, HOLD or PIN, and the
 * call first gives it a writable hold on that slot, at the slab's site. A call that fails gives
 * none; EEXIST if the slot is in the ledger with another length. A slot that the slab's owner
 * entered is not its own again until the last hold is dropped, which it learns from RETURNED on its
 * own RELEASE, or else from COLLECT.
 */
struct objarena_ioc_block {
	__u64 offset;
	__u64 length;
	__u64 hold;
	__u32 flags;
	__u32 reserved;
};

#define OBJARENA_IOC_WAIT_FOREVER (-1)
#define OBJARENA_IOC_WAIT_DEFAULT (-2) /* ALLOC only: as the arena is set */

#define OBJARENA_IOC_WAIT_NOTICED (1 << 0)

/*
 * A wait that can be resumed. Start with all but @timeout_ms zero: the rest is the module's, which
 * writes it back even when the call fails, so a repeated call keeps its deadline and its place in
 * line. A signal restarts the call or fails it with EINTR, as SA_RESTART decides.
 *
 * ALLOC and SEND fail once with EINPROGRESS after 10 s, having set NOTICED and logged an event:
 * tell the user, and call again.
 */
struct objarena_ioc_wait {
	__s64 timeout_ms;
	__u64 since;
	__u32 flags;
	__u32 reserved;
};

/* @limit is an enum objarena_limit, of which @used out of @allowed bytes were taken. */
struct objarena_ioc_refusal {
	__u32 limit;
	__u32 reserved;
	__u64 allowed;
	__u64 used;
};

#define OBJARENA_IOC_ALLOC_SLAB (1 << 0)
#define OBJARENA_IOC_ALLOC_TENTATIVE (1 << 1) /* it will be retried: count and log no refusal */

/*
 * Makes a region of @length bytes, and of at least a page, and gives the caller a writable @block.
 * Fails with ENOMEM, or ETIMEDOUT after a wait, and then fills in @refusal. A request that could
 * never fit does not wait.
 *
 * @alignment: 0 or a power of two, up to OBJARENA_ALIGN_MAX.
 * @slot_size: with SLAB, for reports; else 0.
 */
struct objarena_ioc_alloc {
	__u32 size;
	__u32 flags;
	__u64 length;
	__u32 site;
	__u32 when_full;
	__u32 alignment;
	__u32 slot_size;
	struct objarena_ioc_wait wait;
	struct objarena_ioc_block block;
	struct objarena_ioc_refusal refusal;
};

/*
 * RELEASE drops the holds in the array at @blocks, in order, and writes back their flags. A client's
 * pins on a block go with its last hold. It returns how many it dropped, or the error of the first.
 *
 * COLLECT fills the array with the offsets of entered slots that have come back, and returns how
 * many. Releasing a slab forgets those of its slots.
 */
struct objarena_ioc_blocks {
	__u32 size;
	__u32 flags;
	__u64 blocks;
	__u32 count;
	__u32 reserved;
};

/* HOLD gives the caller one more hold like @block, at @site, and writes it to @block. */
struct objarena_ioc_hold {
	__u32 size;
	__u32 flags;
	struct objarena_ioc_block block;
	__u32 site;
	__u32 reserved;
};

/*
 * Finds the caller's hold on the block that contains the byte at @offset, or starts there: an
 * entered slot if it holds one, or else the whole region. For a slab, SOLE means that no other
 * client holds it, and that only its owner has entered slots.
 */
struct objarena_ioc_lookup {
	__u32 size;
	__u32 flags;
	__u64 offset;
	__u64 region;
	struct objarena_ioc_block block;
};

struct objarena_ioc_ticket {
	__u64 arena;
	__u64 secret[2];
};

#define OBJARENA_IOC_SHARE_WRITABLE (1 << 0) /* EACCES unless the caller's hold is */
#define OBJARENA_IOC_SHARE_STANDING (1 << 1)
#define OBJARENA_IOC_SHARE_MOVE (1 << 2) /* the caller's hold becomes the ticket */
#define OBJARENA_IOC_SHARE_TETHERED (1 << 3) /* the ticket ends with the calling client */

/* Makes @ticket from the caller's @block, whose flags are written back. */
struct objarena_ioc_share {
	__u32 size;
	__u32 flags;
	struct objarena_ioc_block block;
	__u32 site;
	__u32 reserved;
	struct objarena_ioc_ticket ticket;
};

#define OBJARENA_IOC_CLAIM_WRITABLE_IF_SOLE (1 << 0)
#define OBJARENA_IOC_CLAIM_PEEK (1 << 1) /* CLAIM_PARTS only: the ticket stays */

/*
 * Turns @ticket into the caller's @block. EXDEV for another arena's ticket, as in REVOKE. EMSGSIZE
 * if it has several parts.
 */
struct objarena_ioc_claim {
	__u32 size;
	__u32 flags;
	struct objarena_ioc_ticket ticket;
	__u32 site;
	__u32 reserved;
	struct objarena_ioc_block block;
};

/*
 * One ticket for up to OBJARENA_PARTS_MAX blocks. It is made, claimed and revoked whole or not at all.
 *
 * SHARE_PARTS makes @ticket from the array at @blocks, which it takes and writes back as SEND does
 * with PARTS. It has the flags of SHARE but for MOVE, and returns @count.
 *
 * CLAIM_PARTS fills the array from any @ticket, sets @standing, and returns the number of parts. If
 * that is more than @count, it takes nothing, fails with EMSGSIZE and sets @count to it. With PEEK,
 * the hold of a one-time ticket does not count against IF_SOLE. Of several clients that peek, the
 * one whose REVOKE succeeds has claimed the ticket, and only that one may write.
 */
struct objarena_ioc_ticket_parts {
	__u32 size;
	__u32 flags;
	__u64 blocks;
	__u32 count;
	__u32 site;
	struct objarena_ioc_ticket ticket;
	__u32 standing;
	__u32 reserved;
};

struct objarena_ioc_revoke {
	__u32 size;
	__u32 flags;
	struct objarena_ioc_ticket ticket;
};

/*
 * The pages that @length bytes at @offset touch. The range must lie in one block that the caller
 * holds, which is found as in LOOKUP; or, to pin a slot that is not yet entered, in @block.
 *
 * PIN counts one pin on each page, and restores those that are spilled: ENOMEM if there is no room
 * for them, EIO if they cannot be read. UNPIN takes one from each, or fails with ENOENT if a page
 * has none of the caller's. PREFETCH starts restoring as many as there is room for, and returns.
 *
 * @site, @block: for PIN only, and else zero. @block is zero too unless it has ENTER.
 * @refusal: out, with PIN's ENOMEM. Its limit is 0 if the kernel had no memory for the pin itself.
 */
struct objarena_ioc_range {
	__u32 size;
	__u32 flags;
	__u64 offset;
	__u64 length;
	__u32 site;
	__u32 reserved;
	struct objarena_ioc_block block;
	struct objarena_ioc_refusal refusal;
};

#define OBJARENA_CULPRITS 3

struct objarena_ioc_place {
	char file[OBJARENA_FILE_SIZE];
	char function[OBJARENA_FUNCTION_SIZE];
	char tag[OBJARENA_TAG_SIZE];
	__u32 line;
	__u32 reserved;
};

/* @name is a queue's, or a client's label or else command. @pid is 0 where the caller sees none. */
struct objarena_ioc_culprit_holder {
	__u64 count;
	__u64 bytes;
	__u32 kind;
	__u32 pid;
	char name[OBJARENA_NAME_SIZE];
	struct objarena_ioc_place site;
};

/* @holders are the largest of @all_holders. */
struct objarena_ioc_culprit {
	struct objarena_ioc_place site;
	__u64 regions;
	__u64 resident;
	__u64 spilled;
	__u32 nr_holders;
	__u32 all_holders;
	struct objarena_ioc_culprit_holder holders[OBJARENA_CULPRITS];
};

/* Writes the largest sites to the array of OBJARENA_CULPRITS at @culprits, and returns how many. */
struct objarena_ioc_explain {
	__u32 size;
	__u32 flags;
	__u64 culprits;
};

#define OBJARENA_IOC_QUEUE_DROP_OLDEST (1 << 0) /* of a new queue: drop, rather than wait */
#define OBJARENA_IOC_QUEUE_EXISTING (1 << 1) /* ENOENT, rather than create */
#define OBJARENA_IOC_QUEUE_PRODUCER (1 << 2) /* count as one before the first SEND */
#define OBJARENA_IOC_QUEUE_CONSUMER (1 << 3) /* count as one before the first RECEIVE */

/*
 * Opens the queue @name, or creates it with these bounds, and writes back its @id, its bounds and
 * DROP_OLDEST. @max_items may be 0, for no bound. Opens are counted, and a fork inherits them without
 * their roles. A queue ends when it is empty and nobody has it open.
 */
struct objarena_ioc_queue_open {
	__u32 size;
	__u32 flags;
	__u64 id;
	__u64 max_bytes;
	__u64 max_items;
	char name[OBJARENA_NAME_SIZE];
};

/*
 * QUEUE_CLOSE undoes an open; the last one ends the client's waits on the queue with ESTALE.
 * QUEUE_END marks the end of the stream, for good.
 * QUEUE_POLL returns a close-on-exec descriptor that polls EPOLLIN while there is a message,
 * EPOLLOUT while the queue is under its bounds, and EPOLLHUP once the stream has ended.
 */
struct objarena_ioc_queue {
	__u32 size;
	__u32 flags;
	__u64 id;
};

/* All but @size, @flags and @id is output. */
struct objarena_ioc_queue_stat {
	__u32 size;
	__u32 flags;
	__u64 id;
	__u64 items;
	__u64 bytes;
	__u64 sent;
	__u64 received;
	__u64 dropped;
	__u32 producers;
	__u32 consumers;
	__u32 ended;
	__u32 reserved;
};

/* Fail with ECONNRESET, rather than wait, when the other side had clients and has none left. */
#define OBJARENA_IOC_TRANSFER_NEED_PEER (1 << 0)
#define OBJARENA_IOC_TRANSFER_PARTS (1 << 1) /* the array is one message */
#define OBJARENA_IOC_TRANSFER_PUT_BACK (1 << 2) /* SEND only, and with PARTS */

/*
 * SEND moves the holds in the array at @blocks to the queue and writes back their flags. RECEIVE
 * fills the array; a block is writable if no other hold is on it. Each waits for the first block
 * only, and returns how many it moved. ETIMEDOUT if the wait ends, also with a timeout of 0. EPIPE
 * after the end of the stream, which RECEIVE reaches when it has had every message.
 *
 * With PARTS, either moves one message of up to OBJARENA_PARTS_MAX blocks, whole or not at all, and
 * returns its number of parts. A part may name a slot that an earlier part enters. If the oldest
 * message has more parts than @count, or more than one without PARTS, RECEIVE takes nothing, fails
 * with EMSGSIZE and sets @count to their number.
 *
 * A message is one item, and each part counts as its length and as at least one byte. One that is
 * larger than the bound passes when the queue is empty. Senders that wait are served in order.
 *
 * PUT_BACK undoes a RECEIVE: the message becomes the oldest, and no longer counts as received. It
 * never waits, and passes the bounds and the end of the stream. ERANGE if the caller has no RECEIVE
 * left to undo.
 */
struct objarena_ioc_transfer {
	__u32 size;
	__u32 flags;
	__u64 id;
	__u64 blocks;
	__u32 count;
	__u32 site;
	struct objarena_ioc_wait wait;
};

/*
 * On either descriptor
 */

/*
 * Writes the name of the module's @parameter for which a call on this descriptor last failed with
 * EUSERS, and what it has @allowed. ENOENT if none has.
 */
struct objarena_ioc_exceeded {
	__u32 size;
	__u32 flags;
	__u64 allowed;
	char parameter[32];
};

#define OBJARENA_IOC_TYPE 0xD6
#define OBJARENA_IOC(nr) _IO(OBJARENA_IOC_TYPE, nr)

#define OBJARENA_IOC_OPEN OBJARENA_IOC(0x00) /* objarena_ioc_open */
#define OBJARENA_IOC_SET OBJARENA_IOC(0x01) /* objarena_ioc_set */
#define OBJARENA_IOC_DESTROY OBJARENA_IOC(0x02) /* objarena_ioc_destroy */
#define OBJARENA_IOC_READ OBJARENA_IOC(0x03) /* objarena_ioc_read */
#define OBJARENA_IOC_GET OBJARENA_IOC(0x04) /* objarena_ioc_get */

#define OBJARENA_IOC_INFO OBJARENA_IOC(0x10) /* objarena_ioc_info */
#define OBJARENA_IOC_LABEL OBJARENA_IOC(0x11) /* objarena_ioc_label */
#define OBJARENA_IOC_SITE OBJARENA_IOC(0x12) /* objarena_ioc_site */
#define OBJARENA_IOC_EXPLAIN OBJARENA_IOC(0x13) /* objarena_ioc_explain */
/* objarena_ioc_plain. Ends the client now, and its waits with ENOTCONN. */
#define OBJARENA_IOC_DETACH OBJARENA_IOC(0x14)
/*
 * objarena_ioc_plain. Before fork: returns the descriptor of a client-to-be with copies of the
 * caller's holds, sites, label and open queues, but not of its pins. The parent closes it after fork.
 */
#define OBJARENA_IOC_FORK OBJARENA_IOC(0x15)
/*
 * objarena_ioc_plain. In the child, on that descriptor. EBUSY if taken; EACCES for another uid than
 * the parent's that could not attach.
 */
#define OBJARENA_IOC_ADOPT OBJARENA_IOC(0x16)
/* objarena_ioc_plain. Drops every hold that the caller gained by fork. */
#define OBJARENA_IOC_DROP_INHERITED OBJARENA_IOC(0x17)
/*
 * objarena_ioc_plain. From now on, a fault on a mapping of this descriptor, or of its forks', raises
 * SIGBUS in a process that is no client of the arena. Such a process holds nothing, and would meet
 * other blocks at its addresses.
 */
#define OBJARENA_IOC_GUARD OBJARENA_IOC(0x18)
#define OBJARENA_IOC_FORGET_SITE OBJARENA_IOC(0x19) /* objarena_ioc_forget_site */

#define OBJARENA_IOC_ALLOC OBJARENA_IOC(0x20) /* objarena_ioc_alloc */
#define OBJARENA_IOC_RELEASE OBJARENA_IOC(0x21) /* objarena_ioc_blocks */
#define OBJARENA_IOC_COLLECT OBJARENA_IOC(0x22) /* objarena_ioc_blocks */
#define OBJARENA_IOC_HOLD OBJARENA_IOC(0x23) /* objarena_ioc_hold */
#define OBJARENA_IOC_LOOKUP OBJARENA_IOC(0x24) /* objarena_ioc_lookup */
#define OBJARENA_IOC_SHARE OBJARENA_IOC(0x25) /* objarena_ioc_share */
#define OBJARENA_IOC_CLAIM OBJARENA_IOC(0x26) /* objarena_ioc_claim */
#define OBJARENA_IOC_REVOKE OBJARENA_IOC(0x27) /* objarena_ioc_revoke */
#define OBJARENA_IOC_PIN OBJARENA_IOC(0x28) /* objarena_ioc_range */
#define OBJARENA_IOC_UNPIN OBJARENA_IOC(0x29) /* objarena_ioc_range */
#define OBJARENA_IOC_PREFETCH OBJARENA_IOC(0x2a) /* objarena_ioc_range */
#define OBJARENA_IOC_SHARE_PARTS OBJARENA_IOC(0x2b) /* objarena_ioc_ticket_parts */
#define OBJARENA_IOC_CLAIM_PARTS OBJARENA_IOC(0x2c) /* objarena_ioc_ticket_parts */

#define OBJARENA_IOC_QUEUE_OPEN OBJARENA_IOC(0x30) /* objarena_ioc_queue_open */
#define OBJARENA_IOC_QUEUE_CLOSE OBJARENA_IOC(0x31) /* objarena_ioc_queue */
#define OBJARENA_IOC_QUEUE_END OBJARENA_IOC(0x32) /* objarena_ioc_queue */
#define OBJARENA_IOC_QUEUE_POLL OBJARENA_IOC(0x33) /* objarena_ioc_queue */
#define OBJARENA_IOC_QUEUE_STAT OBJARENA_IOC(0x34) /* objarena_ioc_queue_stat */
#define OBJARENA_IOC_SEND OBJARENA_IOC(0x35) /* objarena_ioc_transfer */
#define OBJARENA_IOC_RECEIVE OBJARENA_IOC(0x36) /* objarena_ioc_transfer */

#define OBJARENA_IOC_EXCEEDED OBJARENA_IOC(0x40) /* objarena_ioc_exceeded */

#endif /* _UAPI_LINUX_OBJARENA_H */

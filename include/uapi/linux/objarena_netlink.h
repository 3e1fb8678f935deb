/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * The generic netlink family "objarena": reports, events and jobs.
 *
 * A reply is a stream of records. A record is one message, whose command says what it describes.
 * Records name sites, clients, queues and cgroups by id, and each of those is described once, before
 * its first use in the reply. Readers must skip records and attributes that they do not know.
 *
 * Sizes are bytes, and times are nanoseconds before the reply. Pids, uids and cgroup paths are as
 * the sender of the request sees them; a pid that it cannot see is 0. Text is the user's own bytes.
 *
 * An arena that the sender may not read does not exist for it. The errors are ESTALE for an id
 * that names nothing, EPERM for a job that the sender may not run, EOPNOTSUPP for an unknown
 * command, ERANGE for a value out of bounds, and EINVAL for an unknown, missing or malformed
 * attribute. They carry an extended ack, but for a dump on Linux 6.1. A dump that fails on the way
 * has its error in NLMSG_DONE. Any request can fail with ENOMEM.
 *
 * Requests
 * --------
 * LIST (dump)
 *	An ARENA record for each arena in the sender's IPC namespace; for the host's root, in all.
 *
 * SUMMARY (dump): ARENA_ID
 *	One consistent snapshot, whose cost does not depend on the number of regions: the ARENA, and
 *	every CLIENT, QUEUE, CGROUP, QUOTA, MEMBER, LINE and HOLDING of it.
 *
 * REGIONS (dump): ARENA_ID, [a selector], [WITH_PAGES]
 *	Each REGION that matches, in address order, followed by its HOLD records and, on request, its
 *	PAGES records. Each region is a snapshot of its own. None that lives throughout is missed.
 *
 * EVENTS (dump): [ARENA_ID], [CURSOR]
 *	The events since CURSOR that are still kept, and last a CURSOR record for the next request.
 *	Each arena that has any sends its ARENA record and then its EVENT records, oldest first, each
 *	followed by its CULPRIT and their HOLDING records. While somebody polls, the events of an
 *	arena that has ended stay for 2 s.
 *
 * JOB_START: ARENA_ID, JOB_KIND, [a selector], [GOAL_BYTES], [FORCE], [DRY_RUN]
 * JOB_POLL, JOB_CANCEL: ARENA_ID, JOB_ID
 *	Each answers at once with a JOB record. A job is forgotten when a reply has said DONE. One
 *	that is not polled for 10 s is cancelled. EBUSY if the arena runs too many.
 *
 * Locked arenas
 * -------------
 * A user can keep the lock of their own arena for as long as they like. So every dump takes
 * [LOCK_TIMEOUT_MS]: how long it waits, in all, for arenas that the sender does not own. The
 * first 2 ms of each wait do not count. By default a dump of every arena waits for a second, and one
 * with an ARENA_ID for as long as it is read.
 *
 * Out of time, a dump with an ARENA_ID fails with ETIMEDOUT. The others go on, and give that arena an
 * ARENA record with LOCKED and no figures: only its names, age, owner and mode. To get the events
 * that it kept back, ask again with the old CURSOR.
 *
 * Selectors
 * ---------
 * Each attribute narrows the choice, and with none every region matches.
 *
 *	SELECT_LEAKED (flag)	an orphan, or else idle, for SELECT_IDLE_NS or else 60 s; never busy,
 *				and never BACKLOG
 *	SELECT_IDLE_NS (u64)	without LEAKED: not busy, and known to be untouched for this long
 *	SELECT_PINNED (flag)	has a pin; also lets a job spill pinned pages, as FORCE does
 *	SELECT_OLDER_NS (u64)	allocated at least this long ago
 *	SELECT_SITE (string)	made, held or pinned at a site whose file, function or tag contains
 *				the text; or, for FILE:LINE, at that line of a file that ends so
 *	SELECT_PID (u32)	owned, held or pinned by that process, alive or not
 *	SELECT_REGION (u64)	has that id
 */
#ifndef _UAPI_LINUX_OBJARENA_NETLINK_H
#define _UAPI_LINUX_OBJARENA_NETLINK_H

#define OBJARENA_GENL_NAME "objarena"
#define OBJARENA_GENL_VERSION 1

#define OBJARENA_DEFAULT_IDLE_SECONDS 60

enum objarena_command {
	OBJARENA_CMD_UNSPEC,
	OBJARENA_CMD_LIST,
	OBJARENA_CMD_SUMMARY,
	OBJARENA_CMD_REGIONS,
	OBJARENA_CMD_EVENTS,
	OBJARENA_CMD_JOB_START,
	OBJARENA_CMD_JOB_POLL,
	OBJARENA_CMD_JOB_CANCEL,
};

/* Each record lists its attributes. Those in brackets, and flags, may be missing. */
enum objarena_record {
	/*
	 * ARENA_ID, NAME, UID, GID, MODE, AGE_NS, PAGE_SIZE, BUDGET, SPILL_QUOTA, CLIENT_QUOTA,
	 * WHEN_FULL, [WAIT_TIMEOUT_MS], [SPILL_DIR], CLIENTS, the totals, WARM, PEAK, STORED,
	 * OVERSHOOTS, PEAK_OVERSHOOT, REFUSALS, WAITERS, WAIT_NS, WRITTEN, RESTORED, SPILL_ERRORS,
	 * PERSISTENT, UNNAMED (destroyed), FOREIGN (in another IPC namespace), GONE (ended), LOCKED.
	 *
	 * The totals are REGIONS, BYTES (asked for), RESIDENT, SPILLED, PINNED, PINNED_SPILLED (the
	 * part of both that force spilled) and IDLE (resident or spilled, and untouched for 60 s).
	 * The arena's RESIDENT is the sum of its lines', plus WARM; and the sum of its cgroups'.
	 */
	OBJARENA_RECORD_ARENA = 64,
	/* SITE_ID, FILE, LINE, FUNCTION, TAG, STACK, NOT_USER */
	OBJARENA_RECORD_SITE,
	/* HOLDER_ID, PID, COMM, LABEL, UID, CGROUP_ID, AGE_NS, GONE (dead or detached) */
	OBJARENA_RECORD_CLIENT,
	/*
	 * HOLDER_ID, NAME, AGE_NS, MAX_BYTES, MAX_ITEMS, COUNT and BYTES (its depth), SENT,
	 * SENT_BYTES, RECEIVED, RECEIVED_BYTES, DROPPED, SEND_RATE and RECEIVE_RATE (thousandths of
	 * a message a second, over the last 5 to 10 s), SEND_WAIT_NS, RECEIVE_WAIT_NS (both with the
	 * waits in progress), DROP_OLDEST, ENDED, GONE
	 */
	OBJARENA_RECORD_QUEUE,
	/*
	 * CGROUP_ID, PATH, RESIDENT (what is charged to it, with WARM), WARM, and the REGIONS, BYTES,
	 * SPILLED and PINNED of the regions made in it
	 */
	OBJARENA_RECORD_CGROUP,
	/* A tag that has a quota: TAG, MAX_BYTES, BYTES */
	OBJARENA_RECORD_QUOTA,
	/* A client with a queue open: QUEUE_ID, HOLDER_ID, PRODUCER, CONSUMER, SENT, RECEIVED */
	OBJARENA_RECORD_MEMBER,
	/* The regions of one site, owner and cgroup: SITE_ID, OWNER_ID, CGROUP_ID, the totals */
	OBJARENA_RECORD_LINE,
	/*
	 * The holds of one KIND that HOLDER_ID took at HOLD_SITE_ID on blocks made at SITE_ID: COUNT,
	 * BYTES and, in a summary, AGE_NS of the oldest
	 */
	OBJARENA_RECORD_HOLDING,
	/*
	 * REGION_ID, OFFSET, LENGTH (whole pages), BYTES, [SLOT_SIZE], SITE_ID, OWNER_ID, CGROUP_ID,
	 * AGE_NS, RESIDENT, SPILLED, PINNED, BUSY_BYTES, IDLE_NS (a lower bound), [ORPHAN_NS], BACKLOG
	 */
	OBJARENA_RECORD_REGION,
	/*
	 * KIND, HOLDER_ID, HOLD_SITE_ID, AGE_NS, WRITABLE, and the OFFSET and LENGTH of the block or,
	 * for a pin, of its pages
	 */
	OBJARENA_RECORD_HOLD,
	/*
	 * A run of like pages: OFFSET, LENGTH, [FOLIO_SIZE] (if resident), BUSY, DAMAGED (its last
	 * restore failed), [CGROUP_ID] (if charged to another than the region's)
	 */
	OBJARENA_RECORD_PAGES,
	/*
	 * EVENT_KIND, SERIAL (counts from 1 in each arena, so a gap is a loss), AGE_NS, BYTES, COUNT,
	 * [HOLDER_ID], [SITE_ID], [QUEUE_ID], [REGION_ID], [ERROR], [LIMIT, MAX_BYTES, USED]
	 */
	OBJARENA_RECORD_EVENT,
	/* One of the largest sites at an event: SITE_ID, REGIONS, RESIDENT, SPILLED */
	OBJARENA_RECORD_CULPRIT,
	/* CURSOR */
	OBJARENA_RECORD_CURSOR,
	/*
	 * JOB_ID, JOB_KIND, DONE, CANCELLED, REGIONS (selected), BYTES (that there are to move),
	 * MOVED (spilled, restored or released), WARM (freed), WRITTEN, and what was left:
	 * LEFT_PINNED, LEFT_BUSY, LEFT_FAILED, LEFT_HELD and LEFT_YOUNG (no orphan, or not for long
	 * enough); [ERROR] (the first), [LIMIT, MAX_BYTES, USED] (what stopped it)
	 */
	OBJARENA_RECORD_JOB,
	/* Empty. It starts each dump, which is gathered as it is read, and recurs while that waits. */
	OBJARENA_RECORD_PENDING,
};

enum objarena_job_kind {
	/*
	 * Takes orphans, then the longest idle, then queued messages from the newest, then the rest.
	 * With no selector it frees the warm pages first.
	 */
	OBJARENA_JOB_SPILL = 1,
	/* Stops at the budget, or at the limit of the region's cgroup. */
	OBJARENA_JOB_RESTORE,
	/*
	 * Drops the tickets and messages of regions that are orphans for SELECT_IDLE_NS, or 60 s,
	 * each with all its parts. With FORCE, also those of any other region that no client has held
	 * for that long, unless it is BACKLOG.
	 */
	OBJARENA_JOB_RELEASE,
};

enum objarena_event_kind {
	/* HOLDER_ID asked for BYTES at SITE_ID, COUNT times in a row, and LIMIT refused. */
	OBJARENA_EVENT_REFUSED = 1,
	/* HOLDER_ID has waited 10 s at SITE_ID for BYTES: at LIMIT, or to send to QUEUE_ID. */
	OBJARENA_EVENT_LONG_WAIT,
	/* A job spilled BYTES of COUNT regions, and may have stopped at LIMIT. */
	OBJARENA_EVENT_SPILL,
	/* The same, by the arena itself. */
	OBJARENA_EVENT_AUTO_SPILL,
	/* HOLDER_ID ended without detaching. It had COUNT holds of BYTES; the culprits are its own. */
	OBJARENA_EVENT_DEATH,
	/* BYTES of REGION_ID, made at SITE_ID, met ERROR. They stay resident. */
	OBJARENA_EVENT_WRITE_ERROR,
	/* The same on restore, where a touch raises SIGBUS. EBADMSG is a bad checksum. */
	OBJARENA_EVENT_READ_ERROR,
};

/* u64, unless it says otherwise. */
enum objarena_attribute {
	OBJARENA_A_UNSPEC,
	OBJARENA_A_PAD,

	OBJARENA_A_ARENA_ID,
	OBJARENA_A_JOB_ID,
	OBJARENA_A_JOB_KIND, /* u32: enum objarena_job_kind */
	OBJARENA_A_CURSOR,
	OBJARENA_A_WITH_PAGES, /* flag */
	OBJARENA_A_GOAL_BYTES, /* stop once this much has moved */
	OBJARENA_A_FORCE, /* flag */
	OBJARENA_A_DRY_RUN, /* flag */
	OBJARENA_A_SELECT_LEAKED, /* flag */
	OBJARENA_A_SELECT_IDLE_NS,
	OBJARENA_A_SELECT_PINNED, /* flag */
	OBJARENA_A_SELECT_OLDER_NS,
	OBJARENA_A_SELECT_SITE, /* string, shorter than OBJARENA_FILE_SIZE */
	OBJARENA_A_SELECT_PID, /* u32 */
	OBJARENA_A_SELECT_REGION,
	OBJARENA_A_LOCK_TIMEOUT_MS, /* u32 */

	OBJARENA_A_SITE_ID, /* u32 */
	OBJARENA_A_HOLD_SITE_ID, /* u32 */
	OBJARENA_A_HOLDER_ID, /* clients and queues share one series of ids */
	OBJARENA_A_OWNER_ID,
	OBJARENA_A_QUEUE_ID,
	OBJARENA_A_CGROUP_ID,
	OBJARENA_A_REGION_ID,

	OBJARENA_A_NAME, /* string */
	OBJARENA_A_FILE, /* string */
	OBJARENA_A_FUNCTION, /* string */
	OBJARENA_A_TAG, /* string */
	OBJARENA_A_STACK, /* string */
	OBJARENA_A_COMM, /* string */
	OBJARENA_A_LABEL, /* string */
	OBJARENA_A_PATH, /* string */
	OBJARENA_A_SPILL_DIR, /* string: the path as whoever set it saw it */

	OBJARENA_A_LINE, /* u32 */
	OBJARENA_A_PID, /* u32 */
	OBJARENA_A_UID, /* u32 */
	OBJARENA_A_GID, /* u32 */
	OBJARENA_A_MODE, /* u32 */
	OBJARENA_A_WHEN_FULL, /* u32: enum objarena_ioc_when_full */
	OBJARENA_A_KIND, /* u32: enum objarena_hold_kind */
	OBJARENA_A_EVENT_KIND, /* u32: enum objarena_event_kind */
	OBJARENA_A_LIMIT, /* u32: enum objarena_limit */
	OBJARENA_A_ERROR, /* u32: a positive errno */

	OBJARENA_A_PERSISTENT, /* flag, as are the rest of this group */
	OBJARENA_A_UNNAMED,
	OBJARENA_A_FOREIGN,
	OBJARENA_A_GONE,
	OBJARENA_A_NOT_USER,
	OBJARENA_A_DROP_OLDEST,
	OBJARENA_A_ENDED,
	OBJARENA_A_PRODUCER,
	OBJARENA_A_CONSUMER,
	OBJARENA_A_BACKLOG, /* in a queue that a client has open, and has not only sent to */
	OBJARENA_A_WRITABLE,
	OBJARENA_A_BUSY,
	OBJARENA_A_DAMAGED,
	OBJARENA_A_DONE,
	OBJARENA_A_CANCELLED,
	OBJARENA_A_LOCKED,

	OBJARENA_A_AGE_NS,
	OBJARENA_A_IDLE_NS,
	OBJARENA_A_ORPHAN_NS, /* for this long only one-time tickets, or closed queues, held it */
	OBJARENA_A_PAGE_SIZE,
	OBJARENA_A_BUDGET,
	OBJARENA_A_SPILL_QUOTA, /* or OBJARENA_IOC_QUOTA_AUTO */
	OBJARENA_A_CLIENT_QUOTA,
	OBJARENA_A_WAIT_TIMEOUT_MS,
	OBJARENA_A_CLIENTS,
	OBJARENA_A_REGIONS,
	OBJARENA_A_COUNT,
	OBJARENA_A_BYTES,
	OBJARENA_A_RESIDENT,
	OBJARENA_A_SPILLED,
	OBJARENA_A_PINNED,
	OBJARENA_A_PINNED_SPILLED,
	OBJARENA_A_IDLE,
	OBJARENA_A_WARM,
	OBJARENA_A_PEAK,
	OBJARENA_A_STORED, /* taken in the spill file, with the copies of restored pages */
	OBJARENA_A_OVERSHOOTS, /* restores that went past the budget */
	OBJARENA_A_PEAK_OVERSHOOT,
	OBJARENA_A_REFUSALS,
	OBJARENA_A_WAITERS,
	OBJARENA_A_WAIT_NS,
	OBJARENA_A_WRITTEN,
	OBJARENA_A_RESTORED,
	OBJARENA_A_SPILL_ERRORS,
	OBJARENA_A_OFFSET,
	OBJARENA_A_LENGTH,
	OBJARENA_A_SLOT_SIZE,
	OBJARENA_A_FOLIO_SIZE,
	OBJARENA_A_BUSY_BYTES,
	OBJARENA_A_MAX_BYTES,
	OBJARENA_A_MAX_ITEMS,
	OBJARENA_A_USED,
	OBJARENA_A_SENT,
	OBJARENA_A_SENT_BYTES,
	OBJARENA_A_RECEIVED,
	OBJARENA_A_RECEIVED_BYTES,
	OBJARENA_A_DROPPED,
	OBJARENA_A_SEND_RATE,
	OBJARENA_A_RECEIVE_RATE,
	OBJARENA_A_SEND_WAIT_NS,
	OBJARENA_A_RECEIVE_WAIT_NS,
	OBJARENA_A_SERIAL,
	OBJARENA_A_MOVED,
	OBJARENA_A_LEFT_PINNED,
	OBJARENA_A_LEFT_BUSY,
	OBJARENA_A_LEFT_FAILED,
	OBJARENA_A_LEFT_HELD,
	OBJARENA_A_LEFT_YOUNG,

	/* New attributes go here, whatever their type. */
	OBJARENA_A_END,
};

#endif /* _UAPI_LINUX_OBJARENA_NETLINK_H */

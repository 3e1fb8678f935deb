/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A pickled object in the arena: a head block, and parts.
 *
 *   head: struct head | spans | the pickle stream | small buffers
 *
 * Each out-of-band buffer is a span of a part, and part 0 is the head. A buffer that lay in the arena
 * stays in its block, which becomes a part. A large one from elsewhere is copied to a part of its
 * own, so that it can be freed on its own.
 *
 * A queue or a ticket carries all parts as one message. Release 0.1 made a ticket for each part, and
 * listed those of the others after the spans. Its processes may still share an arena with ours.
 */
#ifndef OA_HEAD_H
#define OA_HEAD_H

#include <objarena.h>
#include <stdbool.h>
#include <stdint.h>

#define HEAD_MAGIC "\x89oapy\r\n"

/* Clients of one arena may be of different releases. Only the magic and this never move. */
#define HEAD_VERSION 1

/* Without the magic, the message came from C, and is just its bytes. Python defines other kinds. */
#define KIND_RAW 0

enum carrier {
	CARRIED_WHOLE,
	CARRIED_BY_TICKETS,
	CARRIED_BY_STANDING_TICKETS,
};

struct span {
	uint64_t part;
	uint64_t offset;
	uint64_t size;
};

struct head {
	char magic[7];
	uint8_t version;
	uint16_t kind;
	uint16_t carrier;
	uint32_t nr_parts;
	uint64_t nr_buffers;
	struct span stream;
	struct span buffers[];
};

static inline struct objarena_ticket *head_tickets(const struct head *head)
{
	return (struct objarena_ticket *)&head->buffers[head->nr_buffers];
}

/* The version of the head that @block starts with, however damaged the rest is; or 0 for none. */
unsigned int head_version(const struct objarena_block *block);

/* That head, if it is of this version and its tables lie inside @block. */
const struct head *read_head(const struct objarena_block *block);

static inline bool span_fits(struct span span, const struct objarena_block *part)
{
	return span.offset <= part->size && span.size <= part->size - span.offset;
}

#endif

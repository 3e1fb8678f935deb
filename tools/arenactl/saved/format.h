/* SPDX-License-Identifier: GPL-2.0 */
/* The layout of a file of saved regions. Documentation/formats.md is its specification. */
#ifndef ARENACTL_SAVED_FORMAT_H
#define ARENACTL_SAVED_FORMAT_H

#include <stddef.h>
#include <stdint.h>

#define SAVED_MAGIC "\211ARENA\r\n"
#define SAVED_VERSION 1
#define SAVED_ALIGN 8
#define SAVED_PAYLOAD_MAX (2 << 20)
#define SAVED_DATA_SIZE (1 << 20) /* how much of a region this writer puts in a chunk */

#define CHUNK_MARK "OAch"
#define CHUNK_REQUIRED 1 /* a reader that does not know the type must stop */

/* Every number is little-endian. */
struct file_header {
	char magic[8];
	uint32_t version;
	uint32_t reserved;
};

struct chunk_header {
	char mark[4];
	uint16_t type;
	uint16_t flags;
	uint64_t length;
	uint64_t payload_sum;
	uint64_t header_sum; /* of the members above */
};

/* The payload of CHUNK_DATA starts with this; that of the others is a series of fields. */
struct data_header {
	uint64_t region;
	uint64_t position;
};

struct field_header {
	uint32_t id;
	uint32_t length;
};

enum chunk_type {
	CHUNK_ARENA = 1,
	CHUNK_REGION,
	CHUNK_DATA,
	CHUNK_UNREAD,
	CHUNK_END
};

enum field_id {
	FIELD_ID = 1,
	FIELD_NAME,
	FIELD_UID,
	FIELD_SAVED_AT,
	FIELD_BYTES,
	FIELD_SLOT_SIZE,
	FIELD_AGE,
	FIELD_SPILLED,
	FIELD_FILE,
	FIELD_LINE,
	FIELD_FUNCTION,
	FIELD_TAG,
	FIELD_STACK,
	FIELD_NOT_USER,
	FIELD_PID,
	FIELD_COMM,
	FIELD_LABEL,
	FIELD_CGROUP,
	FIELD_GONE,
	FIELD_OWNER_ID,
	FIELD_REASON,
	FIELD_COUNT,
	FIELD_LIMIT
};

/* Seeded with the chunk's offset, so that a chunk is valid only in its own place. */
uint64_t saved_checksum(const void *bytes, size_t length, uint64_t offset);

#endif

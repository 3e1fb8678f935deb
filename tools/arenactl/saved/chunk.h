/* SPDX-License-Identifier: GPL-2.0 */
/* The chunks of saved regions and of recordings. A file may be cut, damaged or hostile. */
#ifndef ARENACTL_SAVED_CHUNK_H
#define ARENACTL_SAVED_CHUNK_H

#include <stdbool.h>

#include "saved/format.h"

struct chunk_source {
	int fd;
	uint64_t size;
	char *payload; /* SAVED_PAYLOAD_MAX bytes, of the chunk that was read last */
};

struct chunk {
	uint64_t offset, next, length, sum;
	unsigned int type, flags;
};

struct fields {
	const char *value[FIELD_LIMIT]; /* NULL where missing */
	size_t length[FIELD_LIMIT];
};

/* Pads @payload, which needs room for that, and returns its new length. */
size_t seal_chunk(struct chunk_header *header, unsigned int type, char *payload, size_t length,
		  uint64_t offset);

/* Marks a sealed chunk as one that no reader may skip. */
void require_chunk(struct chunk_header *header, uint64_t offset);

/* Each returns 0, -ENODATA past the file's end, -EBADMSG for damage, or another -errno. */
int read_exactly(const struct chunk_source *source, uint64_t offset, void *buffer, size_t length);
int read_chunk_header(const struct chunk_source *source, uint64_t offset, struct chunk *chunk);
int read_chunk_payload(const struct chunk_source *source, const struct chunk *chunk);
int split_fields(const struct chunk_source *source, const struct chunk *chunk,
		 struct fields *fields);

/* Returns the offset of the first valid header after @offset, or else the file's size. */
uint64_t find_next_chunk(const struct chunk_source *source, uint64_t offset);

#endif

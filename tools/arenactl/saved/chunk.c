// SPDX-License-Identifier: GPL-2.0
#include "saved/chunk.h"

#include <endian.h>
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define SEARCH_WINDOW 4096

static void seal_header(struct chunk_header *header, uint64_t offset)
{
	header->header_sum =
		htole64(saved_checksum(header, offsetof(struct chunk_header, header_sum), offset));
}

void require_chunk(struct chunk_header *header, uint64_t offset)
{
	header->flags |= htole16(CHUNK_REQUIRED);
	seal_header(header, offset);
}

size_t seal_chunk(struct chunk_header *header, unsigned int type, char *payload, size_t length,
		  uint64_t offset)
{
	size_t padded = roundup(length, SAVED_ALIGN);

	memset(payload + length, 0, padded - length);
	*header = (struct chunk_header){ .type = htole16(type), .length = htole64(length) };
	memcpy(header->mark, CHUNK_MARK, sizeof(header->mark));
	header->payload_sum = htole64(saved_checksum(payload, padded, offset));
	seal_header(header, offset);
	return padded;
}

int read_exactly(const struct chunk_source *source, uint64_t offset, void *buffer, size_t length)
{
	for (size_t done = 0; done < length;) {
		ssize_t count = pread(source->fd, (char *)buffer + done, length - done,
				      (off_t)(offset + done));

		if (count <= 0)
			return count ? -errno : -ENODATA;
		done += count;
	}
	return 0;
}

static bool is_valid_header(const struct chunk_header *header, uint64_t offset)
{
	return !memcmp(header->mark, CHUNK_MARK, sizeof(header->mark)) &&
	       le64toh(header->length) <= SAVED_PAYLOAD_MAX &&
	       le64toh(header->header_sum) ==
		       saved_checksum(header, offsetof(struct chunk_header, header_sum), offset);
}

int read_chunk_header(const struct chunk_source *source, uint64_t offset, struct chunk *chunk)
{
	struct chunk_header header;
	int err = read_exactly(source, offset, &header, sizeof(header));

	if (err)
		return err;
	if (!is_valid_header(&header, offset))
		return -EBADMSG;
	*chunk = (struct chunk){
		.offset = offset,
		.next = offset + sizeof(header) + roundup(le64toh(header.length), SAVED_ALIGN),
		.length = le64toh(header.length),
		.sum = le64toh(header.payload_sum),
		.type = le16toh(header.type),
		.flags = le16toh(header.flags),
	};
	return chunk->next > source->size ? -ENODATA : 0;
}

int read_chunk_payload(const struct chunk_source *source, const struct chunk *chunk)
{
	uint64_t start = chunk->offset + sizeof(struct chunk_header);
	size_t length = chunk->next - start;
	int err = read_exactly(source, start, source->payload, length);

	if (!err && saved_checksum(source->payload, length, chunk->offset) != chunk->sum)
		return -EBADMSG;
	return err;
}

int split_fields(const struct chunk_source *source, const struct chunk *chunk,
		 struct fields *fields)
{
	*fields = (struct fields){ 0 };
	for (size_t position = 0; position < chunk->length;) {
		struct field_header header;
		size_t id, length;

		if (chunk->length - position < sizeof(header))
			return -EBADMSG;
		memcpy(&header, source->payload + position, sizeof(header));
		position += sizeof(header);
		id = le32toh(header.id);
		length = le32toh(header.length);
		if (length > chunk->length - position)
			return -EBADMSG;
		if (id < FIELD_LIMIT) {
			fields->value[id] = source->payload + position;
			fields->length[id] = length;
		}
		position += length;
	}
	return 0;
}

uint64_t find_next_chunk(const struct chunk_source *source, uint64_t offset)
{
	struct chunk_header header;
	char window[SEARCH_WINDOW];

	for (offset += SAVED_ALIGN; offset + sizeof(header) <= source->size;) {
		size_t length = MIN(sizeof(window), source->size - offset);

		if (read_exactly(source, offset, window, length))
			break;
		for (size_t i = 0; i + sizeof(header) <= length; i += SAVED_ALIGN) {
			memcpy(&header, window + i, sizeof(header));
			if (is_valid_header(&header, offset))
				return offset;
			offset += SAVED_ALIGN;
		}
	}
	return source->size;
}

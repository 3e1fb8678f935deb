// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include "base/new_file.h"
#include "print/text.h"
#include "watch/recording.h"
#include "watch/recording_format.h"
#include "watch/wire.h"

struct recorder {
	const char *path;
	int fd;
	bool failed, has_shortened;
	uint64_t offset;
	struct wire wire, previous;
	ZSTD_CCtx *compressor;
	struct chunk_header header;
	char payload[SAVED_PAYLOAD_MAX]; /* follows the header, so that one write has both */
};

static enum status refuse(const char *path, int err)
{
	if (err == -EEXIST)
		return fail(
			"cannot record to '%s': it exists (choose another name, or add --force)",
			escaped(path));
	return fail("cannot record to '%s': %s", escaped(path), new_file_error(err));
}

/* The file has its name as soon as it has its header, so that it can be read while it grows. */
static int create(const char *path, bool replace)
{
	struct file_header header = { .version = htole32(RECORDING_VERSION) };
	struct new_file file;
	int fd, err = new_file_open(&file, path);

	if (err)
		return err;
	memcpy(header.magic, RECORDING_MAGIC, sizeof(header.magic));
	fwrite(&header, sizeof(header), 1, file.stream);
	fd = fcntl(fileno(file.stream), F_DUPFD_CLOEXEC, 0);
	err = fd < 0 ? -errno : new_file_commit(&file, replace);
	new_file_discard(&file);
	if (err && fd >= 0)
		close(fd);
	return err ?: fd;
}

enum status recorder_open(const char *path, bool replace, struct recorder **result)
{
	int fd = create(path, replace);
	struct recorder *recorder;

	*result = NULL;
	if (fd < 0)
		return refuse(path, fd);
	/* Tells readers that the file has no end because it is still being written. */
	fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK });
	*result = recorder = must(calloc(1, sizeof(*recorder)));
	recorder->path = path;
	recorder->fd = fd;
	recorder->offset = sizeof(struct file_header);
	recorder->compressor = must(ZSTD_createCCtx());
	return STATUS_DONE;
}

static enum status give_up(struct recorder *recorder, const char *reason)
{
	recorder->failed = true;
	return fail("cannot record to '%s': %s (what it has so far can be read)",
		    escaped(recorder->path), reason);
}

static enum status write_chunk(struct recorder *recorder, enum recording_chunk type, size_t length)
{
	const char *bytes = (const char *)recorder + offsetof(struct recorder, header);

	length = sizeof(recorder->header) +
		 seal_chunk(&recorder->header, type, recorder->payload, length, recorder->offset);
	while (length) {
		ssize_t count = write(recorder->fd, bytes, length);

		if (count < 0 && errno != EINTR)
			return give_up(recorder, strerror(errno));
		if (count > 0) {
			bytes += count;
			length -= count;
			recorder->offset += count;
		}
	}
	return STATUS_DONE;
}

/* Returns the payload's length, or 0 if it is too large. */
static size_t compress(struct recorder *recorder, bool whole)
{
	const struct wire *wire = &recorder->wire, *previous = &recorder->previous;
	size_t length;

	if (wire->length > WIRE_MOST_BYTES || wire->items > WIRE_MOST_ITEMS)
		return 0;
	ZSTD_CCtx_reset(recorder->compressor, ZSTD_reset_session_only);
	ZSTD_CCtx_refPrefix(recorder->compressor, whole ? NULL : previous->bytes,
			    whole ? 0 : previous->length);
	length = ZSTD_compress2(recorder->compressor, recorder->payload, sizeof(recorder->payload),
				wire->bytes, wire->length);
	return ZSTD_isError(length) ? 0 : length;
}

enum status recorder_add(struct recorder *recorder, const struct history *history,
			 const struct snapshot *snapshot)
{
	bool whole = (history->snapshots - 1) % (MOST_CHANGES + 1) == 0;
	struct wire spare = recorder->previous;
	size_t most = WIRE_MOST_ITEMS, length;

	if (recorder->failed)
		return STATUS_FAILED;
	for (;;) {
		wire_encode(&recorder->wire, snapshot, most);
		length = compress(recorder, whole);
		if (length)
			break;
		if (!most)
			return give_up(recorder, "out of memory");
		if (!recorder->has_shortened)
			complain("too many sites for '%s': the smallest are left out",
				 escaped(recorder->path));
		recorder->has_shortened = true;
		most /= 4;
	}
	recorder->previous = recorder->wire;
	recorder->wire = spare;
	return write_chunk(recorder, whole ? RECORDING_WHOLE : RECORDING_CHANGE, length);
}

enum status recorder_close(struct recorder *recorder)
{
	enum status status = recorder->failed ? STATUS_FAILED :
						write_chunk(recorder, RECORDING_END, 0);

	if (!status && fsync(recorder->fd))
		status = give_up(recorder, strerror(errno));
	close(recorder->fd);
	ZSTD_freeCCtx(recorder->compressor);
	free(recorder->wire.bytes);
	free(recorder->previous.bytes);
	free(recorder);
	return status;
}

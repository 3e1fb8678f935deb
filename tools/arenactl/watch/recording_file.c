// SPDX-License-Identifier: GPL-2.0
#include "watch/recording_file.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "base/new_file.h"
#include "watch/recording_format.h"
#include "watch/summary.h"

static struct {
	struct chunk_header header;
	char payload[SAVED_PAYLOAD_MAX]; /* follows the header, so that one write has both */
} chunk;

static int write_all(struct recording_file *file, const void *bytes, size_t length)
{
	for (size_t done = 0; done < length;) {
		ssize_t count = write(file->fd, (const char *)bytes + done, length - done);

		if (count < 0 && errno != EINTR)
			return -errno;
		if (count > 0)
			done += count;
	}
	file->size += length;
	return 0;
}

static int write_chunk(struct recording_file *file, enum recording_chunk type, size_t length)
{
	length = seal_chunk(&chunk.header, type, chunk.payload, length, file->size);
	if (type == RECORDING_SUMMARY)
		require_chunk(&chunk.header, file->size);
	return write_all(file, &chunk, sizeof(chunk.header) + length);
}

/* Returns the payload's length, or 0 if it is too large. */
static size_t compress(const struct wire *wire, const struct wire *prefix)
{
	static ZSTD_CCtx *compressor;
	size_t length;

	if (wire->length > WIRE_MOST_BYTES || wire->items > WIRE_MOST_ITEMS)
		return 0;
	compressor = compressor ?: must(ZSTD_createCCtx());
	ZSTD_CCtx_reset(compressor, ZSTD_reset_session_only);
	ZSTD_CCtx_refPrefix(compressor, prefix->bytes, prefix->length);
	length = ZSTD_compress2(compressor, chunk.payload, sizeof(chunk.payload), wire->bytes,
				wire->length);
	return ZSTD_isError(length) ? 0 : length;
}

/* If @message is too large, its lists are cut, and its list @unseen says so. */
static int write_message(struct recording_file *file, enum recording_chunk type,
			 const struct schema *schema, const void *message, struct list *unseen)
{
	struct wire wire = { 0 };
	size_t length = 0;

	if (type != RECORDING_CHANGE)
		file->previous.length = 0;
	for (size_t most = WIRE_MOST_ITEMS; !length && most; most /= 4) {
		static const char *cut[] = { "there were too many sites and processes to record" };

		wire_encode_as(&wire, schema, message, most);
		length = compress(&wire, &file->previous);
		*unseen = (struct list){ .items = (void **)cut, .count = 1 };
	}
	free(file->previous.bytes);
	file->previous = wire;
	return length ? write_chunk(file, type, length) : -ENOMEM;
}

static int write_part(void *file, struct summary_part *part)
{
	return write_message(file, RECORDING_SUMMARY, &summary_part_schema, part, &part->unseen);
}

static void inherit_access(int fd, int predecessor)
{
	struct stat status;

	/* The group's permissions must not go to another group. */
	if (predecessor >= 0 && !fstat(predecessor, &status) &&
	    !fchown(fd, status.st_uid, status.st_gid))
		fchmod(fd, status.st_mode & ACCESSPERMS);
}

static int fill(struct recording_file *file, const struct history *history)
{
	struct file_header header = { .version = htole32(RECORDING_VERSION) };
	int err;

	/* Tells readers that the file has no end because it is still being written. */
	fcntl(file->fd, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK });
	memcpy(header.magic, RECORDING_MAGIC, sizeof(header.magic));
	err = write_all(file, &header, sizeof(header));
	if (!err && history)
		err = summary_save(history, write_part, file);
	file->summary_end = file->size;
	return err;
}

int recording_file_create(struct recording_file *file, const char *path, bool replace,
			  int predecessor, const struct history *history)
{
	struct new_file new;
	int err;

	*file = NO_RECORDING_FILE;
	if (!replace && !access(path, F_OK))
		return -EEXIST;
	err = new_file_open(&new, path);
	if (err)
		return err;
	inherit_access(fileno(new.stream), predecessor);
	file->fd = fcntl(fileno(new.stream), F_DUPFD_CLOEXEC, 0);
	err = file->fd < 0 ? -errno : fill(file, history) ?: new_file_commit(&new, replace);
	new_file_discard(&new);
	if (err)
		recording_file_close(file);
	else
		file->name_fd = open(path, O_PATH | O_CLOEXEC);
	return err;
}

int recording_file_add(struct recording_file *file, const struct snapshot *snapshot)
{
	bool whole = file->snapshots++ % (MOST_CHANGES + 1) == 0;
	struct snapshot copy = *snapshot;
	int err = write_message(file, whole ? RECORDING_WHOLE : RECORDING_CHANGE, &snapshot_schema,
				&copy, &copy.unseen);

	file->decoded_bytes += file->previous.length;
	return err;
}

int recording_file_end(struct recording_file *file)
{
	return write_chunk(file, RECORDING_END, 0) ?: fsync(file->fd) ? -errno : 0;
}

void recording_file_abandon(const struct recording_file *file)
{
	if (file->fd >= 0)
		fcntl(file->fd, F_OFD_SETLK, &(struct flock){ .l_type = F_UNLCK });
}

void recording_file_close(struct recording_file *file)
{
	if (file->fd >= 0)
		close(file->fd);
	if (file->name_fd >= 0)
		close(file->name_fd);
	free(file->previous.bytes);
	*file = NO_RECORDING_FILE;
}

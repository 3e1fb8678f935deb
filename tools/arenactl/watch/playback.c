// SPDX-License-Identifier: GPL-2.0
/* Reads a recording, which may be cut, damaged or hostile. */
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "print/text.h"
#include "watch/recording.h"
#include "watch/recording_format.h"
#include "watch/summary.h"
#include "watch/wire.h"

struct playback {
	struct chunk_source source;
	struct history *history;
	struct summary_loader summary;
	ZSTD_DCtx *decompressor;
	struct wire wire, previous;
	bool has_previous, past_summary, ended, has_writer;
	uint64_t damaged_places, first_damage;
};

static bool decompress(struct playback *playback, const struct chunk *chunk)
{
	const char *payload = playback->source.payload;
	unsigned long long length = ZSTD_getFrameContentSize(payload, chunk->length);
	bool whole = chunk->type != RECORDING_CHANGE;
	struct wire *wire = &playback->wire;

	if (length > WIRE_MOST_BYTES)
		return false;
	wire_reserve(wire, length + 1);
	ZSTD_DCtx_reset(playback->decompressor, ZSTD_reset_session_only);
	ZSTD_DCtx_refPrefix(playback->decompressor, whole ? NULL : playback->previous.bytes,
			    whole ? 0 : playback->previous.length);
	wire->length = length;
	return ZSTD_decompressDCtx(playback->decompressor, wire->bytes, length, payload,
				   chunk->length) == length;
}

static int take_snapshot(struct playback *playback, const struct chunk *chunk)
{
	struct wire spare = playback->previous;
	struct pool pool = { 0 };
	struct snapshot snapshot;
	bool sound;

	playback->past_summary = true;
	/* What follows damage, up to the next whole snapshot, is no news. */
	if (chunk->type == RECORDING_CHANGE && !playback->has_previous)
		return playback->damaged_places ? 0 : -EBADMSG;
	sound = decompress(playback, chunk) && wire_decode(&playback->wire, &pool, &snapshot);
	if (sound)
		history_add(playback->history, &snapshot);
	pool_free(&pool);
	playback->previous = playback->wire;
	playback->wire = spare;
	playback->has_previous = true;
	return sound ? 0 : -EBADMSG;
}

static int take_summary(struct playback *playback, const struct chunk *chunk)
{
	struct summary_part part;
	struct pool pool = { 0 };
	bool sound = !playback->past_summary && decompress(playback, chunk) &&
		     wire_decode_as(&playback->wire, &pool, &summary_part_schema, &part) &&
		     summary_load(&playback->summary, &part);

	pool_free(&pool);
	return sound ? 0 : -EBADMSG;
}

static int take_chunk(struct playback *playback, const struct chunk *chunk)
{
	int err = read_chunk_payload(&playback->source, chunk);

	if (err)
		return err;
	if (chunk->type == RECORDING_WHOLE || chunk->type == RECORDING_CHANGE)
		return take_snapshot(playback, chunk);
	if (chunk->type == RECORDING_SUMMARY)
		return take_summary(playback, chunk);
	playback->ended = chunk->type == RECORDING_END;
	return !playback->ended && chunk->flags & CHUNK_REQUIRED ? -EPROTONOSUPPORT : 0;
}

/* Returns NULL, or why the file cannot be read. */
static const char *play(struct playback *playback)
{
	uint64_t offset = sizeof(struct file_header);

	while (!playback->ended) {
		struct chunk chunk;
		int err = read_chunk_header(&playback->source, offset, &chunk);

		if (err == -ENODATA)
			break;
		if (err)
			chunk.next = find_next_chunk(&playback->source, offset);
		else
			err = take_chunk(playback, &chunk);
		if (err == -EPROTONOSUPPORT)
			return "it needs a newer arenactl";
		if (err && !playback->damaged_places++)
			playback->first_damage = offset;
		if (err) {
			playback->has_previous = false;
			playback->summary.track = NULL;
		}
		offset = chunk.next;
	}
	return NULL;
}

static const char *check_header(struct chunk_source *source)
{
	struct file_header header = { 0 };
	struct stat status;

	if (source->fd < 0 || fstat(source->fd, &status))
		return strerror(errno);
	if (!S_ISREG(status.st_mode))
		return "it is not a regular file";
	source->size = status.st_size;
	read_exactly(source, 0, &header, sizeof(header));
	if (!memcmp(header.magic, SAVED_MAGIC, sizeof(header.magic)))
		return "it has saved regions, and is no recording (try 'arenactl inspect')";
	if (memcmp(header.magic, RECORDING_MAGIC, sizeof(header.magic)) != 0 ||
	    source->size < sizeof(header) || header.reserved)
		return "it is not a recording ('arenactl record' makes one)";
	if (le32toh(header.version) != RECORDING_VERSION)
		return textf("it is of version %u, and needs a newer arenactl",
			     le32toh(header.version));
	return NULL;
}

/* The writer may have just put a new file in this one's place. */
static bool has_writer(int fd, const char *path)
{
	struct flock lock = { .l_type = F_RDLCK };
	struct stat open, named;

	if (!fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK)
		return true;
	return !fstat(fd, &open) && !stat(path, &named) && open.st_ino != named.st_ino;
}

static enum status tell_condition(const struct playback *playback, const char *name)
{
	struct history *history = playback->history;
	const char *read = textf("%s over %s", counted(history->snapshots, "snapshot"),
				 time_text(history_length_ns(history)));

	if (!history->snapshots)
		return fail("cannot read '%s': %s", name,
			    playback->damaged_places ? "all of it is damaged" :
						       "it ends before its first snapshot");
	if (playback->damaged_places) {
		complain("'%s' is damaged in %s, first at byte %s; using the other %s", name,
			 counted(playback->damaged_places, "place"),
			 number_text(playback->first_damage), read);
		history_miss(history, "the recording is damaged");
		return STATUS_IN_PART;
	}
	if (playback->ended)
		return STATUS_DONE;
	complain("'%s' %s; using its %s", name,
		 playback->has_writer ? "is still being written" : "was cut off", read);
	if (!playback->has_writer)
		history_miss(history, "the recording was cut off");
	return STATUS_DONE;
}

enum status recording_read(const char *path, struct history *history)
{
	struct playback playback = {
		.source.payload = must(malloc(SAVED_PAYLOAD_MAX)),
		.decompressor = must(ZSTD_createDCtx()),
		.history = history,
		.summary.history = history,
	};
	const char *problem;

	playback.source.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	playback.has_writer = playback.source.fd >= 0 && has_writer(playback.source.fd, path);
	problem = check_header(&playback.source) ?: play(&playback);
	if (playback.source.fd >= 0)
		close(playback.source.fd);
	ZSTD_freeDCtx(playback.decompressor);
	free(playback.source.payload);
	free(playback.wire.bytes);
	free(playback.previous.bytes);
	if (problem)
		return fail("cannot read '%s': %s", escaped(path), problem);
	return tell_condition(&playback, escaped(path));
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Snapshots are appended until there are many, and then a new file with a summary of the history
 * replaces them. That bounds the file's size and the time to read it. It also mends a recording
 * after its disk was full, as the history has all that the file missed.
 */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/new_file.h"
#include "print/text.h"
#include "watch/recording.h"
#include "watch/recording_file.h"
#include "watch/recording_format.h"

#define LONGEST_RETRY_NS (300 * NS_PER_SECOND)

struct recorder {
	const char *path;
	bool replace;
	struct recording_file file;
	const struct history *history; /* NULL before the first snapshot */
	uint64_t recorded_ns; /* how much of it the file has */

	int err; /* why the file is behind the history, or 0 */
	uint64_t retry_at_ns, retry_pause_ns;
	bool has_complained;
};

static bool names_file(const char *path, int fd)
{
	struct stat named, open;

	return !lstat(path, &named) && !fstat(fd, &open) && named.st_dev == open.st_dev &&
	       named.st_ino == open.st_ino;
}

/* The user may have moved the file, and have another under its old name. */
static int start_new_file(struct recorder *recorder)
{
	int err, old = recorder->file.fd;
	const char *path = recorder->path;
	struct recording_file new;
	char moved[PATH_MAX];

	if (realpath(textf("/proc/self/fd/%d", recorder->file.name_fd), moved) &&
	    names_file(moved, old))
		path = moved;
	err = recording_file_create(&new, path, old < 0 ? recorder->replace : names_file(path, old),
				    old, recorder->history);
	if (!err) {
		recording_file_close(&recorder->file);
		recorder->file = new;
	}
	return err;
}

static void fall_behind(struct recorder *recorder, int err)
{
	uint64_t now_ns = recorder->history ? history_length_ns(recorder->history) : 0;

	if (!recorder->has_complained)
		complain("cannot record to '%s' for now: %s (it catches up when it can)",
			 escaped(recorder->path), new_file_error(err));
	recorder->has_complained = true;
	recorder->retry_pause_ns = recorder->err ?
					   MIN(2 * recorder->retry_pause_ns, LONGEST_RETRY_NS) :
					   NS_PER_SECOND;
	recorder->retry_at_ns = now_ns + recorder->retry_pause_ns;
	recorder->err = err;
	recording_file_abandon(&recorder->file);
}

enum status recorder_open(const char *path, bool replace, struct recorder **result)
{
	struct recorder *recorder = must(malloc(sizeof(*recorder)));
	int err;

	*recorder =
		(struct recorder){ .path = path, .replace = replace, .file = NO_RECORDING_FILE };
	err = start_new_file(recorder);
	*result = !err || is_storage_error(-err) ? recorder : NULL;
	if (*result) {
		if (err)
			fall_behind(recorder, err);
		return STATUS_DONE;
	}
	free(recorder);
	return fail("cannot record to '%s': %s", escaped(path),
		    err == -EEXIST ? "it exists (choose another name, or add --force)" :
				     new_file_error(err));
}

static bool is_full(const struct recording_file *file)
{
	return file->size - file->summary_end >= TAIL_MOST_BYTES ||
	       file->decoded_bytes >= TAIL_MOST_DECODED_BYTES ||
	       file->snapshots >= TAIL_MOST_SNAPSHOTS;
}

void recorder_add(struct recorder *recorder, const struct history *history,
		  const struct snapshot *snapshot)
{
	bool joins_late = !recorder->history && history->snapshots > 1;
	int err;

	recorder->history = history;
	if (recorder->err && history_length_ns(history) < recorder->retry_at_ns)
		return;
	if (recorder->err || joins_late || is_full(&recorder->file))
		err = start_new_file(recorder);
	else
		err = recording_file_add(&recorder->file, snapshot);
	if (err) {
		fall_behind(recorder, err);
		return;
	}
	recorder->err = 0;
	recorder->recorded_ns = history_length_ns(history);
}

static enum status tell_loss(const struct recorder *recorder, int err)
{
	const char *path = escaped(recorder->path), *why = new_file_error(err);
	uint64_t length_ns = recorder->history ? history_length_ns(recorder->history) : 0;

	if (recorder->file.fd < 0)
		return fail("nothing was recorded in '%s': %s", path, why);
	return fail("'%s' has only the first %s of %s: %s", path, time_text(recorder->recorded_ns),
		    time_text(length_ns), why);
}

enum status recorder_close(struct recorder *recorder)
{
	int err = recorder->err ?: recording_file_end(&recorder->file);
	enum status status = STATUS_DONE;

	if (err)
		err = start_new_file(recorder) ?: recording_file_end(&recorder->file);
	if (err)
		status = tell_loss(recorder, err);
	else if (recorder->has_complained)
		complain("'%s' has caught up, and lacks nothing", escaped(recorder->path));
	recording_file_close(&recorder->file);
	free(recorder);
	return status;
}

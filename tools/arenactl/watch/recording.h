/* SPDX-License-Identifier: GPL-2.0 */
/* Snapshots in a file. Documentation/formats.md is its specification. */
#ifndef ARENACTL_WATCH_RECORDING_H
#define ARENACTL_WATCH_RECORDING_H

#include "watch/history.h"

struct recorder;

/* Each tells the user if it fails. An existing file is kept, unless @replace. */
enum status recorder_open(const char *path, bool replace, struct recorder **result);

/* Follows history_add() of the same snapshot, which is in the file when this returns. */
enum status recorder_add(struct recorder *recorder, const struct history *history,
			 const struct snapshot *snapshot);

/* Marks the recording as whole, and frees @recorder. */
enum status recorder_close(struct recorder *recorder);

/*
 * Adds every snapshot that can be read to @history. A file that was cut off, or is still being
 * written, is STATUS_DONE with a note on stderr; one with damage is STATUS_IN_PART.
 */
enum status recording_read(const char *path, struct history *history);

#endif

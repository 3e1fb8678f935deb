/* SPDX-License-Identifier: GPL-2.0 */
/* Snapshots in a file. Documentation/formats.md is its specification. */
#ifndef ARENACTL_WATCH_RECORDING_H
#define ARENACTL_WATCH_RECORDING_H

#include "watch/history.h"

struct recorder;

/*
 * Fails, and says why, only if @path cannot be used. An existing file is kept, unless @replace. A
 * full disk is no failure, now or later: the user is told, and the file catches up when it can.
 */
enum status recorder_open(const char *path, bool replace, struct recorder **result);

/* Follows history_add() of each snapshot. @history must last until recorder_close(). */
void recorder_add(struct recorder *recorder, const struct history *history,
		  const struct snapshot *snapshot);

/* Marks the recording as whole, or fails and says what it lacks. Frees @recorder. */
enum status recorder_close(struct recorder *recorder);

/*
 * Fills the empty @history with all that can be read. A file that was cut off, or is still being
 * written, is STATUS_DONE with a note on stderr; one with damage is STATUS_IN_PART.
 */
enum status recording_read(const char *path, struct history *history);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* Writes one file of a recording. recorder.c decides when a new one replaces it. */
#ifndef ARENACTL_WATCH_RECORDING_FILE_H
#define ARENACTL_WATCH_RECORDING_FILE_H

#include "watch/history.h"
#include "watch/wire.h"

struct recording_file {
	int fd;
	int name_fd; /* follows its name, which @fd cannot if it was opened without one */
	uint64_t size;

	/* What follows the summary */
	uint64_t summary_end, snapshots, decoded_bytes;
	struct wire previous;
};

#define NO_RECORDING_FILE ((struct recording_file){ .fd = -1, .name_fd = -1 })

/*
 * Each returns 0 or -errno. The file has its name once it has a summary of @history, which may be
 * NULL, so it can be read from then on. It takes the owner and the mode of @predecessor, if open.
 */
int recording_file_create(struct recording_file *file, const char *path, bool replace,
			  int predecessor, const struct history *history);
int recording_file_add(struct recording_file *file, const struct snapshot *snapshot);
int recording_file_end(struct recording_file *file);

/* Tells readers that nothing more will come. */
void recording_file_abandon(const struct recording_file *file);
void recording_file_close(struct recording_file *file);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* A file of mode 0600 that gets its name only when it is whole and on disk. */
#ifndef ARENACTL_BASE_NEW_FILE_H
#define ARENACTL_BASE_NEW_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

struct new_file {
	FILE *stream;
	const char *path;
	char temporary[PATH_MAX]; /* its name until then, where it needs one */
};

/* Each returns 0 or -errno: ENODEV if @path is there, and is no regular file. */
int new_file_open(struct new_file *file, const char *path);

/* Closes the file. Without @replace it fails with EEXIST, and the file stays open. */
int new_file_commit(struct new_file *file, bool replace);

/* Does nothing once the file is committed. */
void new_file_discard(struct new_file *file);

const char *new_file_error(int err);

/* Whether @error, an errno, tells of a disk that is full or failing, and not of a wrong name. */
bool is_storage_error(int error);

#endif

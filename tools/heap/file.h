/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The file in which a process counts. It lies in the run's directory, where it outlives a kill of
 * the whole run. If that directory fails, the file moves into a memfd, which the watcher is handed.
 * All of this needs the tracker's lock.
 */
#ifndef HEAP_FILE_H
#define HEAP_FILE_H

#include <stdbool.h>

struct heap_header;

/* Sets tracker.file and tracker.stem, unless no way is left. @describe fills the header in. */
void file_open(void (*describe)(struct heap_header *header));

/* Moves the file if the job has removed it. Unless @now, it looks only once in a while. */
void file_check(bool now);

#endif

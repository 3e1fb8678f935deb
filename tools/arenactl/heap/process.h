/* SPDX-License-Identifier: GPL-2.0 */
/* One tracked process, from one reading to the next. */
#ifndef ARENACTL_HEAP_PROCESS_H
#define ARENACTL_HEAP_PROCESS_H

#include <limits.h>

#include "heap/place.h"
#include "heap/sites.h"
#include "heap/surplus.h"

/* The last sound one of an agent's files. */
struct published {
	struct json_object *object; /* may be NULL */
	uint64_t hash; /* of its text: two versions may have one mtime, size and inode */
	uint64_t written_ns;
};

/* Starts out zeroed, but for the first five members. */
struct tracked {
	char *path; /* of its files, without their suffixes */
	const char *stem; /* the last part of @path */
	int fd; /* of its file, or -1 */
	bool stays_open; /* from one reading to the next */
	uint64_t end_ns; /* of its run, if that was killed */

	bool seen_alive, ended, damaged;
	bool nameless; /* its file is not in the run's directory */
	bool foreign; /* its file is not the reader's user's, so no path in it is opened */
	struct mirror mirror;
	struct site_book book;
	char cgroup[PATH_MAX], comm[16], command[1024];

	struct heap_mapping *measured; /* its mappings, as they were last looked at */
	uint32_t measured_count;
	uint64_t next_measure_ns;
	bool pages_hidden;

	struct surplus surplus;

	struct published keepers, ray; /* keepers may be of sites that only the next reading has */
};

/* Adds it to @run, with its objects in Ray's store, unless its file is unfit. */
void tracked_read(struct tracked *tracked, const struct run_place *place, struct symbols *symbols,
		  struct pool *pool, struct heap_run *run);

/* Returns a new descriptor of its file, or -1. */
int tracked_open(const struct tracked *tracked, const struct run_place *place, int flags);

/* As heap_adopt() and heap_tidy(). */
bool tracked_adopt(struct tracked *tracked, int fd);
void tracked_tidy(const struct tracked *tracked, const struct run_place *place);

void tracked_free(struct tracked *tracked);

#endif

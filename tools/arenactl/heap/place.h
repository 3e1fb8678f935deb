/* SPDX-License-Identifier: GPL-2.0 */
/* The directories in which runs publish. */
#ifndef ARENACTL_HEAP_PLACE_H
#define ARENACTL_HEAP_PLACE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "base/pool.h"

/* Returns a path, or NULL with the cause and the remedy in @why, escaped already. */
const char *heap_runs_directory(struct pool *pool, const char **why);

/* A run's directory. Its arenactl holds a lock on a file in it, which tells that it is alive. */
struct run_place {
	const char *path;
	int directory;
	int lock; /* -1 in a reader */
	uid_t uid;
	uint32_t pid;
	uint64_t born_ns; /* since the epoch */
	const char *command;
	struct list unseen; /* sentences on what the run could not see */
};

/* Returns false as the call above does, with errno set. */
bool run_place_create(struct pool *pool, const char *command, struct run_place *place,
		      const char **why);

/*
 * Makes a second directory for the run, on disk. A pod's container that is restarted keeps only its
 * /dev/shm, and Docker's only its disk. There is none if the user has chosen the first directory.
 */
bool run_place_create_backup(struct pool *pool, const struct run_place *place,
			     struct run_place *backup);

/* Whether the directory or its locked file has been removed; and makes them again, if it can. */
bool run_place_is_lost(const struct run_place *place);
void run_place_restore(struct run_place *place);

/* Lets readers know of @place's unseen. That needs no room on the filesystem. */
void run_place_publish(const struct run_place *place);

/* Both close it. The first removes it with all that it holds. */
void run_place_remove(struct run_place *place);
void run_place_close(struct run_place *place);

/* Each appends the paths of what may be runs, or their backups. */
void run_place_list(struct pool *pool, struct list *paths);
void run_place_list_backups(struct pool *pool, struct list *paths);

/* The end of its path, which a run shares with its backup alone. */
const char *run_place_id(const char *path);

enum place_state {
	PLACE_UNFIT, /* not private, or not there; and not open */
	PLACE_LIVE,
	PLACE_STARTING,
	PLACE_KILLED,
};

enum place_state run_place_open(struct pool *pool, const char *path, struct run_place *place);

/* The names in it that end with @suffix, in order. */
struct list run_place_files(struct pool *pool, const struct run_place *place, const char *suffix);

/* Opens a regular file of the run's user with no other name, and never blocks. Or returns -1. */
int run_place_open_file(const struct run_place *place, const char *name, int flags,
			struct stat *status);

/* A file that only the run's watcher has open is named by a link to that descriptor. */
void run_place_link(const struct run_place *place, const char *name, int fd);
int run_place_open_link(const struct run_place *place, const char *name, int flags,
			struct stat *status);

/* Opens @fd's file anew, so that the two share no lock. */
int file_reopen(int fd, int flags);

/* Whether another open file holds a lock on it. */
bool file_is_locked(int fd);

#endif

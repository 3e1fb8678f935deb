/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Whether the sampler can enter a program that is about to be started. arenactl uses this too. It
 * takes little stack, allocates nothing and has no cancellation point, as befits a hook of exec.
 */
#ifndef HEAP_PROGRAM_H
#define HEAP_PROGRAM_H

#include <limits.h>
#include <stdbool.h>

enum obstacle {
	OBSTACLE_NONE, /* also if the file cannot be read, or is no program */
	OBSTACLE_STATIC,
	OBSTACLE_SETUID,
	OBSTACLE_CAPABILITIES,
	OBSTACLE_MUSL,
	OBSTACLE_OTHER_LIBC,
	OBSTACLE_OLD_GLIBC,
	OBSTACLE_32_BIT,
	OBSTACLE_OTHER_MACHINE,
};

struct program {
	char path[PATH_MAX];
	char buffer[PATH_MAX];
};

/* Each sets the path: as execvp() finds @name, or as execveat() takes it. False if there is none. */
bool program_search(struct program *program, const char *name);
bool program_locate(struct program *program, int directory, const char *name);

/* If the path is a script's, it becomes that of the interpreter. */
enum obstacle program_obstacle(struct program *program);

/* Such as "is linked statically", or NULL for OBSTACLE_NONE. */
const char *obstacle_text(enum obstacle obstacle);

#endif

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The two variables that bring the sampler into a program. The program does not see them, since it
 * might act otherwise if it did: Ray preloads its allocator only where LD_PRELOAD is not set.
 */
#ifndef HEAP_ENVIRONMENT_H
#define HEAP_ENVIRONMENT_H

#include <stddef.h>

#include "program.h"

/* For the constructor: takes them out of environ. @library is the sampler's path. */
void environment_hide(char **argv, const char *library);

/* An environment that the program is about to pass on. */
struct environment {
	char *const *variables;
	size_t count;
	const char *preload, *run; /* their values, or NULL */
};

struct environment environment_survey(char *const *variables);

/* The room that the two calls below share. */
size_t environment_size(const struct environment *old);

/* Another thread may change environ meanwhile, so this is to follow the survey at once. */
void environment_copy(struct environment *old, void *room);

/*
 * Returns the variables to start @program with, which are in @room. @program is NULL if it was
 * not found.
 */
char *const *environment_rewrite(const struct environment *old, struct program *program,
				 void *room);

#endif

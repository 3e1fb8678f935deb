/* SPDX-License-Identifier: GPL-2.0 */
#ifndef ARENACTL_RUN_PRELOADABLE_H
#define ARENACTL_RUN_PRELOADABLE_H

#include "base/pool.h"

/* "is linked statically", if the sampler cannot enter the program at @path. Otherwise NULL. */
const char *why_not_preloadable(const char *path);

/* What execvp() would run for @name, or its interpreter, as text of print/text.h; or NULL. */
const char *find_program(const char *name);

/* What to add to the environment of the command @name: nothing, if that would do it harm. */
char *const *tracking_variables(struct pool *pool, const char *name, const char *library,
				const char *run);

#endif

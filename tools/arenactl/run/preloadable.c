// SPDX-License-Identifier: GPL-2.0
#include "run/preloadable.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "print/text.h"
#include "tools/heap/format.h"
#include "tools/heap/preload.h"

const char *find_program(const char *name)
{
	struct program program;

	if (!program_search(&program, name))
		return NULL;
	program_obstacle(&program);
	return textf("%s", program.path);
}

const char *why_not_preloadable(const char *path)
{
	struct program program;

	if (!program_locate(&program, AT_FDCWD, path))
		return NULL;
	return obstacle_text(program_obstacle(&program));
}

/* Only the loader knows what it expands that name to. It has an error if it finds no such file. */
static const char *preload_entry(const char *library)
{
	const char *entry = textf("%.*s" NAME_FOR_GLIBC, (int)(strrchr(library, '/') - library),
				  library);

	return dlopen(entry, RTLD_LAZY | RTLD_NOLOAD) || !dlerror() ? entry : library;
}

char *const *tracking_variables(struct pool *pool, const char *name, const char *library,
				const char *run)
{
	const char *entry = preload_entry(library), *old = getenv("LD_PRELOAD");
	char **variables = pool_alloc(pool, 3 * sizeof(*variables));
	enum obstacle obstacle = OBSTACLE_NONE;
	struct program program;

	if (program_search(&program, name))
		obstacle = program_obstacle(&program);
	if (!tolerates_preload(obstacle, entry))
		return variables;
	variables[0] = pool_alloc(pool, preload_size(entry, old));
	preload_add(variables[0], entry, old, obstacle);
	variables[1] = pool_strdup(pool, textf(HEAP_RUN_VARIABLE "=%s", run));
	return variables;
}

// SPDX-License-Identifier: LGPL-2.1-or-later
#include "environment.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "handover.h"
#include "preload.h"
#include "tracker.h"

#define RUN HEAP_RUN_VARIABLE "="

/* The sampler's file, and what LD_PRELOAD calls it. The first is NULL outside a run. */
static const char *library_path, *entry = "";
static char run_variable[sizeof(RUN) + PATH_MAX];

static const char *value_of(const char *variable, const char *prefix)
{
	return strncmp(variable, prefix, strlen(prefix)) ? NULL : variable + strlen(prefix);
}

/* Each is read only once, since another thread's unsetenv() may put the end in its place. */
static char *variable_at(char *const *variables, size_t index)
{
	return variables ? __atomic_load_n(&variables[index], __ATOMIC_RELAXED) : NULL;
}

struct environment environment_survey(char *const *variables)
{
	struct environment found = { .variables = variables };

	for (const char *variable; (variable = variable_at(variables, found.count));
	     found.count++) {
		found.preload = value_of(variable, PRELOAD) ?: found.preload;
		found.run = value_of(variable, RUN) ?: found.run;
	}
	return found;
}

/*
 * The array that the kernel made must keep its end, behind which some runtimes look for the auxiliary
 * vector. Go also finds its beginning by itself, and starts programs without the C library, so it is
 * left the variable to pass on. An array that setenv() made must keep its beginning.
 */
static void hide(size_t index, bool is_kernels)
{
	char *hidden = environ[index];

	if (is_kernels) {
		memmove(environ + 1, environ, index * sizeof(*environ));
		*environ++ = hidden;
		return;
	}
	for (; environ[index]; index++)
		environ[index] = environ[index + 1];
}

/* Returns whether the program has a value of its own, which then takes the place of @variable. */
static bool restore_preload(char **variable)
{
	const char *list = *variable + strlen(PRELOAD), *ours;
	char *restored;
	size_t length;

	ours = preload_find(list, &length);
	if (!ours)
		return true;
	entry = strndup(ours, length) ?: entry;
	restored = malloc(preload_size("", list));
	if (restored && preload_remove(restored, list)) {
		*variable = restored;
		return true;
	}
	free(restored);
	return !restored;
}

/* This does without unsetenv(), which a shell replaces with one that is not ready yet. */
void environment_hide(char **argv, const char *library)
{
	bool is_kernels;

	while (argv && *argv)
		argv++;
	is_kernels = argv && environ == argv + 1;
	snprintf(run_variable, sizeof(run_variable), RUN "%s", tracker_run());
	entry = library;
	for (size_t i = 0; environ && environ[i];) {
		if (value_of(environ[i], RUN) ||
		    (value_of(environ[i], PRELOAD) && !restore_preload(&environ[i])))
			hide(i, is_kernels);
		else
			i++;
	}
	library_path = library;
}

/* The program may end before the watcher can see it. A search may try paths that have none. */
static void tell_run(const struct program *program, const char *why)
{
	if (why && program && !is_system_helper(program->path) && !access(program->path, X_OK))
		handover_untracked(program->path, why);
}

/* An empty run opts out. After a chroot or a change of user, the loader would only complain. */
static bool gets_sampler(const struct environment *old, struct program *program,
			 enum obstacle *obstacle)
{
	if (old->run && !*old->run) {
		tell_run(program, "was left out by " HEAP_RUN_VARIABLE);
		return false;
	}
	if (access(library_path, R_OK)) {
		tell_run(program, "cannot read the sampler's library");
		return false;
	}
	*obstacle = program ? program_obstacle(program) : OBSTACLE_NONE;
	tell_run(program, obstacle_text(*obstacle));
	return tolerates_preload(*obstacle, entry);
}

/* There is a place for each of the two variables, and for the end. */
static size_t array_size(const struct environment *old)
{
	return (old->count + 3) * sizeof(char *);
}

size_t environment_size(const struct environment *old)
{
	return 2 * array_size(old) + preload_size(entry, old->preload);
}

void environment_copy(struct environment *old, void *room)
{
	char **copy = room;
	size_t count = 0;

	while (count < old->count && (copy[count] = variable_at(old->variables, count)))
		count++;
	copy[count] = NULL;
	old->variables = copy;
	old->count = count;
}

char *const *environment_rewrite(const struct environment *old, struct program *program, void *room)
{
	char **variables = (void *)((char *)room + array_size(old)), **end = variables;
	char *preload = (char *)variables + array_size(old);
	enum obstacle obstacle;
	bool tracked, has_preload;

	if (!library_path)
		return old->variables;
	tracked = gets_sampler(old, program, &obstacle);
	if (tracked)
		preload_add(preload, entry, old->preload, obstacle);
	has_preload = tracked || preload_remove(preload, old->preload);
	for (size_t i = 0; i < old->count; i++)
		if (!value_of(old->variables[i], PRELOAD))
			*end++ = old->variables[i];
		else if (has_preload)
			*end++ = preload;
	if (tracked && !old->preload)
		*end++ = preload;
	if (tracked && !old->run)
		*end++ = run_variable;
	*end = NULL;
	return variables;
}

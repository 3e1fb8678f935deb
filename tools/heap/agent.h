/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The sampler's agent in a Python process, which finds keepers and follows Ray's objects.
 *
 * Keepers. The search is in C, in keepers/. It runs
 *   - when a reader has asked for keepers, after the program's next sampled allocation. That is a
 *     pending call or, if only the main thread runs those and stays blocked, a short-lived thread;
 *   - at exit, after the program's own atexit handlers and before its teardown.
 *
 * Ray. No Python code of the sampler's runs until the program imports ray._raylet. Then it runs
 * python/start.py, which the build puts beside its own file, in a namespace that has __file__,
 * __name__ == "_objarena_agent" and `calls`, the result of objarena_heap_calls(). It calls that
 * file's importing(name) before each of Ray's modules is looked for, under the import lock.
 * Whatever they raise is raised in the program. What they allocate is not counted.
 *
 * Publishing. The search writes STEM.keepers.json, and python/ray_listing STEM.ray.json, where STEM is
 * objarena_heap_stem(), each by renaming STEM.*.tmp, with mode 0600 and at most 16 MiB. A forked
 * child has another stem and other site ids, so ask each time.
 *
 *   {"version": 1, "keepers": [{"site": 7, "path": "Env.history", "type": "list", "items": 4100,
 *                               "bound": null, "queue": false, "share": 0.98}]}
 *
 * A reader keeps a site's last keeper until an entry replaces it. One with only a site withdraws it.
 * tools/arenactl/heap/heap.h explains the members, and heap/ray.h there defines the second file.
 */
#ifndef HEAP_AGENT_H
#define HEAP_AGENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct site_block {
	uint64_t address, size;
	uint64_t weight; /* the bytes that this sample stands for */
	uint32_t site;
};

/*
 * Stores live sampled blocks of @site, evenly chosen if there are more than @capacity, and returns
 * how many it stored. They are objects, their buffers (a list's items, an array's or a tensor's
 * data) and anonymous mappings. Never read through these addresses: compare them.
 */
size_t agent_blocks(uint32_t site, struct site_block *blocks, size_t capacity);

/* Where the Python files are, with a slash at its end. Needs the GIL. */
const char *agent_directory(void);

/* Replaces STEM.@name.json, or leaves it as it was. Needs the GIL. */
void agent_publish(const char *name, const char *text, size_t length);

/* Adds @text to a file of the run's directory, if that exists or if @create. Needs the GIL. */
void agent_append(const char *name, const char *text, bool create);

/* Call these through ctypes.PyDLL(None), which keeps the GIL. */
#pragma GCC visibility push(default)

/* A new module with the functions of python_calls.c, or NULL with an exception. */
struct py_object *objarena_heap_calls(void);

/* "RUN_DIRECTORY/PID-N", or NULL if this process cannot publish. */
const char *objarena_heap_stem(void);

/* Whether the sampler takes @file, a code object's co_filename in UTF-8, for the user's own. */
int objarena_heap_is_users(const char *file);

#pragma GCC visibility pop

#endif

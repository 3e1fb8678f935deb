/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The value of LD_PRELOAD for a program that is started, by arenactl or by a tracked one. */
#ifndef HEAP_PRELOAD_H
#define HEAP_PRELOAD_H

#include <stddef.h>

#include "program.h"

#define PRELOAD "LD_PRELOAD="
#define OUR_LIBRARIES "/libobjarena-heap"

/*
 * The sampler is preloaded by this name, for each value of which there is a link. glibc's loader
 * expands it. musl's does not, finds no such file and goes on in silence, so a program with musl can
 * pass the variable on to its descendants, and can get it from a static program.
 */
#define NAME_FOR_GLIBC OUR_LIBRARIES "-${PLATFORM}.so"

/* Whether a program starts unharmed with @entry, the sampler's path, in LD_PRELOAD. */
bool tolerates_preload(enum obstacle obstacle, const char *entry);

/* Enough for either of the calls below. @old is the variable's value, or NULL if it is not set. */
size_t preload_size(const char *entry, const char *old);

/* Writes the whole variable: @entry, and then @old as preload_remove() will restore it. */
void preload_add(char *out, const char *entry, const char *old, enum obstacle obstacle);

/* Writes the whole variable without the sampler. Returns false if it is then not to be set. */
bool preload_remove(char *out, const char *old);

/* The first of the sampler's entries in @list, and its @length; or NULL. */
const char *preload_find(const char *list, size_t *length);

#endif

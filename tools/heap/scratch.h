/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Working memory that is neither on the caller's stack, which may be small, nor from malloc(). Any
 * thread, signal handler or child of vfork() may take some. It is kept for the next use.
 */
#ifndef HEAP_SCRATCH_H
#define HEAP_SCRATCH_H

#include <stddef.h>

/* Returns NULL if there is no memory. It is not zeroed. */
void *scratch_take(size_t size);

/* The same for a caller that may not live to give it back: a child of vfork() that calls exec. */
void *scratch_take_for_exec(size_t size);

void scratch_give_back(void *memory);

#endif

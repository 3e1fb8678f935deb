/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef HEAP_SIDE_STACK_H
#define HEAP_SIDE_STACK_H

#include <stdbool.h>

/*
 * Calls @function on a stack of the sampler's, since a thread, a coroutine or a signal handler may
 * have little of its own left. Returns false if there is no memory for one.
 *
 * Signals are blocked meanwhile, so @function must not wait for another thread: a collector that
 * stops threads by a signal may have stopped that one, and be waiting for this.
 */
bool on_side_stack(void (*function)(void *), void *argument);

#endif

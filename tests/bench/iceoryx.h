/* SPDX-License-Identifier: GPL-2.0 */
/* iceoryx as a peer: a publisher, and a subscriber in a WaitSet, in each process. */
#ifndef BENCH_ICEORYX_H
#define BENCH_ICEORYX_H

#include "transport.h"

extern const struct transport iceoryx;

/* Starts iceoryx's daemon with a pool for each of @sizes, which ascend. It ends with the caller. */
void start_roudi(const size_t *sizes, size_t count);

#endif

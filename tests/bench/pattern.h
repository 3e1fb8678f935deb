/* SPDX-License-Identifier: GPL-2.0 */
/* Data that shows where it came from. Only whole words count, and a mismatch ends the program. */
#ifndef BENCH_PATTERN_H
#define BENCH_PATTERN_H

#include <stddef.h>
#include <stdint.h>

/* Every word. */
void fill(void *data, size_t size, uint64_t serial);
void check_fill(const void *data, size_t size, uint64_t serial);

/* The first and last words, for work whose cost must not depend on the size. */
void stamp(void *data, size_t size, uint64_t serial);
void check_stamp(const void *data, size_t size, uint64_t serial);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* Other programs, found in PATH. Any status but 0 ends the benchmark. */
#ifndef BENCH_COMMAND_H
#define BENCH_COMMAND_H

#include <stdint.h>

#define COMMAND(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Returns the nanoseconds from its start to its exit, and drops its output. */
uint64_t time_command(const char *const *command);

/* Runs `arenactl stat --json` and returns one of the arena's totals, such as "regions". */
uint64_t stat_total(const char *arena, const char *key);

#endif

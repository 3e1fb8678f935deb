/* SPDX-License-Identifier: GPL-2.0 */
/* libobjarena for programs that end at its first failure. */
#ifndef BENCH_CLIENT_H
#define BENCH_CLIENT_H

#include <objarena.h>

#define NR_SITES 100

/* The batch of the job that `make demo` imitates. */
#define BATCH_BYTES 5439870

__attribute__((noreturn)) void fail_as_library_says(void);

static inline void *must_get(void *result)
{
	if (!result)
		fail_as_library_says();
	return result;
}

static inline ssize_t must(ssize_t result)
{
	if (result < 0)
		fail_as_library_says();
	return result;
}

/* A new arena, under a name that no other has. */
struct objarena *new_arena(uint64_t budget);

struct objarena_info info_of(struct objarena *arena);

/* One of NR_SITES different sites, in turn. */
struct objarena_site *nth_site(size_t number);

#endif

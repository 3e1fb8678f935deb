/* SPDX-License-Identifier: GPL-2.0 */
/* The benchmark's second process. When either fails, both end. */
#ifndef BENCH_PARTNER_H
#define BENCH_PARTNER_H

#include <stddef.h>
#include <stdint.h>

/* One side's part in passing @count messages of @size bytes, numbered from @first. */
struct errand {
	const void *means;
	size_t size;
	uint64_t first;
	uint64_t count;
};

typedef void errand_fn(const struct errand *errand);

/* Forks. What an errand points to must be there by now. */
void start_partner(void);

/* Gives each process a processor of its own, so that the scheduler's choice is no part of a time. */
void take_separate_processors(void);

/* @errand is copied, and may be NULL. */
void send_partner(errand_fn *work, const struct errand *errand);
void await_partner(void);

/* Runs both sides, moves @errand on to new numbers, and returns the nanoseconds for a message. */
double time_errand(errand_fn *ours, errand_fn *theirs, struct errand *errand);

void stop_partner(void);

/* Zeroed memory that a partner will share. */
void *map_shared(size_t size);

#endif

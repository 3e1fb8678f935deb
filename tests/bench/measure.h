/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What every benchmark shares: interleaved rounds, and one line of JSON on stdout for each
 * comparison. A benchmark ends with err() when a call fails or its data is wrong. A missed target
 * is a result, not a failure.
 */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KiB (UINT64_C(1) << 10)
#define MiB (UINT64_C(1) << 20)
#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))

#define MAX_ROUNDS 101

/* Set by --quick: every path runs and checks its data, on too little work to be timed. */
extern bool quick;

/* Reads the command line, which may only be --quick. */
void start_benchmark(int argc, char **argv);

/* Monotonic, and comparable between processes. */
uint64_t now_ns(void);

/* @run does one round and returns its cost, of which less is better. race() fills in the rest. */
struct contender {
	const char *name;
	double (*run)(void *context);
	void *context;
	unsigned int rounds;
	double costs[MAX_ROUNDS];
};

/*
 * Runs each contender once to warm up, then once in each of @rounds, in an order that rotates.
 * Under --quick there is one round and no warm-up.
 */
void race(struct contender *contenders, size_t count, unsigned int rounds);

double median_cost(const struct contender *contender);

enum goal {
	COST_ONLY, /* no target: reports the subject's cost over the peer's */
	COST_AT_MOST,
	COST_BELOW,
	SPEED_ONLY, /* no target: reports the peer's cost over the subject's */
	SPEED_AT_LEAST,
};

/*
 * Pairs two contenders of one race round by round, and judges the median ratio against @target.
 * @unit is that of their costs: "ns" or "bytes".
 */
void compare(const char *work, const char *unit, const struct contender *subject,
	     const struct contender *peer, enum goal goal, double target);

#endif

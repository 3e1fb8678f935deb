/* SPDX-License-Identifier: GPL-2.0 */
/* How often a long test repeats. */
#ifndef TESTS_SYSTEM_SUPPORT_REPEATS_H
#define TESTS_SYSTEM_SUPPORT_REPEATS_H

#include <stdlib.h>
#include <string.h>

/* The debug kernel is too slow for @full within CI's time, unless FULL_COUNTS is set. */
static inline int repeats(int full, int on_debug)
{
	const char *kernel = getenv("OBJARENA_GUEST");

	return kernel && !strcmp(kernel, "debug") && !getenv("FULL_COUNTS") ? on_debug : full;
}

#endif

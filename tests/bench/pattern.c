// SPDX-License-Identifier: GPL-2.0
#include "pattern.h"

#include <err.h>
#include <inttypes.h>

/* Spreads the serials, so that no block's words are another's. */
static uint64_t first_word(uint64_t serial)
{
	return (serial + 1) * UINT64_C(0x9e3779b97f4a7c15);
}

static void fail(size_t size, uint64_t serial)
{
	errx(1, "block %" PRIu64 " of %zu bytes does not hold what was written", serial, size);
}

void fill(void *data, size_t size, uint64_t serial)
{
	uint64_t *words = data, first = first_word(serial);

#pragma GCC unroll 8
	for (size_t i = 0; i < size / sizeof(*words); i++)
		words[i] = first + i;
}

void check_fill(const void *data, size_t size, uint64_t serial)
{
	uint64_t first = first_word(serial), difference = 0;
	const uint64_t *words = data;

#pragma GCC unroll 8
	for (size_t i = 0; i < size / sizeof(*words); i++)
		difference |= words[i] ^ (first + i);
	if (difference)
		fail(size, serial);
}

void stamp(void *data, size_t size, uint64_t serial)
{
	uint64_t *words = data;

	words[0] = first_word(serial);
	words[size / sizeof(*words) - 1] = first_word(serial);
}

void check_stamp(const void *data, size_t size, uint64_t serial)
{
	const uint64_t *words = data;

	if (words[0] != first_word(serial) || words[size / sizeof(*words) - 1] != words[0])
		fail(size, serial);
}

/* SPDX-License-Identifier: GPL-2.0 */
/* Contents in which every word depends on a seed and on its place. */
#ifndef TESTS_SYSTEM_SUPPORT_PATTERN_H
#define TESTS_SYSTEM_SUPPORT_PATTERN_H

#include <stddef.h>
#include <stdint.h>

/* @data is aligned to 8 bytes. */
void pattern_fill(void *data, size_t size, uint64_t seed);

/* The offset of the first wrong byte, or @size. */
size_t pattern_mismatch(const void *data, size_t size, uint64_t seed);

#define ASSERT_PATTERN(data, size, seed)                                                    \
	do {                                                                                \
		size_t size_ = (size), at_ = pattern_mismatch(data, size_, seed);           \
		REQUIRE(at_ == size_, "byte %zu of %zu is wrong in %s", at_, size_, #data); \
	} while (0)

#endif

// SPDX-License-Identifier: GPL-2.0
#include "saved/format.h"

#include <xxhash.h>

_Static_assert(sizeof(struct file_header) == 16, "the format has no padding");
_Static_assert(sizeof(struct chunk_header) == 32, "the format has no padding");

uint64_t saved_checksum(const void *bytes, size_t length, uint64_t offset)
{
	return XXH3_64bits_withSeed(bytes, length, offset);
}

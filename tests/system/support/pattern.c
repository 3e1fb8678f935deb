// SPDX-License-Identifier: GPL-2.0
#include "system.h"

static uint64_t word_at(size_t index, uint64_t seed)
{
	return ((seed << 32) + index + 1) * 0x9e3779b97f4a7c15;
}

void pattern_fill(void *data, size_t size, uint64_t seed)
{
	uint64_t *words = data, tail = word_at(size / 8, seed);

	for (size_t i = 0; i < size / 8; i++)
		words[i] = word_at(i, seed);
	memcpy(words + size / 8, &tail, size % 8);
}

size_t pattern_mismatch(const void *data, size_t size, uint64_t seed)
{
	const uint64_t *words = data;
	const uint8_t *bytes = data;
	size_t i = 0;

	while (i < size / 8 && words[i] == word_at(i, seed))
		i++;
	for (i *= 8; i < size; i++) {
		uint64_t word = word_at(i / 8, seed);

		if (bytes[i] != ((uint8_t *)&word)[i % 8])
			break;
	}
	return i;
}

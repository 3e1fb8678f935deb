// SPDX-License-Identifier: GPL-2.0
#include "watch/candidates.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "watch/series.h"

/* A recording holds numbers of up to 56 bits. */
static uint64_t key_of(const struct store *store, const struct site *site)
{
	const char *texts[] = { site->file, site->function, site->tag };
	const uint64_t numbers[] = { store->kind, store->id, site->line };
	uint64_t key = XXH3_64bits(numbers, sizeof(numbers));

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		key = XXH3_64bits_withSeed(texts[i] ?: "", strlen(texts[i] ?: ""), key);
	return key >> 8;
}

static int compare_candidates(const void *a, const void *b)
{
	return compare_numbers(((const struct candidate *)a)->key,
			       ((const struct candidate *)b)->key);
}

static int compare_with_slot(const void *key, const void *slot)
{
	return compare_candidates(key, *(void *const *)slot);
}

struct candidate candidate_of(const struct candidates *before, const struct store *store,
			      const struct tally *tally)
{
	struct candidate candidate = { .key = key_of(store, &tally->site) }, **found = NULL;

	if (before->list.count)
		found = bsearch(&candidate, before->list.items, before->list.count,
				sizeof(*before->list.items), compare_with_slot);
	if (found)
		candidate = **found;
	highs_put(&candidate.highs, tally->bytes);
	return candidate;
}

void candidates_add(struct candidates *candidates, const struct candidate *candidate)
{
	struct candidate *copy = pool_new(&candidates->pool, struct candidate);

	*copy = *candidate;
	list_append(&candidates->pool, &candidates->list, copy);
}

void candidates_sort(struct candidates *candidates)
{
	list_sort(&candidates->list, compare_candidates);
}

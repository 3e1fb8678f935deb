/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The blocks that a walk looks for, and where it has found them. */
#ifndef HEAP_KEEPERS_TARGETS_H
#define HEAP_KEEPERS_TARGETS_H

#include "../agent.h"
#include "../hash.h"
#include "vector.h"

#define TARGET_FILTER_BITS (1 << 20)

struct target {
	uintptr_t start, end;
	uint64_t weight;
	uint32_t site; /* an index into the sites */
	uint32_t link; /* the first that led to it, or 0 */
};

struct target_site {
	uint32_t id;
	uint64_t weight, found_weight;
	bool wanted; /* it is worth a search of the libraries */
};

/* Empty when zeroed. */
struct targets {
	VECTOR(struct target) blocks; /* by address */
	VECTOR(struct target_site) sites;
	uint64_t filter[TARGET_FILTER_BITS / 64]; /* the addresses at which an object may lie */
};

/* Once. Returns false if there is no memory. */
bool targets_set(struct targets *targets, const struct site_block *blocks, size_t count);
void targets_free(struct targets *targets);

/* The block around @address, unless it has been found already. */
struct target *targets_around(struct targets *targets, uintptr_t address);

static inline size_t target_filter_bit(uintptr_t address)
{
	return (address * HASH_MULTIPLIER >> 32) % TARGET_FILTER_BITS;
}

/* The same, and faster, for an address at a block's start or just behind an object's headers. */
static inline struct target *targets_at(struct targets *targets, uintptr_t address)
{
	size_t bit = target_filter_bit(address);

	return targets->filter[bit / 64] >> bit % 64 & 1 ? targets_around(targets, address) : NULL;
}

/* Credits @target, which may be NULL, to @link. */
void targets_claim(struct targets *targets, struct target *target, uint32_t link);

/* Whether so much has been found of every site, or of every wanted one. */
bool targets_found_to(const struct targets *targets, unsigned int percent, bool only_wanted);

#endif

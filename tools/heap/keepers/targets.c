// SPDX-License-Identifier: LGPL-2.1-or-later
#include "targets.h"

/* The collector's and the interpreter's headers lie before an object, in its block. */
#define HEADER_STEP 16
#define MOST_HEADER_BYTES 48

static struct target_site *site_with(struct targets *targets, uint32_t id)
{
	struct target_site *added;

	vector_for_each(site, &targets->sites)
		if (site->id == id)
			return site;
	added = vector_add(&targets->sites);
	if (added)
		*added = (struct target_site){ .id = id, .wanted = true };
	return added;
}

static bool add(struct targets *targets, const struct site_block *block)
{
	struct target_site *site = site_with(targets, block->site);
	struct target *target = site ? vector_add(&targets->blocks) : NULL;

	if (!target)
		return false;
	*target = (struct target){ .start = block->address,
				   .end = block->address + block->size,
				   .weight = block->weight,
				   .site = site - targets->sites.items };
	site->weight += block->weight;
	for (size_t at = 0; at <= MOST_HEADER_BYTES && at < block->size; at += HEADER_STEP) {
		size_t bit = target_filter_bit(block->address + at);

		targets->filter[bit / 64] |= UINT64_C(1) << bit % 64;
	}
	return true;
}

/* Shell's sort. The buffer that qsort() frees would raise malloc()'s threshold for mappings. */
static void sort_by_address(struct target *blocks, size_t count)
{
	for (size_t gap = count / 3 + 1;; gap = gap / 3 + 1) {
		for (size_t i = gap; i < count; i++) {
			struct target moved = blocks[i];
			size_t place = i;

			for (; place >= gap && blocks[place - gap].start > moved.start;
			     place -= gap)
				blocks[place] = blocks[place - gap];
			blocks[place] = moved;
		}
		if (gap == 1)
			return;
	}
}

bool targets_set(struct targets *targets, const struct site_block *blocks, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!add(targets, &blocks[i]))
			return false;
	sort_by_address(targets->blocks.items, count);
	return true;
}

void targets_free(struct targets *targets)
{
	vector_free(&targets->blocks);
	vector_free(&targets->sites);
}

struct target *targets_around(struct targets *targets, uintptr_t address)
{
	size_t low = 0, high = targets->blocks.count;
	struct target *target;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (targets->blocks.items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return NULL;
	target = &targets->blocks.items[low - 1];
	return address < target->end && !target->link ? target : NULL;
}

void targets_claim(struct targets *targets, struct target *target, uint32_t link)
{
	if (!target || !link)
		return;
	target->link = link;
	targets->sites.items[target->site].found_weight += target->weight;
}

bool targets_found_to(const struct targets *targets, unsigned int percent, bool only_wanted)
{
	vector_for_each(site, &targets->sites)
		if ((site->wanted || !only_wanted) &&
		    site->found_weight * 100 < site->weight * percent)
			return false;
	return true;
}

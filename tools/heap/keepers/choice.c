// SPDX-License-Identifier: LGPL-2.1-or-later
#include "choice.h"

#include <string.h>
#include <sys/param.h>

#define MOST_HITS 128
#define MOST_DEPTH 48
#define LEAST_SHARE 0.15
#define MANY_ITEMS 32

/* Objects often lie in a bounded window and in a list of everything. Then the list is to blame. */
#define BOUNDED_DISCOUNT 4

/* A remembered size is the items, shifted to make room for these. */
enum {
	SIZE_KNOWN = 1,
	SIZE_GREW = 2,
	SIZE_SHIFT = 2
};
#define MOST_REMEMBERED_ITEMS (UINT32_MAX >> SIZE_SHIFT)

/* A thing above some of the site's blocks. */
struct candidate {
	uint32_t link;
	struct container container;
	bool is_container;
	bool is_on_a_way, branches; /* it leads to the blocks by one item, and by more than one */
	uint32_t first_item;
	double weight; /* of the blocks for which it was chosen */
};

struct hit {
	uint32_t link;
	uint64_t weight;
};

struct choice {
	const struct walk *walk;
	const struct index *sizes;
	VECTOR(struct hit) hits;
	VECTOR(struct candidate) candidates;
	VECTOR(struct keeper) keepers;
	struct index candidate_by_link;
};

/* Thins them evenly by weight, so that one large block among many small ones keeps its say. */
static void gather_hits(struct choice *choice, uint32_t site)
{
	const struct targets *targets = &choice->walk->targets;
	uint64_t quantum = 0, owed = 0;
	size_t count = 0;

	vector_for_each(target, &targets->blocks)
		count += target->site == site && target->link;
	if (count > MOST_HITS)
		quantum = targets->sites.items[site].found_weight / MOST_HITS;
	vector_for_each(target, &targets->blocks) {
		struct hit *hit;

		if (target->site != site || !target->link)
			continue;
		owed += target->weight;
		hit = owed >= quantum ? vector_add(&choice->hits) : NULL;
		if (hit) {
			*hit = (struct hit){ target->link, owed };
			owed = 0;
		}
	}
}

static struct candidate *candidate_with(const struct choice *choice, uint32_t link)
{
	uint32_t number = index_find(&choice->candidate_by_link, hash_add(0, link));

	return number ? &choice->candidates.items[number - 1] : NULL;
}

static struct candidate *add_candidate(struct choice *choice, uint32_t link)
{
	const py_object *object = link_object(choice->walk, link);
	struct candidate *candidate = vector_add(&choice->candidates);

	if (!candidate ||
	    !index_add(&choice->candidate_by_link, hash_add(0, link), choice->candidates.count))
		return NULL;
	candidate->link = link;
	candidate->container.type = link_type_name(choice->walk, link);
	candidate->is_container = object && !is_namespace(choice->walk, link) &&
				  container_describe(object, &candidate->container);
	return candidate;
}

static bool add_candidates_above(struct choice *choice, uint32_t link)
{
	uint32_t below = 0;

	for (int depth = 0; link && depth < MOST_DEPTH; depth++) {
		struct candidate *each = candidate_with(choice, link) ?:
									add_candidate(choice, link);

		if (!each)
			return false;
		each->branches |= each->is_on_a_way && each->first_item != below;
		each->is_on_a_way = true;
		each->first_item = below;
		below = link;
		link = link_at(choice->walk, link).parent;
	}
	return true;
}

/* The containers above a block, innermost first. Returns how many. */
static size_t find_chain(const struct choice *choice, uint32_t link, struct candidate **chain)
{
	size_t count = 0;

	for (int depth = 0; link && depth < MOST_DEPTH; depth++) {
		struct candidate *each = candidate_with(choice, link);

		if (each->container.opaque)
			count = 0;
		/* One that leads to all the blocks by a single item is only on the way. */
		if (each->is_container && (!count || each->branches))
			chain[count++] = each;
		link = link_at(choice->walk, link).parent;
	}
	return count;
}

static uint64_t size_key(const struct choice *choice, const struct candidate *candidate)
{
	return hash_add(0, (uintptr_t)link_at(choice->walk, candidate->link).thing);
}

static uint32_t items_to_remember(const struct candidate *candidate)
{
	return MIN(candidate->container.items, MOST_REMEMBERED_ITEMS);
}

static bool has_grown(const struct choice *choice, const struct candidate *candidate,
		      bool or_earlier)
{
	uint32_t size = index_find(choice->sizes, size_key(choice, candidate));

	return size && (items_to_remember(candidate) > size >> SIZE_SHIFT ||
			(or_earlier && size & SIZE_GREW));
}

static bool is_longer(const struct candidate *first, const struct candidate *second)
{
	if (first->branches != second->branches)
		return first->branches;
	return first->container.items > second->container.items;
}

static struct candidate *choose_for_block(const struct choice *choice, uint32_t link)
{
	struct candidate *chain[MOST_DEPTH], *longest = NULL;
	size_t count = find_chain(choice, link, chain);

	for (int or_earlier = 0; or_earlier <= 1; or_earlier++)
		for (size_t i = count; i--;)
			if (has_grown(choice, chain[i], or_earlier))
				return chain[i];
	for (size_t i = count; i--;) {
		const struct container *container = &chain[i]->container;

		if (container->items >= MANY_ITEMS || container->bounded || container->opaque)
			return chain[i];
		if (!longest || is_longer(chain[i], longest))
			longest = chain[i];
	}
	return longest ?: candidate_with(choice, link);
}

static void credit(const struct choice *choice, const struct hit *hit)
{
	struct candidate *chosen = choose_for_block(choice, hit->link);
	double weight = (double)hit->weight;

	for (uint32_t link = hit->link; link != chosen->link;) {
		link = link_at(choice->walk, link).parent;
		weight /= walk_part_read(choice->walk, link);
	}
	chosen->weight += weight;
}

static void remember_sizes(const struct choice *choice, struct index *sizes)
{
	struct index now = { 0 };

	vector_for_each(each, &choice->candidates) {
		bool grew = each->weight && has_grown(choice, each, true);

		if (each->is_container && !index_find(&now, size_key(choice, each)))
			index_add(&now, size_key(choice, each),
				  items_to_remember(each) << SIZE_SHIFT | (grew ? SIZE_GREW : 0) |
					  SIZE_KNOWN);
	}
	index_clear(sizes);
	*sizes = now;
}

/* One keeper stands for all that go by one name, such as the histories of 16 environments. */
static struct keeper *keeper_called(struct choice *choice, const struct place *place,
				    const struct container *container)
{
	struct keeper *added;

	vector_for_each(keeper, &choice->keepers)
		if (!strcmp(keeper->path, place->path) && !!keeper->bound == container->bounded &&
		    !strncmp(keeper->type, container->type, sizeof(keeper->type) - 1))
			return keeper;
	added = vector_add(&choice->keepers);
	if (added) {
		memcpy(added->path, place->path, sizeof(added->path));
		format_text(added->type, sizeof(added->type), "%s", container->type);
		added->queue = container->queue;
	}
	return added;
}

static void add_to_keeper(struct choice *choice, const struct candidate *chosen, uint64_t weight)
{
	struct container container = chosen->container;
	struct keeper *keeper;
	struct place place;

	place_of(choice->walk, chosen->link, &place);
	container_add_owners_bound(&container, &place);
	keeper = keeper_called(choice, &place, &container);
	if (!keeper)
		return;
	if (keeper->queue && !keeper->containers)
		consumer_of(choice->walk, link_object(choice->walk, chosen->link), &place,
			    keeper->consumer, sizeof(keeper->consumer));
	keeper->containers++;
	keeper->items += container.items;
	keeper->bound += container.bounded ? container.bound : 0;
	keeper->share = MIN(1, keeper->share + chosen->weight / (double)MAX(weight, 1));
}

static double blame_of(const struct keeper *keeper)
{
	return keeper->share / (keeper->bound ? BOUNDED_DISCOUNT : 1);
}

static const struct keeper *best_keeper(struct choice *choice, uint64_t weight, struct index *sizes)
{
	const struct keeper *best = NULL;

	vector_for_each(hit, &choice->hits)
		if (!add_candidates_above(choice, hit->link))
			return NULL;
	vector_for_each(hit, &choice->hits)
		credit(choice, hit);
	if (choice->hits.count)
		remember_sizes(choice, sizes);
	vector_for_each(candidate, &choice->candidates)
		if (candidate->weight)
			add_to_keeper(choice, candidate, weight);
	vector_for_each(keeper, &choice->keepers)
		if (keeper->share >= LEAST_SHARE && (!best || blame_of(keeper) > blame_of(best)))
			best = keeper;
	return best;
}

bool choose_keeper(const struct walk *walk, uint32_t site, uint64_t weight, struct index *sizes,
		   struct keeper *keeper)
{
	struct choice choice = { .walk = walk, .sizes = sizes };
	const struct keeper *best;

	gather_hits(&choice, site);
	best = best_keeper(&choice, weight, sizes);
	if (best) {
		*keeper = *best;
		keeper->site = walk->targets.sites.items[site].id;
	}
	vector_free(&choice.hits);
	vector_free(&choice.candidates);
	vector_free(&choice.keepers);
	index_clear(&choice.candidate_by_link);
	return best;
}

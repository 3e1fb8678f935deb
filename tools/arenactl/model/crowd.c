// SPDX-License-Identifier: GPL-2.0
#include "model/crowd.h"

#include <sys/param.h>

#include "model/group.h"

static uint64_t queue_id(const struct holding *holding)
{
	return holding->holder->queue ? holding->holder->id : 0;
}

static int compare_causes(const struct holding *a, const struct holding *b)
{
	int order = compare_numbers(a->kind, b->kind) ?: compare_numbers(queue_id(a), queue_id(b));

	return order ?: compare_sites(a->site, b->site) ?: compare_sites(a->made_at, b->made_at);
}

static int compare_holdings(const void *a, const void *b)
{
	const struct holding *left = a, *right = b;

	return compare_causes(left, right) ?: compare_numbers(left->holder->id, right->holder->id);
}

static int compare_crowd_sizes(const void *a, const void *b)
{
	const struct crowd *left = a, *right = b;

	return compare_numbers(right->sum.bytes, left->sum.bytes) ?:
		       compare_causes(&left->sum, &right->sum);
}

/* Holders arrive in order, so only the last can be the same. */
static void add_holder(struct pool *pool, struct list *holders, const struct holder *holder)
{
	if (!holders->count || holders->items[holders->count - 1] != holder)
		list_append(pool, holders, holder);
}

struct list crowds_of_holdings(struct pool *pool, const struct list *holdings)
{
	struct list sorted = { 0 }, crowds = { 0 };
	const struct holding *holding;
	struct crowd *crowd = NULL;

	list_for_each(holding, holdings)
		list_append(pool, &sorted, holding);
	list_sort(&sorted, compare_holdings);

	list_for_each(holding, &sorted) {
		if (crowd && !compare_causes(&crowd->sum, holding)) {
			crowd->sum.count += holding->count;
			crowd->sum.bytes += holding->bytes;
			crowd->sum.oldest_ns = MAX(crowd->sum.oldest_ns, holding->oldest_ns);
		} else {
			crowd = pool_new(pool, struct crowd);
			crowd->sum = *holding;
			list_append(pool, &crowds, crowd);
		}
		add_holder(pool, &crowd->holders, holding->holder);
	}
	list_sort(&crowds, compare_crowd_sizes);
	return crowds;
}

struct list crowds_of_holds(struct pool *pool, const struct region *region,
			    const struct list *holds)
{
	struct list holdings = { 0 };
	const struct hold *hold;

	list_for_each(hold, holds) {
		struct holding *holding = pool_new(pool, struct holding);

		*holding = (struct holding){
			.kind = hold->kind,
			.holder = hold->holder,
			.site = hold->site,
			.made_at = region->site,
			.count = 1,
			.bytes = hold->length,
			.oldest_ns = hold->age_ns,
		};
		list_append(pool, &holdings, holding);
	}
	return crowds_of_holdings(pool, &holdings);
}

// SPDX-License-Identifier: GPL-2.0
/* Holders, and the totals of what each holds, so that a summary walks no holds. */

#include "holding.h"
#include "arena.h"
#include "client.h"
#include "site.h"

/* Enough that a loop which takes and drops holds allocates no holding. */
#define MAX_EMPTY 128

void oa_holder_init(struct oa_holder *holder, struct oa_arena *arena,
		    void (*free)(struct oa_holder *holder))
{
	lockdep_assert_held(&arena->lock);
	holder->arena = arena;
	holder->refs = 1;
	holder->id = ++arena->last_holder_id;
	holder->created = oa_now();
	holder->free = free;
	list_add_tail(&holder->link, &arena->holders);
}

void oa_holder_put(struct oa_holder *holder)
{
	if (!holder)
		return;
	lockdep_assert_held(&holder->arena->lock);
	if (--holder->refs)
		return;
	list_del(&holder->link);
	holder->free(holder);
}

static void free_holding(struct oa_holding *holding)
{
	struct oa_holder *holder = holding->holder;

	oa_account_give(&holder->arena->account, OA_RECORD_BYTES, sizeof(*holding));
	holder->nr_empty--;
	rb_erase(&holding->node, &holder->holdings);
	list_del(&holding->origin_link);
	oa_site_put(holder->arena, holding->origin);
	oa_site_put(holder->arena, holding->site);
	oa_holder_put(holder);
	kfree(holding);
}

/* From now on it gains nothing. The caller has a reference. */
void oa_holder_end(struct oa_holder *holder)
{
	struct rb_node *node, *next;

	WRITE_ONCE(holder->gone, true);
	for (node = rb_first(&holder->holdings); node; node = next) {
		next = rb_next(node);
		if (!oa_to_holding(node)->count)
			free_holding(oa_to_holding(node));
	}
}

/* Frees the empty holdings on blocks made at @origin, to which the caller has a reference. */
void oa_holdings_prune_origin(struct oa_site *origin)
{
	struct oa_holding *holding, *next;

	list_for_each_entry_safe(holding, next, &origin->holdings, origin_link)
		if (!holding->count)
			free_holding(holding);
}

static int compare_holding(const void *key, const struct rb_node *node)
{
	const struct oa_holding *a = key, *b = rb_entry(node, struct oa_holding, node);
	int order = oa_compare(a->kind, b->kind) ?: oa_compare(a->places, b->places);

	order = order ?: oa_compare(a->origin->id, b->origin->id);
	return order ?: oa_compare(a->site->id, b->site->id);
}

static bool holding_less(struct rb_node *a, const struct rb_node *b)
{
	return compare_holding(oa_to_holding(a), b) < 0;
}

/* The result stays valid until a stake leaves it, or the lock is dropped. */
struct oa_holding *oa_holding_for(struct oa_holder *holder, struct oa_site *origin,
				  struct oa_site *site, enum objarena_hold_kind kind)
{
	struct oa_holding *holding, key;

	lockdep_assert_held(&holder->arena->lock);
	key.origin = origin;
	key.site = site;
	key.places = (u64)origin->place << 32 | site->place;
	key.kind = kind;
	holding = oa_to_holding(rb_find(&key, &holder->holdings, compare_holding));
	if (holding)
		return holding;

	holding = kzalloc(sizeof(*holding), OA_GFP);
	if (!holding)
		return NULL;
	oa_account_add(&holder->arena->account, OA_RECORD_BYTES, sizeof(*holding));
	holding->holder = oa_holder_get(holder);
	holding->origin = oa_site_get(origin);
	holding->site = oa_site_get(site);
	holding->places = key.places;
	holding->kind = kind;
	INIT_LIST_HEAD(&holding->stakes);
	list_add_tail(&holding->origin_link, &origin->holdings);
	rb_add(&holding->node, &holder->holdings, holding_less);
	holder->nr_empty++;
	return holding;
}

static int compare_kind(const void *kind, const struct rb_node *node)
{
	return oa_compare(*(const enum objarena_hold_kind *)kind,
			  rb_entry(node, struct oa_holding, node)->kind);
}

/* The first of @kind that is not empty. */
struct oa_holding *oa_holding_first(struct oa_holder *holder, enum objarena_hold_kind kind)
{
	struct rb_node *node;

	rb_for_each(node, &kind, &holder->holdings, compare_kind)
		if (oa_to_holding(node)->count)
			return oa_to_holding(node);
	return NULL;
}

void oa_stake_join(struct oa_stake *stake, struct oa_holding *holding, u64 bytes)
{
	if (!holding->count++)
		holding->holder->nr_empty--;
	holding->bytes += bytes;
	stake->holding = holding;
	stake->since = oa_now();
	list_add_tail(&stake->link, &holding->stakes);
}

/* No hold comes from a holder that is gone, or at a site that its client has forgotten. */
static bool may_fill_again(const struct oa_holding *holding)
{
	struct oa_holder *holder = holding->holder;

	return !holder->gone &&
	       (holder->is_queue || oa_client_site(oa_to_client(holder), holding->site->id));
}

void oa_stake_leave(struct oa_stake *stake, u64 bytes)
{
	struct oa_holding *holding = stake->holding;
	struct oa_holder *holder = holding->holder;

	list_del(&stake->link);
	holding->bytes -= bytes;
	if (!--holding->count && (++holder->nr_empty > MAX_EMPTY || !may_fill_again(holding)))
		free_holding(holding);
}

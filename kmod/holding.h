/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_HOLDING_H
#define OBJARENA_HOLDING_H

#include "base.h"

struct oa_site;

/* What a client and a queue have in common. It is remembered for as long as anything names it. */
struct oa_holder {
	struct oa_arena *arena;
	struct list_head link;
	unsigned long refs;
	u64 id;
	u64 created;
	struct rb_root holdings;
	unsigned int nr_empty; /* holdings, kept for the next hold like their last */
	bool is_queue;
	bool gone;
	void (*free)(struct oa_holder *holder);
};

/* The running total of like holds or pins, which is a row of a summary. */
struct oa_holding {
	struct rb_node node;
	struct list_head origin_link;
	struct oa_holder *holder;
	struct oa_site *origin; /* where the blocks were made */
	struct oa_site *site; /* where they are held */
	u64 places; /* of both sites, so that holdings which differ only in stacks are neighbours */
	enum objarena_hold_kind kind;
	unsigned long count;
	u64 bytes;
	struct list_head stakes; /* oldest first */
};

/* The place of one hold or pin in its holding. */
struct oa_stake {
	struct oa_holding *holding;
	struct list_head link;
	u64 since;
};

/* The holds that end with their client, as tickets and messages do not. */
static inline bool oa_kind_is_clients(enum objarena_hold_kind kind)
{
	return kind == OBJARENA_HOLD_CLIENT || kind == OBJARENA_HOLD_INHERITED;
}

static inline struct oa_holder *oa_holder_get(struct oa_holder *holder)
{
	holder->refs++;
	return holder;
}

static inline struct oa_stake *oa_holding_oldest(const struct oa_holding *holding)
{
	return list_first_entry(&holding->stakes, struct oa_stake, link);
}

#define oa_to_holding(rb) rb_entry_safe(rb, struct oa_holding, node)

#define oa_for_each_holding(holder, holding)                                  \
	for (holding = oa_to_holding(rb_first(&(holder)->holdings)); holding; \
	     holding = oa_to_holding(rb_next(&holding->node)))

void oa_holder_init(struct oa_holder *holder, struct oa_arena *arena,
		    void (*free)(struct oa_holder *holder));
void oa_holder_put(struct oa_holder *holder);
void oa_holder_end(struct oa_holder *holder);

void oa_holdings_prune_origin(struct oa_site *origin);
struct oa_holding *oa_holding_for(struct oa_holder *holder, struct oa_site *origin,
				  struct oa_site *site, enum objarena_hold_kind kind);
struct oa_holding *oa_holding_first(struct oa_holder *holder, enum objarena_hold_kind kind);
void oa_stake_join(struct oa_stake *stake, struct oa_holding *holding, u64 bytes);
void oa_stake_leave(struct oa_stake *stake, u64 bytes);

#endif

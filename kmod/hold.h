/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_HOLD_H
#define OBJARENA_HOLD_H

#include "block.h"
#include "holding.h"

#include <linux/sched.h>

struct oa_ticket;

struct oa_hold {
	struct oa_stake stake;
	struct oa_block *block;
	struct list_head block_link;
	u64 id : 60; /* a new one with each holder, so it also orders messages */
	u64 writable : 1;
	u64 in_slot : 1; /* part of its slot's memory, and not freed by itself */
	u64 continued : 1; /* in a queue: the next hold is a part of the same message */
	u64 leaving : 1; /* a parcel is about to move it */
	union {
		struct list_head queue_link;
		struct oa_ticket *ticket;
	};
};

/* A user chooses how many holds a block has, so each step after the first may sleep. */
#define oa_for_each_hold(hold, holds)                                    \
	for (hold = list_first_entry(holds, struct oa_hold, block_link); \
	     !list_entry_is_head(hold, holds, block_link); hold = oa_hold_next(hold))

static inline struct oa_hold *oa_hold_next(struct oa_hold *hold)
{
	cond_resched();
	return list_next_entry(hold, block_link);
}

static inline enum objarena_hold_kind oa_hold_kind(const struct oa_hold *hold)
{
	return hold->stake.holding->kind;
}

static inline struct oa_holder *oa_hold_holder(const struct oa_hold *hold)
{
	return hold->stake.holding->holder;
}

struct oa_hold *oa_hold_new(struct oa_block *block, struct oa_holder *holder, struct oa_site *site,
			    enum objarena_hold_kind kind, bool writable);
int oa_hold_move(struct oa_hold *hold, struct oa_holder *holder, struct oa_site *site,
		 enum objarena_hold_kind kind, u32 *flags);
u32 oa_hold_release(struct oa_hold *hold);
void oa_hold_drop(struct oa_hold *hold);
int oa_holds_drop_all(struct oa_holder *holder, enum objarena_hold_kind kind);
int oa_holds_inherit(struct oa_holder *child, struct oa_holder *parent);

struct oa_hold *oa_block_hold_of(struct oa_block *block, const struct oa_holder *holder);
u32 oa_hold_flags(const struct oa_hold *hold);
void oa_hold_describe(const struct oa_hold *hold, struct objarena_ioc_block *block);

int oa_hold_init_cache(void);
void oa_hold_exit_cache(void);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_AUTOSPILL_H
#define OBJARENA_AUTOSPILL_H

#include "base.h"

#include <linux/spinlock.h>

struct oa_cgroup;
struct oa_sweep;

/* What a demand is for, besides room under the limits of its cgroup, its user and the host. */
enum oa_demand_kind {
	OA_DEMAND_BUDGET, /* room in the budget too */
	OA_DEMAND_TOUCH, /* nothing more, so it may be put to any arena */
};

/* A caller's wait for room. It starts as zero. */
struct oa_demand {
	struct list_head link;
	struct oa_arena *arena; /* set while it is posted */
	struct oa_cgroup *cgroup; /* the caller has a reference to both */
	enum oa_demand_kind kind;
	unsigned long pages;
	struct objarena_ioc_refusal refusal; /* set if nothing more can be spilled for it */
};

struct oa_autospill {
	struct work_struct work;
	spinlock_t lock; /* for @demands, which come and go without the arena's lock */
	struct list_head demands;
	struct oa_sweep *sweep; /* in progress */
	bool running;
	bool grown; /* by an allocation, since the last sweep began */
	bool out_of_space; /* for the last sweep, in the spill file */
	u64 rest_until; /* after a sweep that found nothing */
};

void oa_demand_post(struct oa_demand *demand, struct oa_arena *arena, enum oa_demand_kind kind,
		    struct oa_cgroup *cgroup, unsigned long pages);
void oa_demand_withdraw(struct oa_demand *demand);

void oa_autospill_init(struct oa_autospill *autospill);
void oa_autospill_check(struct oa_arena *arena);
void oa_autospill_grown(struct oa_arena *arena);
void oa_autospill_cancel(struct oa_arena *arena);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_AUTOSPILL_H
#define OBJARENA_AUTOSPILL_H

#include "base.h"

struct oa_cgroup;
struct oa_sweep;

/* A caller's wait for room. It starts as zero. */
struct oa_demand {
	struct list_head link;
	struct oa_cgroup *cgroup; /* set while it is posted; the caller has the reference */
	unsigned long pages;
	struct objarena_ioc_refusal refusal; /* set if nothing more can be spilled for it */
};

struct oa_autospill {
	struct work_struct work;
	struct list_head demands;
	struct oa_sweep *sweep; /* in progress */
	bool running;
	bool grown; /* by an allocation, since the last sweep began */
	u64 rest_until; /* after a sweep that found nothing */
};

void oa_demand_post(struct oa_demand *demand, struct oa_cgroup *cgroup, unsigned long pages);
void oa_demand_withdraw(struct oa_demand *demand);

void oa_autospill_init(struct oa_autospill *autospill);
void oa_autospill_check(struct oa_arena *arena);
void oa_autospill_grown(struct oa_arena *arena);
void oa_autospill_cancel(struct oa_arena *arena);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_PLAN_H
#define OBJARENA_PLAN_H

#include "select.h"

/* What to make a plan of. */
struct oa_scope {
	enum objarena_job_kind kind;
	struct oa_selector selector;
	struct mem_cgroup *under; /* if set, only regions with pages that are charged under it */
	bool spares_recent; /* leaves out what a client may have touched in the last second */
};

struct oa_plan_entry;

/* Regions in the order in which to move them. They are named, not held, and may die meanwhile. */
struct oa_plan {
	struct oa_plan_entry *entries;
	unsigned long count;
	unsigned long selected; /* with those that have nothing to move */
	unsigned long pages;
};

int oa_plan_make(struct oa_arena *arena, const struct oa_scope *scope, struct oa_plan *plan);
struct oa_region *oa_plan_region(struct oa_arena *arena, const struct oa_plan *plan,
				 unsigned long position);
void oa_plan_free(struct oa_plan *plan);

#endif

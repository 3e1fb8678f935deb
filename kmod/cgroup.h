/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_CGROUP_H
#define OBJARENA_CGROUP_H

#include "ledger.h"

#include <linux/memcontrol.h>

/* An arena's account with one memory cgroup. */
struct oa_cgroup {
	struct oa_arena *arena;
	struct mem_cgroup *memcg; /* NULL if the controller is off */
	unsigned long refs;
	u64 id;
	u16 slot; /* in the arena's table: a short name, for page records */
	struct oa_totals totals; /* of the regions made in it */
	unsigned long charged; /* resident pages, in use or warm; they count as a reference */
	unsigned long warm;
	atomic_long_t promised; /* admitted, and not yet charged */
	unsigned int reads; /* in progress, of pages that it pays for */
	struct rb_root warm_regions;
	struct list_head shrinker_link;
};

/* By how much, and at which limit, more pages would come too close to an OOM kill. */
struct oa_shortfall {
	unsigned long pages;
	/* An ancestor of the one asked about, or NULL for a host or user. */
	struct mem_cgroup *memcg;
	struct objarena_ioc_refusal refusal;
};

static inline struct oa_cgroup *oa_cgroup_get(struct oa_cgroup *cgroup)
{
	cgroup->refs++;
	return cgroup;
}

struct oa_cgroup *oa_cgroup_current(struct oa_arena *arena, struct oa_cgroup *likely);
void oa_cgroup_put(struct oa_cgroup *cgroup);
void oa_cgroup_charge(struct oa_cgroup *cgroup, long pages);

unsigned long oa_memory_limit(void);
bool oa_headroom(struct mem_cgroup *memcg, unsigned long pages, struct oa_shortfall *shortfall);
bool oa_cgroup_has_room(struct oa_cgroup *cgroup, unsigned long pages,
			struct oa_shortfall *shortfall);
void oa_blame_memory(struct mem_cgroup *memcg, unsigned long pages,
		     struct objarena_ioc_refusal *refusal);

int oa_cgroup_init(void);
void oa_cgroup_exit(void);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_WARM_H
#define OBJARENA_WARM_H

#include "base.h"

struct oa_cgroup;
struct oa_shortfall;

bool oa_warm_keep(struct oa_arena *arena, struct oa_region *region);
struct oa_region *oa_warm_find(struct oa_cgroup *cgroup, int zone, unsigned long pages);
void oa_warm_take(struct oa_arena *arena, struct oa_region *region);

unsigned long oa_warm_evict(struct oa_arena *arena, struct mem_cgroup *under, unsigned long pages);
long oa_warm_evict_everywhere(struct oa_arena *needy, const struct oa_shortfall *shortfall);
void oa_warm_fit(struct oa_arena *arena, unsigned long pages);
void oa_warm_expire(struct oa_arena *arena);
unsigned long oa_warm_shrink(struct oa_cgroup *cgroup, unsigned long pages);

#endif

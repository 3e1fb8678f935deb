/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_IDLE_H
#define OBJARENA_IDLE_H

#include "base.h"

#define OA_IDLE_BACKOFFS 5

enum oa_watch {
	OA_WATCH_ACTIVE, /* may be mapped, so a touch goes unseen */
	OA_WATCH_ARMED, /* unmapped, and not touched since */
	OA_WATCH_IDLE, /* armed for so long that it counts in the totals as idle */
};

/* Each list is in the order in which its regions fall due. */
struct oa_idle {
	struct delayed_work work;
	bool scheduled;
	struct list_head active[OA_IDLE_BACKOFFS];
	struct list_head armed;
};

void oa_idle_init(struct oa_idle *idle);
void oa_idle_schedule(struct oa_arena *arena);
void oa_idle_start(struct oa_arena *arena, struct oa_region *region);
void oa_idle_touch(struct oa_arena *arena, struct oa_region *region);
void oa_idle_stop(struct oa_region *region);
u64 oa_idle_ns(const struct oa_region *region, u64 now);

#endif

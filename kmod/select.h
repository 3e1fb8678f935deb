/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_SELECT_H
#define OBJARENA_SELECT_H

#include "base.h"

struct pid_namespace;

/* The uapi header says what each part means. All zero, it matches every region. */
struct oa_selector {
	bool leaked;
	bool pinned;
	bool by_idle;
	bool by_region;
	u64 idle_ns;
	u64 older_ns;
	u64 region;
	struct pid_namespace *pid_ns; /* a reference, if it selects by @pid */
	u32 pid;
	u32 line; /* if not 0, @site is the end of a file's name */
	char site[OBJARENA_FILE_SIZE];
};

/* How a region that is in transit is held. */
struct oa_transit {
	bool orphan; /* only one-time tickets hold it, or queues that no client has open */
	bool backlog; /* it is in a queue that has a reader */
	u64 unheld_ns; /* since a client held it, or a way to reach it last ended */
	u64 newest_message; /* its hold's id, or 0 if none is queued */
};

struct oa_transit oa_region_transit(struct oa_region *region, u64 now);

void oa_selector_set_site(struct oa_selector *selector, const char *text);
void oa_selector_set_pid(struct oa_selector *selector, u32 pid);
void oa_selector_free(struct oa_selector *selector);
bool oa_selector_is_empty(const struct oa_selector *selector);
bool oa_selects(struct oa_arena *arena, const struct oa_selector *selector,
		struct oa_region *region);

#endif

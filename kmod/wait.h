/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_WAIT_H
#define OBJARENA_WAIT_H

#include "base.h"

struct oa_place;

/* A caller that may wait in a line, which is a list ordered by the time at which each began to wait. */
struct oa_waiter {
	struct oa_arena *arena;
	struct objarena_ioc_wait *wait;
	struct oa_place *place; /* while it is in a line */
	u64 slept; /* nanoseconds, in this call */
	bool quiet; /* a long wait is nothing to report */
};

int oa_waiter_init(struct oa_waiter *waiter, struct oa_arena *arena,
		   struct objarena_ioc_wait *wait);
bool oa_waiter_is_next(const struct oa_waiter *waiter, const struct list_head *line);
void oa_waiter_join(struct oa_waiter *waiter, struct list_head *line);
void oa_waiter_leave(struct oa_waiter *waiter);
int oa_waiter_sleep(struct oa_waiter *waiter, u64 longest_ns);
u64 oa_line_sleep_ns(const struct list_head *line);

void oa_wake_first(struct list_head *line);
void oa_wake_all(struct list_head *line);

int oa_wait_for_pages(struct oa_arena *arena, long timeout);
int oa_wait_on(struct oa_arena *arena, struct wait_queue_entry *entry, wait_queue_head_t *queue,
	       long timeout);
int oa_wait_for_lock(struct oa_arena *arena, u64 deadline_ns);

#endif

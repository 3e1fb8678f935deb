/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_ERRAND_H
#define OBJARENA_ERRAND_H

#include "base.h"

#include <linux/llist.h>

struct oa_errand;

/* Runs under the arena's lock, which it may drop. It may free the errand. */
typedef void oa_errand_fn(struct oa_errand *errand);

typedef void oa_undo_fn(struct oa_arena *arena, void *object);

/* A part of whatever it is about, so that posting it needs no memory. */
struct oa_errand {
	struct llist_node link;
	oa_errand_fn *run;
};

struct oa_errands {
	struct llist_head posted;
	struct work_struct work;
};

void oa_errands_init(struct oa_errands *errands);
void oa_errands_wake(struct oa_arena *arena);
void oa_errand_post(struct oa_arena *arena, struct oa_errand *errand, oa_errand_fn *run);
void oa_errand_for_close(struct oa_arena *arena, struct oa_errand *errand, oa_errand_fn *run);
void oa_errand_undo(struct oa_arena *arena, oa_undo_fn *undo, void *object);

#endif

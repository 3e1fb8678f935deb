/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_RESTORE_H
#define OBJARENA_RESTORE_H

#include "base.h"

enum oa_restore_kind {
	OA_RESTORE_TOUCH, /* never refused: it overshoots the budget, and see read_touched() */
	OA_RESTORE_PIN, /* has others spilled, if the arena is set to */
	OA_RESTORE_JOB, /* takes only the room that there is */
};

/*
 * All of these drop the lock, and their caller has a use of the region. Errors: -ESTALE if the region
 * died, -ENOMEM, -EIO, and -EINTR if the caller was killed.
 */
int oa_restore_range(struct oa_arena *arena, struct oa_region *region, pgoff_t start, pgoff_t end,
		     enum oa_restore_kind kind, struct objarena_ioc_refusal *refusal);
int oa_restore_touched(struct oa_arena *arena, struct oa_region *region, pgoff_t index,
		       bool sequential);

/* These only start reads, for as long as there is room. Their only error is -EINTR. */
int oa_restore_ahead(struct oa_arena *arena, struct oa_region *region, pgoff_t start, pgoff_t end);
int oa_restore_beyond(struct oa_arena *arena, struct oa_region *region, pgoff_t index);

#endif

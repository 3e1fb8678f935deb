/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Taking empty slabs from other threads' heaps, and giving them back to the arena. */
#ifndef OA_RECLAIM_H
#define OA_RECLAIM_H

#include "arena.h"

/*
 * Stops every thread's work on the arena's slabs, gives back the empty ones, and returns their
 * bytes. Under the lock, which stays held until oa_reclaim_resume().
 */
size_t oa_reclaim_pause(struct objarena *arena);
void oa_reclaim_resume(struct objarena *arena);

/* Asks busy heaps to tidy themselves, and tidies those that went quiet. Under the lock. */
void oa_reclaim_routinely(struct objarena *arena);

/* Whether oa_reclaim_routinely() may yet find something, though no thread does anything more. */
bool oa_reclaim_is_pending(struct objarena *arena);

/* Sees that slots passed to oa_bin_return() are not forgotten. Outside the lock and sections. */
void oa_reclaim_returns(struct objarena *arena);

void oa_reclaim_at_thread_exit(void);

#endif

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Slabs that two processes hold because of a fork.
 *
 * Each side knows only of its own releases, so neither may reuse a slot: the slab is frozen, which
 * takes it out of its heap. Each side lets go of it when it has released its last block there. In
 * the parent it thaws once no child holds it; in the child it is "inherited", and never does.
 *
 * All of this is under the lock.
 */
#ifndef OA_FROZEN_H
#define OA_FROZEN_H

#include "arena.h"

/* Freezes every slab. With the arena paused. */
void oa_frozen_freeze(struct objarena *arena);

/* Makes every frozen slab inherited. In the child, with the arena paused. */
void oa_frozen_inherit(struct objarena *arena);

/* Retires the frozen and inherited slabs whose last block was released. */
void oa_frozen_tidy(struct objarena *arena, struct cds_list_head *retired);

/* Moves some frozen slabs that no other client holds to @thawing. */
void oa_frozen_find_sole(struct objarena *arena, struct cds_list_head *thawing);

/* Puts those back in their heaps. With the arena paused since that, and tidied. */
void oa_frozen_thaw(struct cds_list_head *thawing);

#endif

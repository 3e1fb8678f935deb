/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Private views of blocks. */
#ifndef OA_VIEW_H
#define OA_VIEW_H

#include "arena.h"

/* Ends every private view. Under the lock. */
void oa_views_free(struct objarena *arena);

/* Calls @act for each mapping that the views use. Under the lock. */
void oa_views_for_each_mapping(struct objarena *arena, void (*act)(char *start, size_t length));

#endif

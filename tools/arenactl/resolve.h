/* SPDX-License-Identifier: GPL-2.0 */
/* From the operand ARENA to the arena. */
#ifndef ARENACTL_RESOLVE_H
#define ARENACTL_RESOLVE_H

#include "base/status.h"
#include "model/address.h"

enum status parse_arena_operand(const char *text, struct address *address);
enum status resolve_arena(struct pool *pool, const char *text, const struct arena **arena);

/* The one that @text names or, if that is NULL, all that the caller may read. */
enum status resolve_arenas(struct pool *pool, const char *text, struct list *arenas);

/* Lists the regions of the arena that @text names. One that is asked for by id must exist. */
struct selector;
enum status resolve_regions(struct pool *pool, const char *text, const struct selector *selector,
			    bool with_pages, const struct arena **arena, struct list *regions);

#endif

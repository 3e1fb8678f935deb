/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_QUARANTINE_H
#define OBJARENA_QUARANTINE_H

#include "base.h"

struct oa_quarantine {
	struct list_head regions;
	struct delayed_work work;
};

struct folio *oa_quarantine_find(struct address_space *mapping, pgoff_t start, pgoff_t end);
bool oa_quarantine_add(struct oa_arena *arena, struct oa_region *region);
bool oa_quarantine_review(struct oa_arena *arena);
void oa_quarantine_init(struct oa_quarantine *quarantine);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_EXTENT_H
#define OBJARENA_EXTENT_H

#include "base.h"

/*
 * A zone hands out runs of addresses, lowest first. Its tree is intrusive, unlike a maple tree, so
 * that giving a run back needs no memory and cannot fail.
 */
struct oa_zone {
	struct rb_root extents;
	pgoff_t start;
	pgoff_t end;
};

struct oa_extent {
	struct rb_node node;
	pgoff_t start;
	unsigned long pages;
	unsigned long gap; /* free pages just below this extent */
	unsigned long widest_gap; /* in this subtree */
};

void oa_zone_init(struct oa_zone *zone, pgoff_t start, pgoff_t end);
int oa_extent_insert(struct oa_zone *zone, struct oa_extent *extent, unsigned long pages);
void oa_extent_remove(struct oa_zone *zone, struct oa_extent *extent);
struct oa_extent *oa_extent_from(const struct oa_zone *zone, pgoff_t index);

#endif

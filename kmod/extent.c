// SPDX-License-Identifier: GPL-2.0
/* The extent tree: from a page to its region, and from a size to the lowest gap that fits. */

#include "extent.h"

#include <linux/rbtree_augmented.h>

static unsigned long extent_gap(const struct oa_extent *extent)
{
	return extent->gap;
}

RB_DECLARE_CALLBACKS_MAX(static, gap_callbacks, struct oa_extent, node, unsigned long, widest_gap,
			 extent_gap)

static struct oa_extent *to_extent(struct rb_node *node)
{
	return rb_entry_safe(node, struct oa_extent, node);
}

static bool has_gap(struct rb_node *node, unsigned long pages)
{
	return node && to_extent(node)->widest_gap >= pages;
}

static struct oa_extent *above_lowest_gap(const struct oa_zone *zone, unsigned long pages)
{
	struct rb_node *node = zone->extents.rb_node;

	if (!has_gap(node, pages))
		return NULL;
	for (;;) {
		while (has_gap(node->rb_left, pages))
			node = node->rb_left;
		if (to_extent(node)->gap >= pages)
			return to_extent(node);
		node = node->rb_right;
	}
}

static void set_gap(struct oa_extent *extent, unsigned long gap)
{
	extent->gap = gap;
	gap_callbacks.propagate(&extent->node, NULL);
}

void oa_zone_init(struct oa_zone *zone, pgoff_t start, pgoff_t end)
{
	*zone = (struct oa_zone){ .extents = RB_ROOT, .start = start, .end = end };
}

int oa_extent_insert(struct oa_zone *zone, struct oa_extent *extent, unsigned long pages)
{
	struct oa_extent *above = above_lowest_gap(zone, pages);
	struct rb_node **link = &zone->extents.rb_node, *parent = NULL;

	if (above) {
		extent->start = above->start - above->gap;
		set_gap(above, above->gap - pages);
	} else {
		struct oa_extent *last = to_extent(rb_last(&zone->extents));

		extent->start = last ? last->start + last->pages : zone->start;
		if (pages > zone->end - extent->start)
			return -ENOSPC;
	}
	extent->pages = pages;
	extent->gap = 0;
	extent->widest_gap = 0;

	while (*link) {
		parent = *link;
		if (extent->start < to_extent(parent)->start)
			link = &parent->rb_left;
		else
			link = &parent->rb_right;
	}
	rb_link_node(&extent->node, parent, link);
	rb_insert_augmented(&extent->node, &zone->extents, &gap_callbacks);
	return 0;
}

void oa_extent_remove(struct oa_zone *zone, struct oa_extent *extent)
{
	struct oa_extent *above = to_extent(rb_next(&extent->node));

	rb_erase_augmented(&extent->node, &zone->extents, &gap_callbacks);
	if (above)
		set_gap(above, above->gap + extent->pages + extent->gap);
}

/* The extent that contains @index, or else the next one. */
struct oa_extent *oa_extent_from(const struct oa_zone *zone, pgoff_t index)
{
	struct rb_node *node = zone->extents.rb_node;
	struct oa_extent *next = NULL;

	while (node) {
		struct oa_extent *extent = to_extent(node);

		if (index < extent->start) {
			next = extent;
			node = node->rb_left;
		} else if (index - extent->start >= extent->pages) {
			node = node->rb_right;
		} else {
			return extent;
		}
	}
	return next;
}

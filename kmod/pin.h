/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_PIN_H
#define OBJARENA_PIN_H

#include "block.h"
#include "holding.h"

/* One count on each page of a range. Pins may overlap. */
struct oa_pin {
	struct oa_stake stake;
	struct oa_block *block;
	struct rb_node node;
	pgoff_t start;
	pgoff_t last;
	pgoff_t subtree_last;
};

/* In the order of their starts. */
struct oa_pin *oa_pin_first(struct oa_region *region, pgoff_t start, pgoff_t end);
struct oa_pin *oa_pin_next(struct oa_pin *pin, pgoff_t start, pgoff_t end);

#define oa_for_each_pin(region, pin, start, end) \
	for (pin = oa_pin_first(region, start, end); pin; pin = oa_pin_next(pin, start, end))

unsigned long oa_pins_count(struct oa_region *region, pgoff_t start, pgoff_t end);
int oa_pin_add(struct oa_block *block, struct oa_holder *holder, struct oa_site *site,
	       pgoff_t start, pgoff_t end);
int oa_pin_remove(struct oa_block *block, struct oa_holder *holder, pgoff_t start, pgoff_t end);
void oa_pins_drop(struct oa_block *block, struct oa_holder *holder);

#endif

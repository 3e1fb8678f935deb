/* SPDX-License-Identifier: GPL-2.0 */
/* One arena's part of `stat`. Each piece can tell its height, so that stat.c can fit the screen. */
#ifndef ARENACTL_PRINT_SECTION_H
#define ARENACTL_PRINT_SECTION_H

#include "model/group.h"
#include "print/screen.h"

/* The most that is shown of each. Without rows, a section is only the line of its totals. */
struct detail {
	size_t rows;
	size_t notes; /* under each row */
	size_t queues;
};

struct section {
	struct pool *pool;
	const struct summary *summary;
	enum grouping by;
	struct list groups;
	struct list notes; /* a list for each of the first groups, made when first needed */
	struct list queues; /* of struct holder, the deepest first */
	struct detail detail;
};

size_t heading_height(const struct section *section);
void print_heading(const struct screen *screen, const struct section *section);

size_t groups_height(struct section *section);
bool groups_are_cut(struct section *section);
void print_groups(const struct screen *screen, struct section *section);

struct list queues_by_depth(struct pool *pool, const struct summary *summary);
size_t queues_height(const struct section *section);
void print_queues(const struct screen *screen, const struct section *section);

#endif

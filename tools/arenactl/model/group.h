/* SPDX-License-Identifier: GPL-2.0 */
/* A summary's lines and holdings, added up in each of the ways that `stat --by` offers. */
#ifndef ARENACTL_MODEL_GROUP_H
#define ARENACTL_MODEL_GROUP_H

#include "model/ledger.h"

enum grouping {
	BY_SITE,
	BY_OWNER,
	BY_HOLDER,
	BY_CGROUP,
	BY_STATE
};

/* Every page of an arena is in exactly one. */
enum page_state {
	STATE_UNPINNED,
	STATE_PINNED,
	STATE_SPILLED,
	STATE_WARM,
	STATE_COUNT
};

struct group {
	union {
		const struct site *site;
		const struct holder *holder; /* or owner */
		const struct cgroup *cgroup;
		enum page_state state;
	};
	struct totals totals; /* without warm pages, but for STATE_WARM */
	struct list lines;
	struct list holdings; /* the largest first; by site and by holder only */
	uint64_t holds, held, oldest_ns; /* by holder only, where pins go to totals.pinned */
};

/* Orders by file, line, function and tag: sites that differ only in their stacks are one. */
int compare_sites(const struct site *a, const struct site *b);

void add_totals(struct totals *sum, const struct totals *part);

/* Each returns a list of struct group, the largest first; states come in their own order. */
struct list group_summary(struct pool *pool, const struct summary *summary, enum grouping by);
struct list group_lines(struct pool *pool, const struct list *lines, enum grouping by);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_LEDGER_H
#define OBJARENA_LEDGER_H

#include "base.h"

struct oa_cgroup;
struct oa_site;

/* Running totals of live regions, or a change to them. */
struct oa_totals {
	long regions;
	s64 bytes;
	long resident;
	long spilled;
	long pinned;
	long pinned_spilled;
	long idle;
};

/* The regions of one site, owner and cgroup. An unused line is kept while its owner has the site. */
struct oa_line {
	struct rb_node node; /* in the owner's lines */
	unsigned long users;
	struct oa_site *site;
	struct oa_client *owner;
	struct oa_cgroup *cgroup;
	struct oa_totals totals;
};

struct oa_line *oa_line_get(struct oa_client *owner, struct oa_site *site,
			    struct oa_cgroup *cgroup);
void oa_line_put(struct oa_line *line);
void oa_lines_prune(struct oa_client *owner);
void oa_lines_prune_site(struct oa_client *owner, const struct oa_site *site);

void oa_ledger_add(struct oa_line *line, const struct oa_totals *change);
void oa_quota_add(struct oa_line *line, long pages);
bool oa_quota_fits(const struct oa_line *line, unsigned long pages,
		   struct objarena_ioc_refusal *refusal);

#endif

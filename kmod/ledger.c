// SPDX-License-Identifier: GPL-2.0
/* The books: totals for each line, site, cgroup and arena, so that a summary costs no walk. */

#include "arena.h"
#include "cgroup.h"
#include "client.h"
#include "site.h"

#define to_line(rb) rb_entry(rb, struct oa_line, node)

static int compare_line(const void *key, const struct rb_node *node)
{
	const struct oa_line *a = key, *b = to_line(node);

	return oa_compare(a->site->id, b->site->id) ?: oa_compare(a->cgroup->id, b->cgroup->id);
}

static bool line_less(struct rb_node *a, const struct rb_node *b)
{
	return compare_line(to_line(a), b) < 0;
}

struct oa_line *oa_line_get(struct oa_client *owner, struct oa_site *site, struct oa_cgroup *cgroup)
{
	struct oa_line *line, key;
	struct rb_node *node;

	key.site = site;
	key.cgroup = cgroup;
	node = rb_find(&key, &owner->lines, compare_line);
	if (node) {
		to_line(node)->users++;
		return to_line(node);
	}

	line = kzalloc(sizeof(*line), OA_GFP);
	if (!line)
		return NULL;
	oa_account_add(&cgroup->arena->account, OA_RECORD_BYTES, sizeof(*line));
	line->users = 1;
	line->site = oa_site_get(site);
	line->cgroup = oa_cgroup_get(cgroup);
	line->owner = owner;
	oa_holder_get(&owner->holder);
	rb_add(&line->node, &owner->lines, line_less);
	return line;
}

static void free_line(struct oa_line *line)
{
	struct oa_client *owner = line->owner;

	oa_account_give(&owner->holder.arena->account, OA_RECORD_BYTES, sizeof(*line));
	rb_erase(&line->node, &owner->lines);
	oa_site_put(owner->holder.arena, line->site);
	oa_cgroup_put(line->cgroup);
	oa_holder_put(&owner->holder);
	kfree(line);
}

void oa_line_put(struct oa_line *line)
{
	struct oa_client *owner = line->owner;

	if (!--line->users && (owner->holder.gone || !oa_client_site(owner, line->site->id)))
		free_line(line);
}

void oa_lines_prune(struct oa_client *owner)
{
	struct rb_node *node, *next;

	for (node = rb_first(&owner->lines); node; node = next) {
		next = rb_next(node);
		if (!to_line(node)->users)
			free_line(to_line(node));
	}
}

static int compare_site(const void *site, const struct rb_node *node)
{
	return oa_compare(((const struct oa_site *)site)->id, to_line(node)->site->id);
}

/* The caller has a reference to @site. */
void oa_lines_prune_site(struct oa_client *owner, const struct oa_site *site)
{
	struct rb_node *node, *next;

	for (node = rb_find_first(site, &owner->lines, compare_site); node; node = next) {
		next = rb_next_match(site, node, compare_site);
		if (!to_line(node)->users)
			free_line(to_line(node));
	}
}

static void add_totals(struct oa_totals *totals, const struct oa_totals *change)
{
	totals->regions += change->regions;
	totals->bytes += change->bytes;
	totals->resident += change->resident;
	totals->spilled += change->spilled;
	totals->pinned += change->pinned;
	totals->pinned_spilled += change->pinned_spilled;
	totals->idle += change->idle;
}

void oa_ledger_add(struct oa_line *line, const struct oa_totals *change)
{
	struct oa_arena *arena = line->owner->holder.arena;

	lockdep_assert_held(&arena->lock);
	add_totals(&line->totals, change);
	add_totals(&line->site->totals, change);
	add_totals(&line->cgroup->totals, change);
	add_totals(&arena->totals, change);
	arena->peak = max(arena->peak, oa_arena_resident(arena));
}

/* Quotas count a region from its admission, and whether it is resident or not. */
void oa_quota_add(struct oa_line *line, long pages)
{
	line->owner->owned += pages;
	if (line->site->tag)
		line->site->tag->owned += pages;
}

bool oa_quota_fits(const struct oa_line *line, unsigned long pages,
		   struct objarena_ioc_refusal *refusal)
{
	const struct oa_client *owner = line->owner;
	const struct oa_tag *tag = line->site->tag;
	unsigned long client_quota = owner->holder.arena->client_quota;

	if (client_quota && owner->owned + pages > client_quota)
		oa_refuse(refusal, OBJARENA_LIMIT_CLIENT_QUOTA, client_quota, owner->owned);
	else if (tag && tag->quota && tag->owned + pages > tag->quota)
		oa_refuse(refusal, OBJARENA_LIMIT_TAG_QUOTA, tag->quota, tag->owned);
	else
		return true;
	return false;
}

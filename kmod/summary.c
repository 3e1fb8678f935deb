// SPDX-License-Identifier: GPL-2.0
/* The reports that come from running totals and walk no region: the summary, and events. */

#include "summary.h"
#include "arena.h"
#include "cgroup.h"
#include "client.h"
#include "describe.h"
#include "queue.h"
#include "site.h"

static void begin_holding(struct oa_report *report, const struct oa_site *origin,
			  const struct oa_culprit_holding *holding)
{
	oa_record_begin(report, OBJARENA_RECORD_HOLDING);
	oa_put_u32(report, OBJARENA_A_KIND, holding->kind);
	oa_put_u64(report, OBJARENA_A_HOLDER_ID, holding->holder->id);
	oa_put_u32(report, OBJARENA_A_HOLD_SITE_ID, holding->site->id);
	oa_put_u32(report, OBJARENA_A_SITE_ID, origin->id);
	oa_put_u64(report, OBJARENA_A_COUNT, holding->count);
	oa_put_u64(report, OBJARENA_A_BYTES, holding->bytes);
}

static void report_holdings(struct oa_report *report, struct oa_holder *holder)
{
	struct oa_holding *holding;

	oa_for_each_holding(holder, holding) {
		if (!holding->count)
			continue;
		oa_describe_holder(report, holder);
		oa_describe_site(report, holding->origin);
		oa_describe_site(report, holding->site);
		begin_holding(report, holding->origin,
			      &(struct oa_culprit_holding){ holder, holding->site, holding->kind,
							    holding->count, holding->bytes });
		oa_put_age(report, oa_holding_oldest(holding)->since);
	}
}

static void report_lines(struct oa_report *report, struct oa_client *owner)
{
	struct rb_node *node;

	for (node = rb_first(&owner->lines); node; node = rb_next(node)) {
		struct oa_line *line = rb_entry(node, struct oa_line, node);

		if (!line->totals.regions)
			continue;
		oa_describe_holder(report, &owner->holder);
		oa_describe_site(report, line->site);
		oa_describe_cgroup(report, line->cgroup);
		oa_record_begin(report, OBJARENA_RECORD_LINE);
		oa_put_u32(report, OBJARENA_A_SITE_ID, line->site->id);
		oa_put_u64(report, OBJARENA_A_OWNER_ID, owner->holder.id);
		oa_put_u64(report, OBJARENA_A_CGROUP_ID, line->cgroup->id);
		oa_put_totals(report, &line->totals, 0);
	}
}

static void report_members(struct oa_report *report, struct oa_queue *queue)
{
	struct oa_member *member;

	list_for_each_entry(member, &queue->members, queue_link) {
		oa_describe_holder(report, &member->client->holder);
		oa_record_begin(report, OBJARENA_RECORD_MEMBER);
		oa_put_u64(report, OBJARENA_A_QUEUE_ID, queue->holder.id);
		oa_put_u64(report, OBJARENA_A_HOLDER_ID, member->client->holder.id);
		oa_put_flag(report, OBJARENA_A_PRODUCER, member->has_role[OA_PRODUCER]);
		oa_put_flag(report, OBJARENA_A_CONSUMER, member->has_role[OA_CONSUMER]);
		oa_put_u64(report, OBJARENA_A_SENT, member->messages[OA_PRODUCER]);
		oa_put_u64(report, OBJARENA_A_RECEIVED, member->messages[OA_CONSUMER]);
	}
}

static void report_quotas(struct oa_report *report, struct oa_arena *arena)
{
	struct rb_node *node;

	for (node = rb_first(&arena->tags); node; node = rb_next(node)) {
		struct oa_tag *tag = rb_entry(node, struct oa_tag, node);

		if (!tag->quota)
			continue;
		oa_record_begin(report, OBJARENA_RECORD_QUOTA);
		oa_put_text(report, OBJARENA_A_TAG, tag->name);
		oa_put_pages(report, OBJARENA_A_MAX_BYTES, tag->quota);
		oa_put_pages(report, OBJARENA_A_BYTES, tag->owned);
	}
}

void oa_report_summary(struct oa_report *report, struct oa_arena *arena)
{
	struct oa_holder *holder;
	struct oa_cgroup *cgroup;
	unsigned long slot;

	oa_describe_arena(report, arena);
	xa_for_each(&arena->cgroups, slot, cgroup)
		if (cgroup->charged)
			oa_describe_cgroup(report, cgroup);
	report_quotas(report, arena);
	list_for_each_entry(holder, &arena->holders, link) {
		if (!holder->gone)
			oa_describe_holder(report, holder);
		if (holder->is_queue)
			report_members(report, oa_to_queue(holder));
		else
			report_lines(report, oa_to_client(holder));
		report_holdings(report, holder);
	}
}

static void describe_culprit(struct oa_report *report, const struct oa_culprit *culprit)
{
	unsigned int i;

	oa_describe_site(report, culprit->site);
	for (i = 0; i < culprit->nr_holdings; i++) {
		oa_describe_holder(report, culprit->holdings[i].holder);
		oa_describe_site(report, culprit->holdings[i].site);
	}
}

static void report_culprit(struct oa_report *report, const struct oa_culprit *culprit)
{
	unsigned int i;

	oa_record_begin(report, OBJARENA_RECORD_CULPRIT);
	oa_put_u32(report, OBJARENA_A_SITE_ID, culprit->site->id);
	oa_put_u64(report, OBJARENA_A_REGIONS, culprit->regions);
	oa_put_pages(report, OBJARENA_A_RESIDENT, culprit->resident);
	oa_put_pages(report, OBJARENA_A_SPILLED, culprit->spilled);
	for (i = 0; i < culprit->nr_holdings; i++)
		begin_holding(report, culprit->site, &culprit->holdings[i]);
}

static void report_event(struct oa_report *report, const struct oa_event *event, u64 until)
{
	const struct oa_event_facts *facts = &event->facts;
	unsigned int i;

	oa_describe_holder(report, facts->holder);
	oa_describe_holder(report, facts->queue);
	oa_describe_site(report, facts->site);
	for (i = 0; i < event->culprits.count; i++)
		describe_culprit(report, &event->culprits.sites[i]);

	oa_record_begin(report, OBJARENA_RECORD_EVENT);
	oa_put_u32(report, OBJARENA_A_EVENT_KIND, facts->kind);
	oa_put_u64(report, OBJARENA_A_SERIAL, event->serial);
	oa_put_u64(report, OBJARENA_A_AGE_NS, until - event->time);
	oa_put_u64(report, OBJARENA_A_BYTES, facts->bytes);
	oa_put_u64(report, OBJARENA_A_COUNT, facts->count);
	if (facts->holder)
		oa_put_u64(report, OBJARENA_A_HOLDER_ID, facts->holder->id);
	if (facts->queue)
		oa_put_u64(report, OBJARENA_A_QUEUE_ID, facts->queue->id);
	if (facts->site)
		oa_put_u32(report, OBJARENA_A_SITE_ID, facts->site->id);
	if (facts->region)
		oa_put_u64(report, OBJARENA_A_REGION_ID, facts->region);
	oa_put_trouble(report, facts->error, &facts->refusal);
	for (i = 0; i < event->culprits.count; i++)
		report_culprit(report, &event->culprits.sites[i]);
}

void oa_report_events(struct oa_report *report, struct oa_arena *arena, u64 after, u64 until)
{
	bool described = false;
	struct oa_event *event;

	arena->events.read_until = max(arena->events.read_until, until);
	list_for_each_entry(event, &arena->events.list, link) {
		if (event->time <= after || event->time > until)
			continue;
		if (!described)
			oa_describe_arena(report, arena);
		described = true;
		report_event(report, event, until);
	}
}

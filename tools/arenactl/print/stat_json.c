// SPDX-License-Identifier: GPL-2.0
#include "print/fields.h"
#include "print/names.h"
#include "print/reports.h"

static void page_fields(json *object, const struct totals *totals)
{
	put_number(object, "resident_bytes", totals->resident);
	put_number(object, "spilled_bytes", totals->spilled);
	put_number(object, "pinned_bytes", totals->pinned);
}

static void total_fields(json *object, const struct totals *totals)
{
	put_number(object, "regions", totals->regions);
	put_number(object, "requested_bytes", totals->bytes);
	page_fields(object, totals);
	put_number(object, "idle_bytes", totals->idle);
}

static void setting_fields(json *object, const struct arena *arena)
{
	char mode[16];

	snprintf(mode, sizeof(mode), "%04o", arena->mode);
	put_number(object, "gid", arena->gid);
	put_text(object, "mode", mode);
	put_bool(object, "persistent", arena->persistent);
	put_bool(object, "destroyed", arena->unnamed);
	put_bool(object, "other_namespace", arena->foreign);
	put_seconds(object, "age_seconds", arena->age_ns);
	put_number(object, "page_bytes", arena->page_size);
	put_number(object, "budget_bytes", arena->budget);
	put_nonzero(object, "client_quota_bytes", arena->client_quota);
	put_text(object, "when_full", name_of(&when_full_names, arena->when_full));
	if (arena->wait_timeout_ms < 0)
		put(object, "wait_timeout_seconds", NULL);
	else
		put_thousandths(object, "wait_timeout_seconds", arena->wait_timeout_ms);
	put_text(object, "spill_dir", arena->spill_dir);
	if (arena->spill_quota == OBJARENA_IOC_QUOTA_AUTO)
		put(object, "spill_quota_bytes", NULL);
	else
		put_number(object, "spill_quota_bytes", arena->spill_quota);
}

static void counter_fields(json *object, const struct arena *arena)
{
	total_fields(object, &arena->totals);
	put_number(object, "in_use_bytes", arena->totals.resident - arena->warm);
	put_number(object, "warm_bytes", arena->warm);
	put_number(object, "peak_bytes", arena->peak);
	put_number(object, "stored_bytes", arena->stored);
	put_number(object, "written_bytes", arena->written);
	put_number(object, "restored_bytes", arena->restored);
	put_number(object, "spill_errors", arena->spill_errors);
	put_number(object, "overshoots", arena->overshoots);
	put_number(object, "peak_overshoot_bytes", arena->peak_overshoot);
	put_number(object, "refusals", arena->refusals);
	put_number(object, "waiters", arena->waiters);
	put_seconds(object, "wait_seconds", arena->wait_ns);
}

static void holdings_field(json *object, const struct group *group, enum grouping by)
{
	json *holds = put_array(object, "holds");
	const struct holding *holding;

	list_for_each(holding, &group->holdings) {
		json *item = append_object(holds);

		holding_fields(item, holding);
		put_seconds(item, "oldest_seconds", holding->oldest_ns);
		if (by == BY_HOLDER)
			site_fields(put_object(item, "made_at"), holding->made_at);
	}
}

static void owners_field(struct pool *pool, json *object, const struct list *lines)
{
	struct list owners = group_lines(pool, lines, BY_OWNER);
	json *array = put_array(object, "owners");
	const struct group *owner;

	list_for_each(owner, &owners) {
		json *item = append_object(array);

		client_fields(item, owner->holder);
		total_fields(item, &owner->totals);
	}
}

static void group_fields(struct pool *pool, json *object, const struct group *group,
			 enum grouping by)
{
	struct totals charged = group->totals;

	switch (by) {
	case BY_SITE:
		site_fields(object, group->site);
		total_fields(object, &group->totals);
		owners_field(pool, object, &group->lines);
		holdings_field(object, group, by);
		break;
	case BY_OWNER:
		client_fields(object, group->holder);
		total_fields(object, &group->totals);
		break;
	case BY_HOLDER:
		holder_fields(object, group->holder);
		put_number(object, "held_bytes", group->held);
		put_number(object, "pinned_bytes", group->totals.pinned);
		holdings_field(object, group, by);
		break;
	case BY_CGROUP:
		charged.resident += group->cgroup->warm;
		put_number(object, "id", group->cgroup->id);
		put_text(object, "path", group->cgroup->path);
		total_fields(object, &charged);
		put_number(object, "warm_bytes", group->cgroup->warm);
		break;
	case BY_STATE:
		put_text(object, "state", name_of(&state_names, group->state));
		page_fields(object, &group->totals);
		break;
	}
}

static void grouping_fields(json *object, const struct summary *summary)
{
	static const char *const keys[] = {
		[BY_SITE] = "sites",	 [BY_OWNER] = "owners", [BY_HOLDER] = "holders",
		[BY_CGROUP] = "cgroups", [BY_STATE] = "states",
	};
	struct pool pool = { 0 };

	for (enum grouping by = 0; by < ARRAY_SIZE(keys); by++) {
		struct list groups = group_summary(&pool, summary, by);
		json *array = put_array(object, keys[by]);
		const struct group *group;

		list_for_each(group, &groups)
			group_fields(&pool, append_object(array), group, by);
	}
	pool_free(&pool);
}

static void member_fields(json *object, const struct queue *queue)
{
	json *producers = put_array(object, "producers");
	json *consumers = put_array(object, "consumers");
	const struct member *member;

	list_for_each(member, &queue->members) {
		if (member->producer) {
			json *item = append_object(producers);

			client_fields(item, member->client);
			put_number(item, "sent", member->sent);
		}
		if (member->consumer) {
			json *item = append_object(consumers);

			client_fields(item, member->client);
			put_number(item, "received", member->received);
		}
	}
}

static void queue_fields(json *object, const struct holder *holder)
{
	const struct queue *queue = holder->queue;

	put_number(object, "id", holder->id);
	put_text(object, "name", queue->name);
	put_seconds(object, "age_seconds", holder->age_ns);
	put_number(object, "items", queue->items);
	put_number(object, "bytes", queue->bytes);
	put_nonzero(object, "max_items", queue->max_items);
	put_number(object, "max_bytes", queue->max_bytes);
	put_bool(object, "drop_oldest", queue->drop_oldest);
	put_bool(object, "ended", queue->ended);
	put_number(object, "sent", queue->sent);
	put_number(object, "sent_bytes", queue->sent_bytes);
	put_number(object, "received", queue->received);
	put_number(object, "received_bytes", queue->received_bytes);
	put_number(object, "dropped", queue->dropped);
	put_thousandths(object, "sent_per_second", queue->send_rate);
	put_thousandths(object, "received_per_second", queue->receive_rate);
	put_seconds(object, "send_wait_seconds", queue->send_wait_ns);
	put_seconds(object, "receive_wait_seconds", queue->receive_wait_ns);
	member_fields(object, queue);
}

static void roster_fields(json *object, const struct summary *summary)
{
	json *clients = put_array(object, "clients");
	json *queues = put_array(object, "queues");
	json *quotas = put_array(object, "tag_quotas");
	const struct holder *holder;
	const struct quota *quota;

	list_for_each(holder, &summary->clients) {
		json *item = append_object(clients);

		client_fields(item, holder);
		put_seconds(item, "age_seconds", holder->age_ns);
	}
	list_for_each(holder, &summary->queues)
		if (!holder->gone)
			queue_fields(append_object(queues), holder);
	list_for_each(quota, &summary->quotas) {
		json *item = append_object(quotas);

		put_text(item, "tag", quota->tag);
		put_number(item, "max_bytes", quota->max_bytes);
		put_number(item, "used_bytes", quota->bytes);
	}
}

void stat_fields(json *report, const struct list *summaries, const struct list *runs)
{
	json *arenas = put_array(report, "arenas");
	const struct summary *summary;

	list_for_each(summary, summaries) {
		json *object = append_object(arenas);

		arena_name_fields(object, &summary->arena);
		setting_fields(object, &summary->arena);
		counter_fields(object, &summary->arena);
		grouping_fields(object, summary);
		roster_fields(object, summary);
	}
	runs_fields(report, runs);
}

void print_stat_json(FILE *stream, const struct list *summaries, const struct list *runs)
{
	json *report = new_report();

	stat_fields(report, summaries, runs);
	print_json(stream, report);
}

// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "print/fields.h"
#include "print/verdicts.h"

static void put_parties(json *object, const char *key, const struct list *parties)
{
	json *array = put_array(object, key);
	const struct party *party;

	list_for_each(party, parties) {
		json *item = append_object(array);

		put_number(item, "pid", party->pid);
		put_text(item, "name", party->name);
		put_text(item, "cgroup", party->cgroup);
		put_bool(item, "alive", !party->gone);
		put_number(item, "count", party->count);
		put_number(item, "bytes", party->bytes);
	}
}

static void keeper_fields(json *object, const struct keeper *keeper)
{
	put_text(object, "kind", name_of(&keeper_names, keeper->kind));
	put_text(object, "name", keeper->name);
	put_nonempty(object, "type", keeper->type);
	put_nonempty(object, "consumer", keeper->consumer);
	put_nonzero(object, "pid", keeper->pid);
	put_number(object, "processes", keeper->processes);
	if (*keeper->site.file)
		site_fields(put_object(object, "site"), &keeper->site);
	else
		put(object, "site", NULL);
	put_number(object, "count", keeper->count);
	put_nonzero(object, "max_items", keeper->bound);
	put_number(object, "bytes", keeper->bytes);
}

static void queue_fields(json *object, const struct queue_state *queue)
{
	put_text(object, "name", queue->name);
	put_number(object, "items", queue->items);
	put_number(object, "bytes", queue->bytes);
	put_nonzero(object, "max_items", queue->max_items);
	put_nonzero(object, "max_bytes", queue->max_bytes);
	put_thousandths(object, "sent_per_second", queue->send_rate);
	put_thousandths(object, "received_per_second", queue->receive_rate);
	put_seconds(object, "send_wait_seconds", queue->send_wait_ns);
	put_parties(object, "producers", &queue->producers);
	put_parties(object, "consumers", &queue->consumers);
}

static void store_fields(json *object, const struct store *store)
{
	json *limit = store->limit.kind ? new_object() : NULL;

	put_text(object, "kind", name_of(&store_names, store->kind));
	put_number(object, "id", store->id);
	put_text(object, "name", store->name);
	put(object, "limit", limit);
	if (limit) {
		put_text(limit, "name", name_of(&limit_kind_names, store->limit.kind));
		put_number(limit, "max_bytes", store->limit.allowed);
		put_number(limit, "used_bytes", store->limit.used);
	}
}

static void evidence_fields(json *object, const struct verdict *verdict)
{
	json *array = put_array(object, "grounds");
	const struct keeper *keeper;

	for (enum ground ground = 0; ground < GROUND_COUNT; ground++) {
		const char *name = name_of(&ground_names, ground);

		if (verdict->grounds >> ground & 1)
			append_text(array, name, strlen(name));
	}
	put_text(object, "why", describe_grounds(verdict));
	put_nonempty(object, "advice", describe_advice(verdict));
	put_nonempty(object, "command", describe_remedy(verdict));
	put_parties(object, "owners", &verdict->tally->owners);
	if (verdict->keeper)
		keeper_fields(put_object(object, "holder"), verdict->keeper);
	else
		put(object, "holder", NULL);
	array = put_array(object, "holders");
	list_for_each(keeper, &verdict->tally->keepers)
		keeper_fields(append_object(array), keeper);
	if (verdict->queue)
		queue_fields(put_object(object, "queue"), verdict->queue);
	else
		put(object, "queue", NULL);
}

static void verdict_fields(json *object, const struct verdict *verdict)
{
	const struct tally *tally = verdict->tally;

	put_text(object, "verdict", name_of(&verdict_names, verdict->kind));
	site_fields(put_object(object, "site"), &tally->site);
	stack_field(object, &tally->site);
	store_fields(put_object(object, "store"), tally->store);
	put_nonempty(object, "made_by", tally->made_by);
	put_bool(object, "estimated", tally->store->kind == STORE_HEAP);
	put_bool(object, "ended", verdict->ended);
	put_number(object, "count", verdict->count);
	put_number(object, "bytes", verdict->bytes);
	put_number(object, "peak_bytes", verdict->peak);
	put_number(object, "spilled_bytes", verdict->bytes ? tally->spilled : 0);
	put_number(object, "pinned_bytes", verdict->bytes ? tally->pinned : 0);
	put_nonzero(object, "bytes_when_full", verdict->full_bytes);
	put_number(object, "bytes_per_second", verdict->rate);
	if (verdict->limit_in_ns)
		put_seconds(object, "seconds_to_limit", verdict->limit_in_ns);
	else
		put(object, "seconds_to_limit", NULL);
	put_seconds(object, "span_seconds", verdict->span_ns);
	evidence_fields(object, verdict);
}

void verdicts_fields(json *report, const struct history *history, const struct list *verdicts)
{
	struct outcome outcome = outcome_of(history, verdicts);
	const struct verdict *verdict;
	const char *clause;
	json *array;

	put_seconds(report, "time", history->start_wall_ns);
	put_seconds(report, "watched_seconds", history_length_ns(history));
	put_number(report, "snapshots", history->snapshots);
	put_bool(report, "too_short", outcome.too_short);
	array = put_array(report, "unseen");
	list_for_each(clause, outcome.unseen)
		append_text(array, clause, strlen(clause));
	array = put_array(report, "verdicts");
	list_for_each(verdict, verdicts)
		verdict_fields(append_object(array), verdict);
}

void print_verdicts_json(FILE *stream, const struct history *history, const struct list *verdicts)
{
	json *report = new_report();

	verdicts_fields(report, history, verdicts);
	print_json(stream, report);
}

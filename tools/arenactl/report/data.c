// SPDX-License-Identifier: GPL-2.0
#include <json_object.h>
#include <string.h>

#include "base/clock.h"
#include "print/describe.h"
#include "print/text.h"
#include "print/verdicts.h"
#include "report/report.h"
#include "report/stacks.h"

/* Beyond these, a site's course over time is kept only if it could show in its store's chart. */
#define SITES_WITH_SERIES 200
#define VISIBLE_FRACTION 100

static void append_number(json *array, uint64_t number)
{
	if (json_object_array_add(array, must(json_object_new_uint64(number))))
		must(NULL);
}

static void append_string(json *array, const char *text)
{
	append_text(array, text, strlen(text));
}

static void put_series(json *object, const struct history *history, const struct series *series)
{
	json *points = put_array(object, "series");

	for (size_t i = 0; i < history->points; i++)
		append_number(points, series->points[i].bytes);
}

static void add_store(json *stores, const struct history *history, const struct store_track *track)
{
	const struct store *store = track->store;
	json *object = append_object(stores);

	put_text(object, "kind", name_of(&store_names, store->kind));
	put_text(object, "title", describe_store(store));
	put_number(object, "unlisted", unlisted_bytes(history, track));
	put_number(object, "peak", track->series.peak);
	put_number(object, "spilled", store->spilled);
	put_text(object, "limitKind", name_of(&limit_kind_names, store->limit.kind));
	put_number(object, "limit", store->limit.allowed);
	put_series(object, history, &track->series);
}

/* Stacks share most of their frames, so each is written once. */
struct frame_table {
	json *texts, *numbers;
};

static uint64_t frame_number(struct frame_table *table, const char *frame)
{
	uint64_t number = json_object_array_length(table->texts);
	json *known;

	if (json_object_object_get_ex(table->numbers, frame, &known))
		return json_object_get_uint64(known);
	append_string(table->texts, frame);
	if (json_object_object_add(table->numbers, frame, must(json_object_new_uint64(number))))
		must(NULL);
	return number;
}

static void put_stacks(json *site, struct frame_table *table, const struct verdict *verdict)
{
	struct pool pool = { 0 };
	struct list shares = shares_of(&pool, verdict);
	json *stacks = put_array(site, "stacks");
	const struct stack_share *share;
	const char *frame;

	list_for_each(share, &shares) {
		json *stack = append_object(stacks), *frames = put_array(stack, "frames");

		list_for_each(frame, &share->frames)
			append_number(frames, frame_number(table, frame));
		put_number(stack, "bytes", share->bytes);
		put_number(stack, "peak", share->peak);
	}
	pool_free(&pool);
}

static void put_parties(json *site, const struct verdict *verdict)
{
	const struct tally *tally = verdict->tally;
	json *keepers = put_array(site, "keepers"), *owners = put_array(site, "owners");
	const struct keeper *keeper;
	const struct party *owner;

	if (verdict->keeper)
		append_string(keepers, describe_keeper(verdict->keeper));
	list_for_each(keeper, &tally->keepers)
		if (keeper != verdict->keeper)
			append_string(keepers, describe_keeper(keeper));
	list_for_each(owner, &tally->owners)
		append_string(owners, joined(describe_party(owner),
					     describe_count(owner->count, owner->bytes) ?: ""));
}

static void put_verdict(json *site, const struct verdict *verdict)
{
	const struct tally *tally = verdict->tally;

	put_text(site, "name", describe_site(&tally->site, UNLIMITED));
	put_text(site, "verdict", name_of(&verdict_names, verdict->kind));
	put_text(site, "words", describe_verdict(verdict->kind));
	put_number(site, "bytes", verdict->bytes);
	put_number(site, "peak", verdict->peak);
	put_number(site, "rate", verdict->rate);
	put_number(site, "spilled", verdict->bytes ? tally->spilled : 0);
	put_number(site, "pinned", verdict->bytes ? tally->pinned : 0);
	put_text(site, "count", describe_count(verdict->count, verdict->bytes));
	put_text(site, "grounds", describe_grounds(verdict));
	put_text(site, "growth", describe_growth(verdict));
	put_text(site, "advice", describe_advice(verdict));
	put_text(site, "remedy", describe_remedy(verdict));
}

/* The sum of the small sites is in the chart already, as what the bands leave. */
static bool has_band(const struct verdict *verdict, size_t rank)
{
	const struct track *track = verdict->track;

	return !(verdict->grounds & GROUND(MANY_SITES)) &&
	       (rank < SITES_WITH_SERIES ||
		track->series.peak > track->home->series.peak / VISIBLE_FRACTION);
}

static void put_sites(json *data, const struct report *report)
{
	struct frame_table table = { put_array(data, "frames"), new_object() };
	const struct history *history = report->history;
	json *sites = put_array(data, "sites");

	for (size_t i = 0; i < report->verdicts.count; i++) {
		const struct verdict *verdict = report->verdicts.items[i];
		const struct track *track = verdict->track;
		json *site = append_object(sites);

		for (size_t store = 0; store < history->stores.count; store++)
			if (history->stores.items[store] == track->home)
				put_number(site, "store", store);
		put_verdict(site, verdict);
		put_parties(site, verdict);
		put_stacks(site, &table, verdict);
		if (has_band(verdict, i))
			put_series(site, history, &track->series);
		text_forget();
	}
	json_object_put(table.numbers);
}

json *report_data(const struct report *report)
{
	const struct history *history = report->history;
	json *data = new_report(), *times, *stores;
	struct outcome outcome = outcome_of(history, &report->verdicts);
	const struct store_track *store;

	put_text(data, "outcome", describe_outcome(&outcome));
	put_bool(data, "seenWhole", !outcome.unseen->count);
	put_text(data, "recording", escaped(report->name));
	put_bool(data, "damaged", report->damaged);
	put_text(data, "program", "arenactl " VERSION);
	put_number(data, "startMs", history->start_wall_ns / NS_PER_MS);
	put_number(data, "snapshots", history->snapshots);
	times = put_array(data, "timesMs");
	for (size_t i = 0; i < history->points; i++)
		append_number(times, history->times_ns[i] / NS_PER_MS);
	stores = put_array(data, "stores");
	list_for_each(store, &history->stores)
		add_store(stores, history, store);
	put_sites(data, report);
	return data;
}

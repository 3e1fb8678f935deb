// SPDX-License-Identifier: GPL-2.0
#include "print/describe.h"
#include "print/fields.h"
#include "print/names.h"
#include "print/reports.h"
#include "print/text.h"

static const char *who(const struct event *event)
{
	return event->client ? describe_holder(event->client) : "a client";
}

static const char *where(const struct event *event)
{
	return event->site ? describe_site(event->site, UNLIMITED) : "an unknown site";
}

static const char *spill_story(const struct event *event)
{
	const char *story = textf("spilled %s", size_text(event->bytes));

	/* An automatic spill sums several turns, which may have met the same region. */
	if (event->kind == OBJARENA_EVENT_SPILL)
		story = textf("%s of %s", story, counted(event->count, "region"));
	if (event->refusal.limit)
		return textf("%s, and stopped: %s", story, describe_refusal(&event->refusal));
	return event->error ?
		       textf("%s, and met an error: %s", story, describe_error(event->error)) :
		       story;
}

static const char *error_story(const struct event *event, const char *consequence)
{
	return textf("%s of region %s, made at %s: %s; %s", size_text(event->bytes),
		     number_text(event->region), where(event), describe_error(event->error),
		     consequence);
}

static const char *story(const struct event *event)
{
	const char *size = size_text(event->bytes);

	switch (event->kind) {
	case OBJARENA_EVENT_REFUSED:
		return textf("%s asked for %s%s at %s, but %s", who(event), size,
			     event->count > 1 ? textf(" %s", counted(event->count, "time")) : "",
			     where(event), describe_refusal(&event->refusal));
	case OBJARENA_EVENT_LONG_WAIT:
		if (event->queue)
			return textf("%s is waiting at %s to send %s to %s", who(event),
				     where(event), size, describe_holder(event->queue));
		return textf("%s is waiting at %s for %s, as %s", who(event), where(event), size,
			     describe_refusal(&event->refusal));
	case OBJARENA_EVENT_SPILL:
	case OBJARENA_EVENT_AUTO_SPILL:
		return spill_story(event);
	case OBJARENA_EVENT_DEATH:
		if (!event->count)
			return textf("%s ended with no hold", who(event));
		return textf("%s ended with %s of %s", who(event), counted(event->count, "hold"),
			     size);
	case OBJARENA_EVENT_WRITE_ERROR:
		return error_story(event, "they stay resident");
	case OBJARENA_EVENT_READ_ERROR:
		return error_story(event, "touching them raises SIGBUS");
	default:
		return "an event that only a newer arenactl can explain";
	}
}

static void print_culprit(FILE *stream, const struct culprit *culprit)
{
	struct pool pool = { 0 };
	struct list crowds = crowds_of_holdings(&pool, &culprit->holdings);
	const struct crowd *crowd;

	fprintf(stream, "  %s in %s from %s\n",
		size_text(culprit->totals.resident + culprit->totals.spilled),
		counted(culprit->totals.regions, "region"),
		describe_site(culprit->site, UNLIMITED));
	list_for_each(crowd, &crowds)
		fprintf(stream, "    %s %s\n", number_text(crowd->sum.count),
			describe_cause(crowd, UNLIMITED));
	pool_free(&pool);
}

static void print_start(FILE *stream, const struct event *event, const char *kind, uint64_t now_ns)
{
	fprintf(stream, "%s %s %s: ", date_text(now_ns - event->age_ns),
		describe_arena(event->arena), kind);
}

void print_event(FILE *stream, const struct event *event, uint64_t now_ns)
{
	const struct culprit *culprit;

	print_start(stream, event, name_of(&event_names, event->kind), now_ns);
	fprintf(stream, "%s\n", story(event));
	list_for_each(culprit, &event->culprits)
		print_culprit(stream, culprit);
}

void print_lost_events(FILE *stream, const struct event *next, uint64_t count, uint64_t now_ns)
{
	print_start(stream, next, "lost", now_ns);
	fprintf(stream, "%s, overwritten by newer ones\n", counted(count, "event"));
}

static json *start_object(const struct event *event, const char *kind, uint64_t now_ns)
{
	json *object = new_report();

	put_seconds(object, "time", now_ns - event->age_ns);
	arena_name_fields(put_object(object, "arena"), event->arena);
	put_text(object, "kind", kind);
	return object;
}

static void culprit_fields(json *object, const struct culprit *culprit)
{
	const struct holding *holding;
	json *holds;

	site_fields(object, culprit->site);
	put_number(object, "regions", culprit->totals.regions);
	put_number(object, "resident_bytes", culprit->totals.resident);
	put_number(object, "spilled_bytes", culprit->totals.spilled);
	holds = put_array(object, "holds");
	list_for_each(holding, &culprit->holdings)
		holding_fields(append_object(holds), holding);
}

void print_event_json(FILE *stream, const struct event *event, uint64_t now_ns)
{
	json *object = start_object(event, name_of(&event_names, event->kind), now_ns), *sites;
	const struct culprit *culprit;

	put_number(object, "serial", event->serial);
	put_number(object, "count", event->count);
	put_number(object, "bytes", event->bytes);
	holder_fields(object, event->client);
	if (event->queue && event->queue->queue)
		put_text(object, "queue", event->queue->queue->name);
	put(object, "site", NULL);
	if (event->site)
		site_fields(put_object(object, "site"), event->site);
	put_nonzero(object, "region", event->region);
	obstacle_fields(object, event->error, &event->refusal);
	sites = put_array(object, "sites");
	list_for_each(culprit, &event->culprits)
		culprit_fields(append_object(sites), culprit);
	print_json_line(stream, object);
}

void print_lost_events_json(FILE *stream, const struct event *next, uint64_t count, uint64_t now_ns)
{
	json *object = start_object(next, "lost", now_ns);

	put_number(object, "count", count);
	print_json_line(stream, object);
}

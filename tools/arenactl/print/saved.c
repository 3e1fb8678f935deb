// SPDX-License-Identifier: GPL-2.0
/* The listing of `inspect`. */
#include "print/describe.h"
#include "print/fields.h"
#include "print/reports.h"
#include "print/table.h"
#include "print/text.h"
#include "saved/reader.h"

static const char *const state_words[] = {
	[SAVED_WHOLE] = "whole",
	[SAVED_CUT] = "cut",
	[SAVED_DAMAGED] = "damaged",
	[SAVED_UNREAD] = "unread",
};

static const char *origin(const struct saved_file *file)
{
	if (!file->arena)
		return "an unknown arena";
	return textf("arena %s (uid %u) at %s", escaped(file->arena->name), file->arena->uid,
		     date_text(file->saved_at_ns));
}

void print_saved(const struct screen *screen, const struct saved_file *file)
{
	static const struct column columns[] = {
		{ .heading = "REGION" },
		{ .heading = "SIZE", .right = true },
		{ .heading = "STATE" },
		{ .heading = "AGE", .right = true },
		{ .heading = "OWNER" },
		{ .heading = "SITE" },
		{ 0 },
	};
	struct table table = { .columns = columns };
	const struct saved_region *saved;
	uint64_t whole = 0, bytes = 0;

	list_for_each(saved, &file->regions) {
		const struct region *region = &saved->region;
		struct row *row = table_add_row(&table);

		row->cells[0] = number_text(region->id);
		row->cells[1] = size_text(region->bytes);
		row->cells[2] = state_words[saved->state];
		row->cells[3] = time_text(region->age_ns);
		row->cells[4] = describe_holder(region->owner);
		row->cells[5] = describe_site(region->site, UNLIMITED);
		if (saved->reason)
			table_add_note(&table, row, escaped(saved->reason));
		if (saved->state == SAVED_WHOLE) {
			whole++;
			bytes += region->bytes;
		} else {
			row->style = STYLE_ALERT;
		}
	}
	table_print(&table, screen);
	screen_line(screen, STYLE_BOLD,
		    textf("%s, %s, saved from %s", counted(whole, "whole region"), size_text(bytes),
			  origin(file)));
}

void print_extracted(const struct screen *screen, size_t regions, const char *directory)
{
	screen_line(screen, NULL,
		    textf("Extracted %s to %s.", counted(regions, "region"), escaped(directory)));
}

static json *saved_object(const struct saved_region *saved)
{
	json *object = new_object();

	region_fields(object, &saved->region);
	put_text(object, "state", state_words[saved->state]);
	put_text(object, "reason", saved->reason);
	return object;
}

void print_saved_json(FILE *stream, const struct saved_file *file)
{
	const struct saved_region *saved;
	struct json_listing listing;
	json *report = new_report();

	put_bool(report, "intact", saved_is_intact(file));
	put(report, "arena", NULL);
	put(report, "time", NULL);
	if (file->arena) {
		arena_name_fields(put_object(report, "arena"), file->arena);
		put_seconds(report, "time", file->saved_at_ns);
	}
	listing = listing_begin(stream, report, "regions");
	list_for_each(saved, &file->regions)
		listing_add(&listing, saved_object(saved));
	listing_end(&listing);
}

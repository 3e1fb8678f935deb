// SPDX-License-Identifier: GPL-2.0
/* The JSON of `regions`, and of `pages`, which adds each region's runs. */
#include "model/runs.h"
#include "print/fields.h"
#include "print/names.h"
#include "print/reports.h"

static void holds_field(json *object, const char *key, const struct list *holds)
{
	json *array = put_array(object, key);
	const struct hold *hold;

	list_for_each(hold, holds) {
		json *item = append_object(array);

		put_text(item, "kind", name_of(&hold_names, hold->kind));
		holder_fields(item, hold->holder);
		site_fields(put_object(item, "site"), hold->site);
		put_seconds(item, "age_seconds", hold->age_ns);
		put_number(item, "offset", hold->offset);
		put_number(item, "bytes", hold->length);
		put_bool(item, "writable", hold->writable);
	}
}

static json *region_object(const struct region *region)
{
	json *object = new_object();

	region_fields(object, region);
	put_number(object, "offset", region->offset);
	put_number(object, "bytes", region->length);
	put_text(object, "cgroup", region->cgroup->path);
	put_number(object, "resident_bytes", region->resident);
	put_number(object, "pinned_bytes", region->pinned);
	put_number(object, "busy_bytes", region->busy);
	put_seconds(object, "idle_seconds", region->idle_ns);
	if (region->orphan)
		put_seconds(object, "orphan_seconds", region->orphan_ns);
	else
		put(object, "orphan_seconds", NULL);
	put_bool(object, "backlog", region->backlog);
	holds_field(object, "holds", &region->holds);
	return object;
}

static void runs_field(json *object, const struct region *region, uint64_t page_size)
{
	struct pool pool = { 0 };
	struct list runs = cut_into_runs(&pool, region, page_size);
	json *array = put_array(object, "runs");
	const struct run *run;

	list_for_each(run, &runs) {
		const struct extent *extent = run->extent;
		json *item = append_object(array);

		put_number(item, "first_page", run->first_page);
		put_number(item, "pages", run->pages);
		put_text(item, "state", extent->folio_size ? "resident" : "spilled");
		put_nonzero(item, "folio_bytes", extent->folio_size);
		put_bool(item, "busy", extent->busy);
		put_bool(item, "damaged", extent->damaged);
		put_text(item, "cgroup", extent->cgroup->path);
		put_number(item, "pin_count", run->pins.count);
		put_bool(item, "kept_by_pin", run->kept_by_pin);
		holds_field(item, "pins", &run->pins);
		holds_field(item, "holds", &run->holds);
	}
	pool_free(&pool);
}

static void print_listing(FILE *stream, const struct arena *arena, const struct list *regions,
			  bool with_runs)
{
	json *report = new_report();
	struct json_listing listing;
	const struct region *region;

	arena_name_fields(put_object(report, "arena"), arena);
	put_number(report, "page_size", arena->page_size);
	listing = listing_begin(stream, report, "regions");
	list_for_each(region, regions) {
		json *object = region_object(region);

		if (with_runs)
			runs_field(object, region, arena->page_size);
		listing_add(&listing, object);
	}
	listing_end(&listing);
}

void print_regions_json(FILE *stream, const struct arena *arena, const struct list *regions)
{
	print_listing(stream, arena, regions, false);
}

void print_pages_json(FILE *stream, const struct arena *arena, const struct list *regions)
{
	print_listing(stream, arena, regions, true);
}

// SPDX-License-Identifier: GPL-2.0
/* The records of one region: itself, each hold and pin, and its pages. */

#include "listing.h"
#include "arena.h"
#include "cgroup.h"
#include "client.h"
#include "describe.h"
#include "folio.h"
#include "hold.h"
#include "pin.h"
#include "region.h"
#include "select.h"
#include "site.h"

/* What the pages of a run have in common. */
struct page_kind {
	unsigned long folio_pages; /* 0 if spilled */
	struct oa_cgroup *payer;
	bool busy;
	bool damaged;
};

static void begin_stake(struct oa_report *report, const struct oa_stake *stake, u64 offset,
			u64 length)
{
	const struct oa_holding *holding = stake->holding;

	oa_describe_holder(report, holding->holder);
	oa_describe_site(report, holding->site);
	oa_record_begin(report, OBJARENA_RECORD_HOLD);
	oa_put_u32(report, OBJARENA_A_KIND, holding->kind);
	oa_put_u64(report, OBJARENA_A_HOLDER_ID, holding->holder->id);
	oa_put_u32(report, OBJARENA_A_HOLD_SITE_ID, holding->site->id);
	oa_put_age(report, stake->since);
	oa_put_u64(report, OBJARENA_A_OFFSET, offset);
	oa_put_u64(report, OBJARENA_A_LENGTH, length);
}

static void report_holds(struct oa_report *report, struct list_head *holds)
{
	struct oa_hold *hold;

	oa_for_each_hold(hold, holds) {
		begin_stake(report, &hold->stake, oa_block_offset(hold->block),
			    hold->block->length);
		oa_put_flag(report, OBJARENA_A_WRITABLE, hold->writable);
	}
}

/* Moves @index past the page, or its whole folio. */
static struct page_kind next_kind(struct oa_arena *arena, struct oa_region *region, pgoff_t *index)
{
	struct page_kind kind = { .payer = region->cgroup };
	struct folio *folio = NULL;

	if (!oa_page_spilled(region, *index))
		folio = oa_folio_get(arena->mapping, *index);
	if (region->records) {
		kind.payer = oa_page_payer(arena, region, *index);
		kind.damaged = oa_page(region, *index)->damaged;
	}
	if (!folio) {
		++*index;
		return kind;
	}
	kind.folio_pages = folio_nr_pages(folio);
	kind.busy = oa_page_state(region, *index) == OA_PAGE_RESIDENT && oa_folio_looks_busy(folio);
	*index = oa_folio_end(folio);
	folio_put(folio);
	return kind;
}

static bool are_alike(const struct page_kind *a, const struct page_kind *b)
{
	return a->folio_pages == b->folio_pages && a->payer == b->payer && a->busy == b->busy &&
	       a->damaged == b->damaged;
}

static void report_run(struct oa_report *report, struct oa_region *region,
		       const struct page_kind *kind, pgoff_t start, pgoff_t end)
{
	oa_describe_cgroup(report, kind->payer);
	oa_record_begin(report, OBJARENA_RECORD_PAGES);
	oa_put_pages(report, OBJARENA_A_OFFSET, start);
	oa_put_pages(report, OBJARENA_A_LENGTH, end - start);
	if (kind->folio_pages)
		oa_put_pages(report, OBJARENA_A_FOLIO_SIZE, kind->folio_pages);
	if (kind->payer != region->cgroup)
		oa_put_u64(report, OBJARENA_A_CGROUP_ID, kind->payer->id);
	oa_put_flag(report, OBJARENA_A_BUSY, kind->busy);
	oa_put_flag(report, OBJARENA_A_DAMAGED, kind->damaged);
}

static void report_pages(struct oa_report *report, struct oa_arena *arena, struct oa_region *region)
{
	pgoff_t start = oa_region_start(region), next = start;
	struct page_kind run = next_kind(arena, region, &next);

	while (next < oa_region_end(region)) {
		pgoff_t index = next;
		struct page_kind kind = next_kind(arena, region, &next);

		cond_resched();
		if (are_alike(&kind, &run))
			continue;
		report_run(report, region, &run, start, index);
		run = kind;
		start = index;
	}
	report_run(report, region, &run, start, next);
}

static void report_itself(struct oa_report *report, struct oa_arena *arena,
			  struct oa_region *region)
{
	struct oa_transit transit = oa_region_transit(region, report->now);
	unsigned long busy = oa_region_busy_pages(arena, region);
	struct oa_line *line = region->line;

	oa_describe_site(report, line->site);
	oa_describe_holder(report, &line->owner->holder);
	oa_describe_cgroup(report, region->cgroup);
	oa_record_begin(report, OBJARENA_RECORD_REGION);
	oa_put_u64(report, OBJARENA_A_REGION_ID, region->id);
	oa_put_pages(report, OBJARENA_A_OFFSET, oa_region_start(region));
	oa_put_pages(report, OBJARENA_A_LENGTH, region->pages);
	oa_put_u64(report, OBJARENA_A_BYTES, region->whole.length);
	if (region->zone == OA_ZONE_SLAB)
		oa_put_u64(report, OBJARENA_A_SLOT_SIZE, region->slot_size);
	oa_put_u32(report, OBJARENA_A_SITE_ID, line->site->id);
	oa_put_u64(report, OBJARENA_A_OWNER_ID, line->owner->holder.id);
	oa_put_u64(report, OBJARENA_A_CGROUP_ID, region->cgroup->id);
	oa_put_age(report, region->created);
	oa_put_pages(report, OBJARENA_A_RESIDENT, oa_region_resident(region));
	oa_put_pages(report, OBJARENA_A_SPILLED, region->spilled);
	oa_put_pages(report, OBJARENA_A_PINNED, region->pinned);
	oa_put_pages(report, OBJARENA_A_BUSY_BYTES, busy);
	oa_put_u64(report, OBJARENA_A_IDLE_NS, busy ? 0 : oa_idle_ns(region, report->now));
	if (transit.orphan)
		oa_put_u64(report, OBJARENA_A_ORPHAN_NS, transit.unheld_ns);
	oa_put_flag(report, OBJARENA_A_BACKLOG, transit.backlog);
}

void oa_report_region(struct oa_report *report, struct oa_arena *arena, struct oa_region *region,
		      bool with_pages)
{
	struct oa_block *block;
	struct oa_pin *pin;

	report->now = oa_now();
	report_itself(report, arena, region);
	oa_for_each_block(region, block) {
		report_holds(report, &block->client_holds);
		report_holds(report, &block->transit_holds);
	}
	oa_for_each_pin(region, pin, oa_region_start(region), oa_region_end(region))
		begin_stake(report, &pin->stake, oa_bytes(pin->start),
			    oa_bytes(pin->last + 1 - pin->start));
	if (with_pages)
		report_pages(report, arena, region);
}

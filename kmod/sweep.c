// SPDX-License-Identifier: GPL-2.0
/* Working through a plan, with several chunks in flight. */

#include "sweep.h"
#include "arena.h"
#include "queue.h"
#include "region.h"
#include "restore.h"
#include "room.h"
#include "ticket.h"

#define LANES 4
#define MAX_ERRORS_IN_A_ROW 8

struct lane {
	struct work_struct work;
	struct oa_sweep *sweep;
};

bool oa_sweep_lacks_space(const struct oa_sweep *sweep)
{
	return sweep->outcome.refusal.limit == OBJARENA_LIMIT_DISK ||
	       sweep->outcome.refusal.limit == OBJARENA_LIMIT_SPILL_QUOTA;
}

/* By a limit. A touch that finds the file full can still have restored pages put back there. */
bool oa_sweep_is_stopped(const struct oa_sweep *sweep)
{
	if (sweep->for_touch && sweep->arena->spill.quota_bytes && oa_sweep_lacks_space(sweep))
		return false;
	return sweep->outcome.refusal.limit;
}

static bool should_go_on(struct oa_sweep *sweep)
{
	return !oa_lease_over(&sweep->lease) && !oa_sweep_is_stopped(sweep) &&
	       sweep->warm + sweep->outcome.moved + sweep->in_flight < sweep->goal;
}

static bool next_piece(struct oa_sweep *sweep, struct oa_piece *piece)
{
	for (; sweep->position < sweep->plan.count; sweep->position++, sweep->next = 0) {
		struct oa_region *region = oa_plan_region(sweep->arena, &sweep->plan,
							  sweep->position);

		if (!region || sweep->next >= oa_region_end(region))
			continue;
		piece->region = region;
		piece->start = max(sweep->next, oa_region_start(region));
		piece->end = oa_region_end(region);
		if (sweep->scope.kind != OBJARENA_JOB_RELEASE)
			piece->end = oa_chunk_end(piece->start, piece->end);
		sweep->next = piece->end;
		return true;
	}
	return false;
}

static unsigned long spilled_pages(const struct oa_piece *piece)
{
	return oa_pages_count_spilled(piece->region, piece->start, piece->end);
}

static bool passes_over(struct oa_sweep *sweep, const struct oa_piece *piece)
{
	struct oa_arena *arena = sweep->arena;

	if (sweep->spares_token && oa_swap_token_spares(&arena->swap_token, piece->start))
		return true;
	if (oa_sweep_lacks_space(sweep) &&
	    !oa_pages_have_copies(piece->region, piece->start, piece->end))
		return true;
	return !oa_pages_charged_under(arena, piece->region, piece->start, piece->end,
				       sweep->scope.under);
}

static void spill(struct oa_sweep *sweep, const struct oa_piece *piece, struct oa_outcome *outcome)
{
	unsigned long resident = piece->end - piece->start - spilled_pages(piece);

	if (sweep->dry_run) {
		oa_spill_estimate(sweep->arena, piece, sweep->force, outcome);
		return;
	}
	if (passes_over(sweep, piece))
		return;
	sweep->in_flight += resident;
	oa_spill_piece(sweep->arena, piece, sweep->force, sweep->for_touch, &sweep->lease, outcome);
	sweep->in_flight -= resident;
}

static unsigned long damaged_pages(const struct oa_piece *piece)
{
	unsigned long damaged = 0;
	pgoff_t index;

	for (index = piece->start; index < piece->end; index++)
		damaged += oa_page(piece->region, index)->damaged;
	return damaged;
}

/* Goes past pages that cannot be read, and returns the error that ended it, or else theirs. */
static int restore_readable(struct oa_sweep *sweep, const struct oa_piece *piece,
			    struct objarena_ioc_refusal *refusal)
{
	pgoff_t index = piece->start;
	int err, unreadable = 0;

	while ((err = oa_restore_range(sweep->arena, piece->region, index, piece->end,
				       OA_RESTORE_JOB, refusal)) == -EIO) {
		unreadable = err;
		while (index < piece->end && !oa_page(piece->region, index++)->damaged)
			;
		if (oa_lease_over(&sweep->lease))
			break;
	}
	return err ?: unreadable;
}

static void restore(struct oa_sweep *sweep, const struct oa_piece *piece,
		    struct oa_outcome *outcome)
{
	unsigned long spilled = spilled_pages(piece);
	struct objarena_ioc_refusal refusal;
	int err;

	if (!spilled)
		return;
	if (sweep->dry_run) {
		if (oa_budget_fits(sweep->arena, sweep->outcome.moved + spilled, &refusal))
			outcome->moved = spilled;
		else
			outcome->refusal = refusal;
		return;
	}

	sweep->in_flight += spilled;
	err = restore_readable(sweep, piece, &refusal);
	sweep->in_flight -= spilled;
	outcome->moved = spilled - min(spilled, spilled_pages(piece));
	if (err == -ENOMEM)
		outcome->refusal = refusal;
	if (err == -EIO) {
		outcome->error = sweep->arena->spill.last_read_error;
		outcome->failed = damaged_pages(piece);
	}
}

static struct oa_hold *first_in_transit(struct oa_region *region)
{
	struct oa_block *block;

	oa_for_each_block(region, block)
		if (!list_empty(&block->transit_holds))
			return list_first_entry(&block->transit_holds, struct oa_hold, block_link);
	return NULL;
}

/* Returns its pages, unless they have been counted already. */
static unsigned long count_once(struct oa_sweep *sweep, struct oa_region *region)
{
	if (xa_insert(&sweep->counted, region->id, xa_mk_value(0), OA_GFP) == -EBUSY)
		return 0;
	return region->pages;
}

static unsigned long count_part(struct oa_sweep *sweep, struct oa_hold *part)
{
	struct oa_block *block = part->block;

	if (block->nr_holds > 1 || block->region->zone == OA_ZONE_SLAB)
		return 0;
	return count_once(sweep, block->region);
}

static unsigned long count_message(struct oa_sweep *sweep, struct oa_hold *hold)
{
	unsigned long pages = 0;
	struct oa_hold *part;
	unsigned int i;

	if (oa_hold_kind(hold) == OBJARENA_HOLD_QUEUE)
		for (part = oa_message_first(hold); part; part = oa_part_next(part))
			pages += count_part(sweep, part);
	else
		for (i = 0; (part = oa_ticket_part(hold, i)); i++)
			pages += count_part(sweep, part);
	return pages;
}

/* For a dry run: the region, and the large parts of its messages that nothing else holds. */
static unsigned long estimate_release(struct oa_sweep *sweep, struct oa_region *region)
{
	unsigned long pages = count_once(sweep, region);
	struct oa_block *block;
	struct oa_hold *hold;

	if (!pages)
		return 0;
	oa_for_each_block(region, block)
		oa_for_each_hold(hold, &block->transit_holds)
			pages += count_message(sweep, hold);
	return pages;
}

static void release(struct oa_sweep *sweep, struct oa_region *region, struct oa_outcome *outcome)
{
	struct oa_transit transit = oa_region_transit(region, oa_now());
	const struct oa_totals *after = &sweep->arena->totals, before = *after;
	bool forced = sweep->force && !region->client_holds && !transit.backlog;
	struct oa_hold *hold;

	if (!transit.orphan && !forced)
		sweep->held += region->pages;
	else if (transit.unheld_ns < sweep->orphan_ns)
		sweep->young += region->pages;
	else
		outcome->moved = sweep->dry_run ? estimate_release(sweep, region) : region->pages;
	if (!outcome->moved || sweep->dry_run)
		return;

	while (oa_region_live(region) && (hold = first_in_transit(region))) {
		if (oa_hold_kind(hold) == OBJARENA_HOLD_QUEUE)
			oa_message_drop(hold);
		else
			oa_ticket_drop(hold);
		cond_resched();
	}
	/* A message takes its other parts with it, and they will not come up again. */
	outcome->moved = before.resident + before.spilled - after->resident - after->spilled;
	sweep->regions_moved += before.regions - after->regions;
	sweep->last_moved_id = region->id;
}

static void add_outcome(struct oa_sweep *sweep, const struct oa_outcome *part)
{
	struct oa_outcome *all = &sweep->outcome;

	all->moved += part->moved;
	all->written += part->written;
	all->pinned += part->pinned;
	all->busy += part->busy;
	all->failed += part->failed;
	all->error = all->error ?: part->error;
	if (!all->refusal.limit)
		all->refusal = part->refusal;

	if (part->written)
		sweep->errors_in_a_row = 0;
	if (part->error && sweep->scope.kind == OBJARENA_JOB_SPILL &&
	    ++sweep->errors_in_a_row >= MAX_ERRORS_IN_A_ROW && !all->refusal.limit)
		oa_refuse(&all->refusal, OBJARENA_LIMIT_SPILL_ERROR, 0, 0);
}

static void move_piece(struct oa_sweep *sweep, const struct oa_piece *piece)
{
	struct oa_outcome outcome = {};
	u64 id = piece->region->id;

	oa_region_use(piece->region);
	if (sweep->scope.kind == OBJARENA_JOB_SPILL)
		spill(sweep, piece, &outcome);
	else if (sweep->scope.kind == OBJARENA_JOB_RESTORE)
		restore(sweep, piece, &outcome);
	else
		release(sweep, piece->region, &outcome);
	oa_region_unuse(sweep->arena, piece->region);

	add_outcome(sweep, &outcome);
	if (outcome.moved && id != sweep->last_moved_id) {
		sweep->last_moved_id = id;
		sweep->regions_moved = min(sweep->regions_moved + 1, sweep->position + 1);
	}
}

static void drive(struct oa_sweep *sweep)
{
	struct oa_piece piece;

	while (should_go_on(sweep) && next_piece(sweep, &piece)) {
		move_piece(sweep, &piece);
		oa_arena_yield(sweep->arena);
	}
}

static void run_lane(struct work_struct *work)
{
	struct oa_sweep *sweep = container_of(work, struct lane, work)->sweep;

	oa_arena_lock_in_worker(sweep->arena);
	drive(sweep);
	oa_arena_unlock_in_worker(sweep->arena);
}

static void drive_in_lanes(struct oa_sweep *sweep)
{
	struct lane lanes[LANES - 1];
	int i;

	for (i = 0; i < ARRAY_SIZE(lanes); i++) {
		lanes[i].sweep = sweep;
		INIT_WORK_ONSTACK(&lanes[i].work, run_lane);
		queue_work(sweep->arena->workers, &lanes[i].work);
	}
	drive(sweep);
	oa_arena_unlock(sweep->arena);
	for (i = 0; i < ARRAY_SIZE(lanes); i++) {
		cancel_work_sync(&lanes[i].work);
		destroy_work_on_stack(&lanes[i].work);
	}
	oa_arena_lock(sweep->arena);
}

/* Drops the lock. For workers only. */
void oa_sweep_run(struct oa_sweep *sweep)
{
	if (!should_go_on(sweep))
		return;
	xa_init(&sweep->counted);
	sweep->outcome.error = oa_plan_make(sweep->arena, &sweep->scope, &sweep->plan);
	if (!sweep->plan.count || sweep->dry_run || sweep->scope.kind == OBJARENA_JOB_RELEASE)
		drive(sweep);
	else
		drive_in_lanes(sweep);
	oa_plan_free(&sweep->plan);
	xa_destroy(&sweep->counted);
}

void oa_sweep_log(const struct oa_sweep *sweep, enum objarena_event_kind kind)
{
	oa_event_log(sweep->arena, &(struct oa_event_facts){
					   .kind = kind,
					   .bytes = oa_bytes(sweep->outcome.moved),
					   .count = sweep->regions_moved,
					   .error = sweep->outcome.error,
					   .refusal = sweep->outcome.refusal,
				   });
}

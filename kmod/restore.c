// SPDX-License-Identifier: GPL-2.0
/* Bringing pages back: which, at whose cost, and the wait for them. */

#include "restore.h"
#include "arena.h"
#include "readback.h"
#include "region.h"
#include "room.h"
#include "wait.h"

#include <linux/sched/signal.h>

#define AHEAD_PAGES (4 * OA_CHUNK_PAGES)

/* A write that takes this long may be waiting for the very task that waits for its pages. */
#define WRITE_PATIENCE (2 * HZ)

/* In an arena that spills, a touch this far over the budget waits a while for the spiller. */
#define FREE_OVERSHOOT oa_pages(SZ_8M)
#define SPILLER_PATIENCE (5 * HZ)

struct restore {
	struct oa_arena *arena;
	struct oa_region *region;
	enum oa_restore_kind kind;
	struct objarena_ioc_refusal *refusal;
	pgoff_t start; /* a read may take in these pages, and no others */
	pgoff_t end;
	pgoff_t ahead_end;

	struct oa_demand demand;
	unsigned long demanded_at;
	unsigned int tries;

	struct oa_relief relief;
	struct oa_cgroup *toucher; /* a reference, once the owner cannot pay */
};

static bool joins_run(const struct oa_region *region, pgoff_t index)
{
	return oa_page_state(region, index) == OA_PAGE_SPILLED && !oa_page(region, index)->damaged;
}

/* The spilled pages around @index. A damaged page is read alone, so that it fails alone. */
static struct oa_piece spilled_run(struct oa_region *region, pgoff_t index, pgoff_t start,
				   pgoff_t end)
{
	struct oa_piece run = { region, index, index + 1 };

	if (!joins_run(region, index))
		return run;
	start = max(start, round_down(index, OA_CHUNK_PAGES));
	while (run.start > start && joins_run(region, run.start - 1))
		run.start--;
	while (run.end < oa_chunk_end(index, end) && joins_run(region, run.end))
		run.end++;
	return run;
}

int oa_restore_ahead(struct oa_arena *arena, struct oa_region *region, pgoff_t start, pgoff_t end)
{
	struct objarena_ioc_refusal refusal;
	unsigned int tries = 0;

	while (start < end && oa_region_live(region) && region->spilled &&
	       !fatal_signal_pending(current)) {
		struct oa_piece run;
		int err;

		if (!joins_run(region, start)) {
			start++;
			continue;
		}
		run = spilled_run(region, start, start, end);
		err = oa_room_make(region->cgroup, run.end - run.start, &tries, &refusal);
		if (err == -EAGAIN)
			continue;
		if (!err)
			err = oa_readback_start(arena, &run, region->cgroup, OA_EFFORT_POLITE,
						&refusal);
		if (err)
			return err == -EINTR ? err : 0;
		start = run.end;
	}
	return 0;
}

int oa_restore_beyond(struct oa_arena *arena, struct oa_region *region, pgoff_t index)
{
	pgoff_t start = oa_chunk_end(index, oa_region_end(region));

	return oa_restore_ahead(arena, region, start,
				min(start + AHEAD_PAGES, oa_region_end(region)));
}

/* Returns -EAGAIN after a wait, or -ENOMEM if no wait would help. */
static int wait_for_spiller(struct restore *restore, unsigned long pages)
{
	struct oa_arena *arena = restore->arena;

	if (arena->when_full != OBJARENA_IOC_FULL_SPILL || restore->demand.refusal.limit)
		return -ENOMEM;
	if (!restore->demand.arena)
		restore->demanded_at = jiffies;
	if (restore->kind == OA_RESTORE_TOUCH &&
	    time_after(jiffies, restore->demanded_at + SPILLER_PATIENCE))
		return -ENOMEM;
	oa_demand_post(&restore->demand, arena, OA_DEMAND_BUDGET, restore->region->cgroup, pages);
	return oa_wait_for_pages(arena, HZ / 10) ?: -EAGAIN;
}

static void stop_demanding(struct restore *restore)
{
	oa_demand_withdraw(&restore->demand);
	oa_relief_end(&restore->relief);
}

static bool is_still_spilled(const struct oa_piece *run)
{
	pgoff_t index;

	for (index = run->start; index < run->end; index++)
		if (oa_page_state(run->region, index) != OA_PAGE_SPILLED)
			return false;
	return oa_region_live(run->region);
}

/*
 * These three return 0 if a read has started, and -EAGAIN if the caller should look again. If this one
 * returns -ENOMEM, nothing more can be spilled for @payer, and @run is still spilled.
 */
static int read_within_limits(struct restore *restore, const struct oa_piece *run,
			      struct oa_cgroup *payer)
{
	unsigned long pages = run->end - run->start;
	struct oa_arena *arena = restore->arena;
	struct oa_shortfall shortfall;
	bool has_room;
	int err;

	err = oa_room_make(payer, pages, &restore->tries, restore->refusal);
	if (err && err != -ENOMEM)
		return err;
	if (!is_still_spilled(run))
		return -EAGAIN;
	has_room = !err || oa_cgroup_has_room(payer, pages, &shortfall);
	if (oa_arena_excess(arena, pages) > (long)FREE_OVERSHOOT) {
		err = wait_for_spiller(restore, pages);
		if (err != -ENOMEM)
			return err;
	}
	if (!has_room)
		return oa_relief_wait(&restore->relief, payer, pages, &shortfall);

	err = oa_readback_start(arena, run, payer, OA_EFFORT_POLITE, restore->refusal);
	/* Another task may have taken the room meanwhile. */
	if (err == -ENOMEM &&
	    (!is_still_spilled(run) || !oa_cgroup_has_room(payer, pages, &shortfall)))
		return -EAGAIN;
	return err;
}

/* The owner pays if it can, and else the toucher: within its limits, or at last as for any fault. */
static int read_touched(struct restore *restore, const struct oa_piece *run)
{
	struct oa_cgroup *owner = restore->region->cgroup;
	int err = read_within_limits(restore, run, restore->toucher ?: owner);

	if (err != -ENOMEM)
		return err;
	if (!restore->toucher) {
		restore->toucher = oa_cgroup_current(restore->arena, owner);
		if (!restore->toucher)
			return -ENOMEM;
		if (restore->toucher != owner) {
			oa_relief_end(&restore->relief);
			return -EAGAIN;
		}
	}
	stop_demanding(restore);
	return oa_readback_start(restore->arena, run, restore->toucher, OA_EFFORT_FAULT,
				 restore->refusal);
}

static int read_if_room(struct restore *restore, const struct oa_piece *run)
{
	struct oa_cgroup *owner = restore->region->cgroup;
	unsigned long pages = run->end - run->start;
	int err = oa_room_make(owner, pages, &restore->tries, restore->refusal);

	if (err == -ENOMEM && restore->kind == OA_RESTORE_PIN) {
		if (restore->demand.refusal.limit)
			*restore->refusal = restore->demand.refusal;
		return wait_for_spiller(restore, pages);
	}
	if (err)
		return err;
	return oa_readback_start(restore->arena, run, owner, OA_EFFORT_POLITE, restore->refusal);
}

static int start_read(struct restore *restore, pgoff_t index)
{
	struct oa_piece run = spilled_run(restore->region, index, restore->start, restore->end);

	return restore->kind == OA_RESTORE_TOUCH ? read_touched(restore, &run) :
						   read_if_room(restore, &run);
}

/* The pages are still there, and the spill will see that they are wanted. */
static void keep_from_spill(struct oa_arena *arena, struct oa_region *region, pgoff_t index)
{
	pgoff_t end = oa_chunk_end(index, oa_region_end(region));

	for (index = max(oa_region_start(region), round_down(index, OA_CHUNK_PAGES)); index < end;
	     index++)
		if (oa_page_state(region, index) == OA_PAGE_WRITING)
			oa_page(region, index)->state = OA_PAGE_KEPT;
	oa_arena_wake(arena);
}

static int restore_page(struct restore *restore, pgoff_t index)
{
	unsigned long write_deadline = jiffies + WRITE_PATIENCE;
	struct oa_region *region = restore->region;
	struct oa_arena *arena = restore->arena;
	bool tried_alone = false, looked_ahead = false;
	int err = 0;

	while (!err || err == -EAGAIN) {
		if (!oa_region_live(region))
			return -ESTALE;
		oa_swap_token_renew(&arena->swap_token);
		if (oa_page_state(region, index) != OA_PAGE_SPILLED)
			stop_demanding(restore);
		if (oa_page_mappable(region, index))
			return 0;

		if (oa_page_state(region, index) == OA_PAGE_SPILLED) {
			bool damaged = oa_page(region, index)->damaged;

			if (damaged && tried_alone)
				return -EIO;
			err = start_read(restore, index);
			tried_alone = damaged && !err;
		} else if (oa_page_state(region, index) == OA_PAGE_READING && !looked_ahead) {
			pgoff_t next = oa_chunk_end(index, restore->ahead_end);

			err = oa_restore_ahead(arena, region, next,
					       min(next + AHEAD_PAGES, restore->ahead_end));
			looked_ahead = true;
		} else if (oa_page_state(region, index) == OA_PAGE_WRITING &&
			   time_after(jiffies, write_deadline)) {
			keep_from_spill(arena, region, index);
		} else {
			err = oa_wait_for_pages(arena, WRITE_PATIENCE / 4);
		}
	}
	return err;
}

int oa_restore_range(struct oa_arena *arena, struct oa_region *region, pgoff_t start, pgoff_t end,
		     enum oa_restore_kind kind, struct objarena_ioc_refusal *refusal)
{
	struct restore restore = { arena, region, kind, refusal, start, end, end };
	int err = 0;

	for (; start < end && !err; start++)
		err = restore_page(&restore, start);
	stop_demanding(&restore);
	return err;
}

int oa_restore_touched(struct oa_arena *arena, struct oa_region *region, pgoff_t index,
		       bool sequential)
{
	struct objarena_ioc_refusal refusal;
	struct restore restore = {
		.arena = arena,
		.region = region,
		.kind = OA_RESTORE_TOUCH,
		.refusal = &refusal,
		.start = oa_region_start(region),
		.end = oa_region_end(region),
		.ahead_end = sequential ? oa_region_end(region) : 0,
	};
	int err;

	oa_swap_token_touch(&arena->swap_token, index);
	err = restore_page(&restore, index);
	stop_demanding(&restore);
	oa_cgroup_put(restore.toucher);
	return err;
}

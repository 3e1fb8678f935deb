// SPDX-License-Identifier: GPL-2.0
/*
 * Moving the folios of one chunk to disk, under their users:
 *
 * 1. Mark them WRITING, so that no later fault maps them.
 * 2. Wait for earlier faults, and unmap them.
 * 3. Give back those that anything still references. Nothing can change the others now.
 * 4. Write those that differ from their copy.
 * 5. Free them and mark them SPILLED, in one step under the lock.
 */

#include "spill.h"
#include "arena.h"
#include "cgroup.h"
#include "folio.h"
#include "pagecache.h"
#include "pin.h"
#include "region.h"
#include "wait.h"

#include <linux/delay.h>
#include <linux/sched/mm.h>

/* Most references pass within microseconds. The waits double from half a millisecond. */
#define BUSY_TRIES 6

enum fate {
	UNCHANGED,
	CHANGED,
	WRITTEN,
	FAILED,
	BUSY,
	GIVEN_BACK,
};

struct batch {
	struct oa_arena *arena;
	struct oa_region *region;
	bool force;
	struct oa_outcome *outcome;
	struct oa_spill_writer writer;
	long gained;
	int error;
	unsigned int count;
	u8 fates[OA_CHUNK_PAGES];
	struct bio_vec vectors[];
};

static struct folio *folio_at(const struct batch *batch, unsigned int i)
{
	return page_folio(batch->vectors[i].bv_page);
}

static bool is_kept_by_pin(struct oa_region *region, struct folio *folio, bool force)
{
	return !force && oa_pin_first(region, folio->index, oa_folio_end(folio));
}

static bool take_folio(struct batch *batch, struct folio *folio)
{
	/* A file that has failed once may have lost any copy. */
	bool clean = !batch->arena->spill.errors;
	unsigned long unstored = 0;
	pgoff_t index;

	for (index = folio->index; index < oa_folio_end(folio); index++) {
		unstored += !oa_page(batch->region, index)->stored;
		clean &= oa_page(batch->region, index)->clean;
	}
	if (!oa_spill_writer_claim(batch->arena, &batch->writer, unstored,
				   &batch->outcome->refusal))
		return false;
	oa_pages_set_state(batch->region, folio->index, oa_folio_end(folio), OA_PAGE_WRITING);
	batch->fates[batch->count] = clean ? UNCHANGED : CHANGED;
	batch->vectors[batch->count++] = oa_folio_vector(folio);
	return true;
}

static void take_folios(struct batch *batch, const struct oa_piece *piece)
{
	pgoff_t index = piece->start;
	struct folio *folio;

	while (!batch->outcome->refusal.limit &&
	       (folio = oa_region_next_folio(batch->arena, batch->region, &index, piece->end))) {
		if (is_kept_by_pin(batch->region, folio, batch->force))
			batch->outcome->pinned += folio_nr_pages(folio);
		else if (take_folio(batch, folio))
			continue;
		folio_put(folio);
	}
}

static bool is_ours_alone(struct folio *folio)
{
	return !folio_mapped(folio) && folio_ref_count(folio) == folio_nr_pages(folio) + 1 &&
	       !oa_folio_poisoned(folio);
}

static void unmap_folios(struct batch *batch)
{
	oa_pagecache_unmap(batch->arena->mapping, folio_at(batch, 0)->index,
			   oa_folio_end(folio_at(batch, batch->count - 1)));
}

/* A device's pin does not pass soon, and a large pinned buffer would make for many waits. */
static bool may_soon_be_ours(struct batch *batch)
{
	unsigned int i;

	for (i = 0; i < batch->count; i++)
		if (!is_ours_alone(folio_at(batch, i)) &&
		    !folio_maybe_dma_pinned(folio_at(batch, i)))
			return true;
	return false;
}

/* Returns whether any folio stays busy. */
static bool isolate(struct batch *batch)
{
	unsigned int i, tries;
	bool busy = false;

	oa_pagecache_fence(batch->arena->mapping);
	for (i = 0; i < batch->count; i++)
		oa_folio_settle(folio_at(batch, i));
	unmap_folios(batch);
	for (tries = 0; tries < BUSY_TRIES && may_soon_be_ours(batch); tries++) {
		if (tries > 1)
			fsleep(USEC_PER_MSEC / 8 << tries);
		if (tries)
			oa_folio_drain_all();
		else
			oa_folio_drain_local();
		unmap_folios(batch);
	}

	for (i = 0; i < batch->count; i++) {
		if (is_ours_alone(folio_at(batch, i)))
			continue;
		batch->fates[i] = BUSY;
		busy = true;
	}
	smp_rmb(); /* whoever held the last reference wrote before dropping it */
	return busy;
}

static void give_back(struct batch *batch, unsigned int i)
{
	struct folio *folio = folio_at(batch, i);

	oa_pages_set_state(batch->region, folio->index, oa_folio_end(folio), OA_PAGE_RESIDENT);
	batch->fates[i] = GIVEN_BACK;
	folio_put(folio);
}

/* At once, so that their users do not wait for the others' write. */
static void give_back_busy(struct batch *batch)
{
	unsigned int i;

	oa_arena_lock(batch->arena);
	for (i = 0; i < batch->count; i++) {
		if (batch->fates[i] != BUSY)
			continue;
		batch->outcome->busy += folio_nr_pages(folio_at(batch, i));
		give_back(batch, i);
	}
	oa_arena_wake(batch->arena);
	oa_arena_unlock(batch->arena);
}

static void write_run(struct batch *batch, unsigned int first, unsigned int end)
{
	pgoff_t start = folio_at(batch, first)->index, index = start;
	unsigned int i;
	int err;

	for (i = first; i < end; i++)
		for (; index < oa_folio_end(folio_at(batch, i)); index++)
			oa_page(batch->region, index)->checksum =
				oa_checksum(folio_file_page(folio_at(batch, i), index));
	err = oa_io_write(batch->writer.file, batch->region->cgroup->memcg, &batch->vectors[first],
			  end - first, start);
	if (err)
		oa_io_punch(batch->writer.file, start, index);
	batch->error = batch->error ?: err;
	memset(&batch->fates[first], err ? FAILED : WRITTEN, end - first);
}

static void write_changed(struct batch *batch)
{
	unsigned int first, end;

	for (first = 0; first < batch->count; first = end) {
		end = first + 1;
		if (batch->fates[first] != CHANGED)
			continue;
		while (end < batch->count && batch->fates[end] == CHANGED &&
		       folio_at(batch, end)->index == oa_folio_end(folio_at(batch, end - 1)))
			end++;
		write_run(batch, first, end);
	}
}

static void record_copy(struct batch *batch, struct folio *folio, bool stored)
{
	pgoff_t index;

	for (index = folio->index; index < oa_folio_end(folio); index++) {
		struct oa_page *page = oa_page(batch->region, index);

		batch->gained += stored - page->stored;
		page->stored = stored;
		page->clean = false;
	}
}

/*
 * The folio leaves the page cache under the lock, before any fault can see that it is spilled.
 * Removed any later, it could be the folio of a restore, with the writes that were made to it.
 */
static void evict(struct batch *batch, struct folio *folio)
{
	pgoff_t start = folio->index, end = oa_folio_end(folio);

	oa_pagecache_remove(batch->arena->mapping, start, end);
	folio_put(folio);
	oa_pages_mark_spilled(batch->arena, batch->region, start, end);
	batch->outcome->moved += end - start;
	batch->arena->spill.evicted += end - start;
}

static void settle_folio(struct batch *batch, unsigned int i)
{
	struct oa_outcome *outcome = batch->outcome;
	struct oa_region *region = batch->region;
	struct folio *folio = folio_at(batch, i);
	unsigned long pages = folio_nr_pages(folio);
	enum fate fate = batch->fates[i];

	if (fate != UNCHANGED)
		record_copy(batch, folio, fate == WRITTEN);
	if (fate == WRITTEN)
		outcome->written += pages;

	if (!oa_region_live(region)) {
		give_back(batch, i);
	} else if (fate == FAILED) {
		outcome->failed += pages;
		give_back(batch, i);
	} else if (is_kept_by_pin(region, folio, batch->force)) {
		outcome->pinned += pages;
		give_back(batch, i);
	} else if (oa_page_state(region, folio->index) == OA_PAGE_KEPT) {
		outcome->busy += pages;
		give_back(batch, i);
	} else {
		evict(batch, folio);
	}
}

static void report_error(struct batch *batch, int err, unsigned long pages)
{
	struct oa_outcome *outcome = batch->outcome;

	outcome->error = err;
	if (err == -ENOSPC || err == -EDQUOT)
		oa_spill_writer_blame_disk(&batch->writer, &outcome->refusal);
	if (oa_region_live(batch->region))
		oa_event_log_error(batch->arena, OBJARENA_EVENT_WRITE_ERROR, batch->region, pages,
				   err);
}

static void move_folios(struct batch *batch)
{
	unsigned int i;

	oa_arena_unlock(batch->arena);
	if (isolate(batch))
		give_back_busy(batch);
	write_changed(batch);
	oa_arena_lock(batch->arena);

	for (i = 0; i < batch->count; i++)
		if (batch->fates[i] != GIVEN_BACK)
			settle_folio(batch, i);
	batch->arena->spill.written += batch->outcome->written;
	if (batch->error)
		report_error(batch, batch->error, batch->outcome->failed);
}

static int add_records(struct oa_arena *arena, struct oa_region *region)
{
	struct mem_cgroup *previous;

	if (region->records)
		return 0;
	previous = set_active_memcg(region->cgroup->memcg);
	region->records = kvcalloc(region->pages, sizeof(*region->records), OA_GFP_FORCED);
	set_active_memcg(previous);
	if (!region->records)
		return -ENOMEM;
	oa_account_add(&arena->account, OA_RECORD_BYTES, oa_region_record_bytes(region));
	return 0;
}

static int run_batch(struct batch *batch, const struct oa_piece *piece, struct oa_lease *lease)
{
	int err = oa_spill_writer_begin(batch->arena, &batch->writer, lease);

	if (err)
		return err;
	if (batch->arena->spill.dropping) {
		err = -EAGAIN;
	} else if (oa_region_live(batch->region)) {
		err = add_records(batch->arena, batch->region);
		if (!err)
			take_folios(batch, piece);
	}
	if (batch->count)
		move_folios(batch);
	oa_spill_writer_end(batch->arena, &batch->writer, batch->gained);
	if (err != -EAGAIN)
		oa_arena_wake(batch->arena);
	return err;
}

/* Returns false if it did not try, as some of the pages may be KEPT while their copies go. */
static bool try_piece(struct oa_arena *arena, const struct oa_piece *piece, bool force,
		      struct oa_lease *lease, struct oa_outcome *outcome)
{
	unsigned long pages = piece->end - piece->start;
	unsigned long resident = pages -
				 oa_pages_count_spilled(piece->region, piece->start, piece->end);
	struct batch *batch;
	int err;

	if (!resident || !oa_spill_file_usable(arena, &outcome->refusal))
		return true;
	batch = kvzalloc(struct_size(batch, vectors, pages), GFP_KERNEL);
	if (!batch) {
		outcome->failed = resident;
		outcome->error = -ENOMEM;
		return true;
	}
	batch->arena = arena;
	batch->region = piece->region;
	batch->force = force;
	batch->outcome = outcome;
	err = run_batch(batch, piece, lease);
	if (err && err != -ECANCELED && err != -EAGAIN) {
		outcome->failed = resident;
		report_error(batch, err, resident);
	}
	kvfree(batch);
	return err != -EAGAIN;
}

/*
 * After a refusal: whether there may be room after all. @settled is the file's count from before the
 * attempt, and @was_unsettled its state then.
 */
static bool make_space(struct oa_arena *arena, const struct oa_outcome *outcome, u64 settled,
		       bool was_unsettled, bool keeps_copies, struct oa_lease *lease)
{
	struct oa_spill_file *spill = &arena->spill;
	/* A claim that came to nothing would do so again, and must keep nobody trying. */
	bool in_vain = outcome->error || outcome->busy;

	if (in_vain ? spill->punching || spill->dropping : oa_spill_file_unsettled(spill)) {
		oa_wait_for_pages(arena, HZ / 10);
		return true;
	}
	if (!in_vain && (was_unsettled || spill->settled != settled))
		return true;
	return !keeps_copies && spill->quota_bytes && oa_spill_file_drop_copies(arena, lease);
}

/*
 * Drops the lock. For workers only. @outcome starts as zero. Unless it @keeps_copies, it gives up those
 * of restored pages when it needs their space.
 */
void oa_spill_piece(struct oa_arena *arena, const struct oa_piece *piece, bool force,
		    bool keeps_copies, struct oa_lease *lease, struct oa_outcome *outcome)
{
	for (;;) {
		bool was_unsettled = oa_spill_file_unsettled(&arena->spill);
		struct oa_outcome earlier = *outcome;
		u64 settled = arena->spill.settled;
		bool tried;

		*outcome = (struct oa_outcome){};
		tried = try_piece(arena, piece, force, lease, outcome);
		outcome->moved += earlier.moved;
		outcome->written += earlier.written;
		if (!tried)
			oa_wait_for_pages(arena, HZ / 10);
		else if (!outcome->refusal.limit ||
			 !make_space(arena, outcome, settled, was_unsettled, keeps_copies, lease))
			return;
		if (!oa_region_live(piece->region) || oa_lease_over(lease)) {
			outcome->refusal = (struct objarena_ioc_refusal){};
			return;
		}
	}
}

void oa_spill_estimate(struct oa_arena *arena, const struct oa_piece *piece, bool force,
		       struct oa_outcome *outcome)
{
	pgoff_t index = piece->start;
	struct folio *folio;

	if (!oa_spill_file_usable(arena, &outcome->refusal))
		return;
	while ((folio = oa_region_next_folio(arena, piece->region, &index, piece->end))) {
		if (is_kept_by_pin(piece->region, folio, force))
			outcome->pinned += folio_nr_pages(folio);
		else if (oa_folio_looks_busy(folio))
			outcome->busy += folio_nr_pages(folio);
		else
			outcome->moved += folio_nr_pages(folio);
		folio_put(folio);
	}
}

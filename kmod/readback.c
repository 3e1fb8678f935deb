// SPDX-License-Identifier: GPL-2.0
/*
 * Reading one run of spilled pages. The caller adds the folios, so that it is the one to meet a
 * cgroup's limit, and a worker fills them, as the file's locks come before mmap_lock.
 */

#include "readback.h"
#include "arena.h"
#include "cgroup.h"
#include "pagecache.h"
#include "region.h"
#include "warm.h"

#include <linux/file.h>

struct readback {
	struct work_struct work;
	struct oa_arena *arena;
	struct oa_piece piece;
	struct oa_cgroup *payer;
	struct file *file;
	DECLARE_BITMAP(damaged, OA_CHUNK_PAGES); /* from the start of the piece */
};

static int verify(struct readback *readback, struct folio *folio)
{
	const struct oa_piece *piece = &readback->piece;
	pgoff_t index;
	int err = 0;

	for (index = folio->index; index < oa_folio_end(folio); index++) {
		if (oa_checksum(folio_file_page(folio, index)) ==
		    oa_page(piece->region, index)->checksum)
			continue;
		__set_bit(index - piece->start, readback->damaged);
		err = -EBADMSG;
	}
	return err;
}

static int read_folios(struct readback *readback, struct bio_vec *vectors)
{
	const struct oa_piece *piece = &readback->piece;
	pgoff_t index = piece->start;
	unsigned int i, count = 0;
	int err = 0, bad = 0;

	while (index < piece->end && !err) {
		struct folio *folio = oa_folio_get(readback->arena->mapping, index);

		/* Only a hardware fault takes a folio away. */
		if (!folio) {
			err = -EHWPOISON;
			break;
		}
		oa_folio_settle(folio);
		vectors[count++] = oa_folio_vector(folio);
		index = oa_folio_end(folio);
	}
	err = err   ?:
		      oa_io_read(readback->file, readback->payer->memcg, vectors, count,
				 piece->start);
	for (i = 0; i < count && !err; i++)
		bad = verify(readback, page_folio(vectors[i].bv_page)) ?: bad;
	err = err ?: bad;
	for (i = 0; i < count; i++) {
		if (!err)
			folio_mark_uptodate(page_folio(vectors[i].bv_page));
		put_page(vectors[i].bv_page);
	}
	return err;
}

static void mark_damaged(struct readback *readback, int err)
{
	const struct oa_piece *piece = &readback->piece;
	unsigned long page, pages = piece->end - piece->start;

	readback->arena->spill.last_read_error = err;
	if (bitmap_empty(readback->damaged, pages))
		bitmap_fill(readback->damaged, pages);
	for_each_set_bit(page, readback->damaged, pages)
		oa_page(piece->region, piece->start + page)->damaged = true;
	oa_event_log_error(readback->arena, OBJARENA_EVENT_READ_ERROR, piece->region,
			   bitmap_weight(readback->damaged, pages), err);
}

static void count_overshoot(struct oa_arena *arena)
{
	long overshoot = arena->totals.resident - arena->budget;

	if (overshoot <= 0)
		return;
	arena->overshoots++;
	arena->peak_overshoot = max_t(unsigned long, arena->peak_overshoot, overshoot);
}

/* Leaves the pages from @start to @end as they were. */
static void abandon(struct oa_arena *arena, struct oa_region *region, pgoff_t start, pgoff_t end)
{
	if (start == end)
		return;
	oa_pagecache_remove(arena->mapping, start, end);
	oa_pages_set_state(region, start, end, OA_PAGE_SPILLED);
	arena->reserved -= end - start;
	oa_arena_wake(arena);
}

static void finish(struct readback *readback, int err)
{
	const struct oa_piece *piece = &readback->piece;
	struct oa_arena *arena = readback->arena;
	struct oa_region *region = piece->region;

	if (err && oa_region_live(region))
		mark_damaged(readback, err);
	if (err || !oa_region_live(region)) {
		abandon(arena, region, piece->start, piece->end);
	} else {
		arena->reserved -= piece->end - piece->start;
		arena->spill.restored += piece->end - piece->start;
		oa_pages_mark_restored(region, piece->start, piece->end, readback->payer);
		count_overshoot(arena);
		oa_autospill_check(arena);
		oa_idle_schedule(arena);
		oa_arena_wake(arena);
	}
	readback->payer->reads--;
	oa_cgroup_put(readback->payer);
	oa_region_unuse(arena, region);
}

static void run_readback(struct work_struct *work)
{
	struct readback *readback = container_of(work, struct readback, work);
	struct oa_arena *arena = readback->arena;
	struct bio_vec *vectors;
	int err;

	oa_deposit_add_thread(&arena->deposit);
	vectors = kvmalloc_array(readback->piece.end - readback->piece.start, sizeof(*vectors),
				 GFP_KERNEL);
	err = vectors ? read_folios(readback, vectors) : -ENOMEM;
	kvfree(vectors);
	oa_io_put(readback->file);

	oa_arena_lock(arena);
	finish(readback, err);
	oa_arena_unlock(arena);
	oa_deposit_remove_thread(&arena->deposit);
	kfree(readback);
}

/* Drops the lock, and leaves it dropped. Returns how far it got. */
static pgoff_t add_folios(struct oa_arena *arena, const struct oa_piece *piece,
			  struct oa_cgroup *payer, enum oa_effort effort,
			  struct objarena_ioc_refusal *refusal)
{
	pgoff_t index = piece->start;
	struct folio *folio;

	atomic_long_add(piece->end - piece->start, &payer->promised);
	oa_arena_unlock(arena);
	while (index < piece->end && (folio = oa_folio_add(arena->mapping, index, piece->end,
							   payer->memcg, effort, false, refusal))) {
		index = oa_folio_end(folio);
		folio_put(folio);
	}
	oa_folio_drain_local();
	atomic_long_sub(piece->end - piece->start, &payer->promised);
	return index;
}

/* For one that was never queued. */
static void cancel(struct oa_arena *arena, void *object)
{
	struct readback *readback = object;

	abandon(arena, readback->piece.region, readback->piece.start, readback->piece.end);
	readback->payer->reads--;
	oa_cgroup_put(readback->payer);
	kfree(readback);
}

/*
 * Starts to read a @piece that is all SPILLED, whatever the budget says, or as much of it as @payer
 * gets memory for. -ENOMEM comes with a @refusal. Drops the lock.
 */
int oa_readback_start(struct oa_arena *arena, const struct oa_piece *piece, struct oa_cgroup *payer,
		      enum oa_effort effort, struct objarena_ioc_refusal *refusal)
{
	struct readback *readback = kzalloc(sizeof(*readback), OA_GFP_FORCED);
	struct oa_region *region = piece->region;
	pgoff_t end;
	int err;

	if (!readback) {
		oa_blame_memory(payer->memcg, 1, refusal);
		return -ENOMEM;
	}
	oa_pages_set_state(region, piece->start, piece->end, OA_PAGE_READING);
	arena->reserved += piece->end - piece->start;
	oa_warm_fit(arena, 0);
	readback->payer = oa_cgroup_get(payer);
	payer->reads++;
	readback->piece = *piece;
	end = add_folios(arena, piece, payer, effort, refusal);

	err = oa_arena_lock_killable(arena);
	/* Only while a region lives is its arena sure to have a file, and to take work. */
	if (!err && !oa_region_live(region))
		err = -ESTALE;
	if (err || end == piece->start) {
		oa_errand_undo(arena, cancel, readback);
		return err ?: -ENOMEM;
	}

	abandon(arena, region, end, piece->end);
	oa_region_use(region);
	readback->arena = arena;
	readback->piece.end = end;
	readback->file = get_file(arena->spill.target.file);
	INIT_WORK(&readback->work, run_readback);
	queue_work(arena->readers, &readback->work);
	return 0;
}

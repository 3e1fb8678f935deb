// SPDX-License-Identifier: GPL-2.0
/* The space in an arena's spill file: claimed under the quota, and returned when regions die. */

#include "spill_file.h"
#include "arena.h"
#include "region.h"

#include <linux/file.h>
#include <linux/statfs.h>

/* For the filesystem's own records of what we write. */
#define DISK_SLACK oa_pages(SZ_1M)
/* Each search for copies walks the regions. */
#define DROP_AT_ONCE oa_pages(SZ_64M)

static unsigned long count_stored(const struct oa_region *region)
{
	unsigned long i, stored = 0;

	for (i = 0; i < region->pages; i++)
		stored += region->records[i].stored;
	return stored;
}

static void free_stored(struct oa_arena *arena, struct oa_region *region)
{
	arena->spill.stored -= count_stored(region);
	oa_region_free(arena, region);
}

/* Drops the lock. */
static void punch(struct oa_arena *arena, pgoff_t start, pgoff_t end, struct oa_lease *lease)
{
	struct file *file = get_file(arena->spill.target.file);

	oa_arena_unlock(arena);
	if (!oa_io_begin_writes(file, lease)) {
		oa_io_punch(file, start, end);
		file_end_write(file);
	}
	oa_io_put(file);
	oa_arena_lock(arena);
}

/* A region keeps its addresses until then, or the punch could hit its successor's pages. */
static void punch_forgotten(struct work_struct *work)
{
	struct oa_arena *arena = container_of(work, struct oa_arena, spill.punch_work);
	struct oa_spill_file *spill = &arena->spill;
	struct oa_region *region;

	oa_arena_lock_in_worker(arena);
	while ((region = list_first_entry_or_null(&spill->forgotten, struct oa_region, link))) {
		if (spill->target.file)
			punch(arena, oa_region_start(region), oa_region_end(region),
			      &spill->punch_lease);
		list_del(&region->link);
		free_stored(arena, region);
		oa_arena_wake(arena);
		cond_resched();
	}
	spill->punching = false;
	oa_arena_wake(arena);
	oa_arena_unlock_in_worker(arena);
}

/* Frees a dead region that has records, and no page left. */
void oa_spill_file_forget(struct oa_arena *arena, struct oa_region *region)
{
	struct oa_spill_file *spill = &arena->spill;

	if (!spill->target.file || !count_stored(region)) {
		free_stored(arena, region);
		return;
	}
	list_add_tail(&region->link, &spill->forgotten);
	if (!spill->punching)
		queue_work(arena->workers, &spill->punch_work);
	spill->punching = true;
}

/* The first run of RESIDENT pages in one chunk, at @from or above, of which any has a copy. */
static bool find_copies(struct oa_region *region, pgoff_t from, pgoff_t *start, pgoff_t *end)
{
	if (!region->records || !oa_region_resident(region))
		return false;
	for (*start = from; *start < oa_region_end(region); *start = max(*end, *start + 1)) {
		pgoff_t limit = oa_chunk_end(*start, oa_region_end(region));
		bool stored = false;

		for (*end = *start; *end < limit && oa_page_state(region, *end) == OA_PAGE_RESIDENT;
		     ++*end)
			stored |= oa_page(region, *end)->stored;
		if (stored)
			return true;
	}
	return false;
}

/* The pages stay mapped, but no spill may write them during the punch. */
static unsigned long drop_copies(struct oa_arena *arena, struct oa_region *region, pgoff_t start,
				 pgoff_t end, struct oa_lease *lease)
{
	unsigned long dropped = 0;
	pgoff_t index;

	for (index = start; index < end; index++) {
		struct oa_page *page = oa_page(region, index);

		dropped += page->stored;
		page->stored = false;
		page->clean = false;
		page->state = OA_PAGE_KEPT;
	}
	punch(arena, start, end, lease);
	oa_pages_set_state(region, start, end, OA_PAGE_RESIDENT);
	arena->spill.stored -= dropped;
	return dropped;
}

/* Gives up some copies of restored pages, to make room for others. Drops the lock. */
bool oa_spill_file_drop_copies(struct oa_arena *arena, struct oa_lease *lease)
{
	struct oa_spill_file *spill = &arena->spill;
	unsigned long dropped = 0;
	struct oa_region *region;
	pgoff_t start, end;

	if (spill->stored <= arena->totals.spilled)
		return false;
	spill->dropping++;
	spill->writers++;
	for (region = oa_region_from(arena, 0); region && dropped < DROP_AT_ONCE;
	     region = oa_region_from(arena, end)) {
		oa_region_use(region);
		end = oa_region_start(region);
		while (dropped < DROP_AT_ONCE && oa_region_live(region) &&
		       find_copies(region, end, &start, &end))
			dropped += drop_copies(arena, region, start, end, lease);
		end = oa_region_end(region);
		oa_region_unuse(arena, region);
		cond_resched();
	}
	spill->writers--;
	spill->dropping--;
	oa_arena_wake(arena);
	return dropped;
}

void oa_spill_file_init(struct oa_spill_file *spill)
{
	spill->quota_bytes = OBJARENA_IOC_QUOTA_AUTO;
	INIT_LIST_HEAD(&spill->forgotten);
	INIT_WORK(&spill->punch_work, punch_forgotten);
}

static void forget_copies(struct oa_arena *arena, struct oa_region *region)
{
	unsigned long i;

	arena->spill.stored -= count_stored(region);
	for (i = 0; i < region->pages; i++) {
		region->records[i].stored = false;
		region->records[i].clean = false;
	}
}

/* Leaves the former file in @target. */
int oa_spill_file_replace(struct oa_arena *arena, struct oa_spill_target *target)
{
	struct oa_region *region;

	if (arena->totals.spilled || arena->spill.writers)
		return -EBUSY;
	oa_for_each_region(arena, region)
		if (region->records)
			forget_copies(arena, region);
	swap(arena->spill.target, *target);
	return 0;
}

/* A writer drops its reference under the lock, and so must not have the last. See oa_io_put(). */
void oa_spill_file_close(struct oa_arena *arena)
{
	struct oa_spill_file *spill = &arena->spill;

	WRITE_ONCE(spill->punch_lease.cancelled, true);
	if (current->flags & PF_KTHREAD || spill->writers)
		swap(spill->closing, spill->target.file);
	oa_spill_target_close(&spill->target);
}

void oa_spill_file_finish_close(struct oa_spill_file *spill)
{
	if (spill->closing)
		oa_io_close(spill->closing);
}

bool oa_spill_file_usable(const struct oa_arena *arena, struct objarena_ioc_refusal *refusal)
{
	if (!arena->spill.target.file)
		oa_refuse(refusal, OBJARENA_LIMIT_NO_SPILL_FILE, 0, 0);
	else if (!arena->spill.quota_bytes)
		oa_refuse(refusal, OBJARENA_LIMIT_SPILL_QUOTA, 0, arena->spill.stored);
	else
		return true;
	return false;
}

static int prepare(struct oa_spill_writer *writer, unsigned long span, struct oa_lease *lease)
{
	struct kstatfs disk;
	int err = oa_io_resize(writer->file, span, lease);

	err = err ?: vfs_statfs(&writer->file->f_path, &disk);
	if (err)
		return err;
	writer->disk_free = disk.f_bavail * disk.f_bsize >> PAGE_SHIFT;
	writer->disk_size = disk.f_blocks * disk.f_bsize >> PAGE_SHIFT;
	return oa_io_begin_writes(writer->file, lease);
}

/*
 * Drops the lock. It comes before any page is taken from its users, as a write(2) from that page may
 * be what a freeze of the filesystem is waiting for.
 */
int oa_spill_writer_begin(struct oa_arena *arena, struct oa_spill_writer *writer,
			  struct oa_lease *lease)
{
	int err;

	*writer = (struct oa_spill_writer){ .file = get_file(arena->spill.target.file),
					    .settled = arena->spill.settled };
	arena->spill.writers++;
	oa_arena_unlock(arena);
	err = prepare(writer, arena->span, lease);
	oa_arena_lock(arena);
	if (err) {
		arena->spill.writers--;
		fput(writer->file);
	}
	return err;
}

void oa_spill_writer_blame_disk(const struct oa_spill_writer *writer,
				struct objarena_ioc_refusal *refusal)
{
	oa_refuse(refusal, OBJARENA_LIMIT_DISK, writer->disk_size,
		  writer->disk_size - writer->disk_free);
}

bool oa_spill_writer_claim(struct oa_arena *arena, struct oa_spill_writer *writer,
			   unsigned long pages, struct objarena_ioc_refusal *refusal)
{
	struct oa_spill_file *spill = &arena->spill;
	unsigned long unseen = spill->claimed - writer->settled;
	unsigned long keep_free = writer->disk_size / OBJARENA_AUTO_QUOTA_DIVISOR;

	if (!pages)
		return true;
	if (oa_bytes(spill->stored + pages) > spill->quota_bytes) {
		oa_refuse(refusal, OBJARENA_LIMIT_SPILL_QUOTA, spill->quota_bytes >> PAGE_SHIFT,
			  spill->stored);
		return false;
	}
	if (spill->quota_bytes == OBJARENA_IOC_QUOTA_AUTO &&
	    unseen + pages + keep_free + DISK_SLACK > writer->disk_free) {
		oa_refuse(refusal, OBJARENA_LIMIT_DISK, writer->disk_size - keep_free,
			  writer->disk_size - writer->disk_free + unseen);
		return false;
	}
	spill->stored += pages;
	spill->claimed += pages;
	writer->claims += pages;
	return true;
}

/* @gained is by how many pages those marked as stored have grown. */
void oa_spill_writer_end(struct oa_arena *arena, struct oa_spill_writer *writer, long gained)
{
	arena->spill.stored += gained - writer->claims;
	arena->spill.settled += writer->claims;
	arena->spill.writers--;
	file_end_write(writer->file);
	fput(writer->file);
}

// SPDX-License-Identifier: GPL-2.0
/* Mappings and their faults. A fault maps all that it can of its chunk, and never another region. */

#include "fault.h"
#include "arena.h"
#include "client.h"
#include "folio.h"
#include "pagecache.h"
#include "region.h"
#include "restore.h"

#include <linux/file.h>

/* The pages around @index that may be mapped. They are whole folios. */
static void find_run(const struct oa_region *region, pgoff_t index, pgoff_t *start, pgoff_t *end)
{
	pgoff_t lowest = max(oa_region_start(region), round_down(index, OA_CHUNK_PAGES));
	pgoff_t highest = oa_chunk_end(index, oa_region_end(region));

	*start = region->records ? index : lowest;
	*end = region->records ? index : highest;
	while (*start > lowest && oa_page_mappable(region, *start - 1))
		--*start;
	while (*end < highest && oa_page_mappable(region, *end))
		++*end;
}

/* Some kernels lose the dirty bit of a PMD, so a page counts as changed once it can be written. */
static void note_writable(struct vm_area_struct *vma, struct oa_region *region, pgoff_t start,
			  pgoff_t end)
{
	if (!region->records || !(vma->vm_flags & VM_SHARED) || !(vma->vm_flags & VM_MAYWRITE))
		return;
	for (; start < end; start++)
		oa_page(region, start)->clean = false;
}

static vm_fault_t map_run(struct vm_fault *vmf, pgoff_t start, pgoff_t end)
{
	struct vm_area_struct *vma = vmf->vma;
	unsigned long table = vmf->address & PMD_MASK;
	unsigned long from = max(table, vma->vm_start), to = min(table + PMD_SIZE, vma->vm_end);

	return filemap_map_pages(vmf, max(start, linear_page_index(vma, from)),
				 min(end - 1, linear_page_index(vma, to - 1)));
}

/* The caller maps or copies the page with its folio locked, which a spill waits for. */
static vm_fault_t hand_back_page(struct vm_fault *vmf, struct address_space *mapping)
{
	struct folio *folio = oa_folio_get(mapping, vmf->pgoff);

	/* The region has died meanwhile, or a hardware fault took the page. */
	if (!folio)
		return VM_FAULT_SIGBUS;
	if (folio_lock_killable(folio)) {
		folio_put(folio);
		return VM_FAULT_SIGBUS;
	}
	if (folio->mapping == mapping && folio_contains(folio, vmf->pgoff) &&
	    folio_test_uptodate(folio)) {
		vmf->page = folio_file_page(folio, vmf->pgoff);
		return VM_FAULT_LOCKED;
	}
	folio_unlock(folio);
	folio_put(folio);
	return VM_FAULT_NOPAGE;
}

/* Called under both locks, and drops the arena's. */
static vm_fault_t map_resident(struct vm_fault *vmf, struct oa_arena *arena,
			       struct oa_region *region)
{
	bool copies = vmf->flags & FAULT_FLAG_WRITE && !(vmf->vma->vm_flags & VM_SHARED);
	pgoff_t start, end;

	find_run(region, vmf->pgoff, &start, &end);
	note_writable(vmf->vma, region, start, end);
	region->mapped_privately |= !(vmf->vma->vm_flags & VM_SHARED);
	oa_arena_unlock(arena);
	return (copies ? 0 : map_run(vmf, start, end)) ?: hand_back_page(vmf, arena->mapping);
}

static vm_fault_t to_fault_result(int err)
{
	if (!err || err == -ESTALE)
		return 0;
	return err == -ENOMEM ? VM_FAULT_OOM : VM_FAULT_SIGBUS;
}

/* Called under the arena's lock, and drops it. Returns 0 if the caller should look again. */
static vm_fault_t wait_for_page(struct vm_fault *vmf, struct oa_arena *arena,
				struct oa_region *region, bool sequential)
{
	bool retries = fault_flag_allow_retry_first(vmf->flags);
	struct file *file;
	int err;

	if (retries && vmf->flags & FAULT_FLAG_RETRY_NOWAIT) {
		oa_arena_unlock(arena);
		return VM_FAULT_RETRY;
	}
	/* The mapping, and with it the arena, may go as soon as its lock is dropped. */
	file = get_file(vmf->vma->vm_file);
	if (retries)
		release_fault_lock(vmf);
	oa_region_use(region);
	err = oa_restore_touched(arena, region, vmf->pgoff, sequential);
	oa_region_unuse(arena, region);
	oa_arena_unlock_if_held(arena);
	fput(file);
	return retries ? VM_FAULT_RETRY | VM_FAULT_MAJOR : to_fault_result(err);
}

/* Whether the fault has just moved on to the chunk after the last. */
static bool is_sequential(struct oa_region *region, pgoff_t index)
{
	u32 chunk = (index >> OA_CHUNK_ORDER) - (oa_region_start(region) >> OA_CHUNK_ORDER);
	bool sequential = chunk == region->next_chunk;

	region->next_chunk = chunk + 1;
	return sequential && region->spilled;
}

/* If the task is killed meanwhile, SIGKILL comes before the SIGBUS of its fault. */
static int take_locks(struct oa_arena *arena)
{
	if (down_read_killable(&arena->mapping->invalidate_lock))
		return -EINTR;
	if (!oa_arena_lock_killable(arena))
		return 0;
	filemap_invalidate_unlock_shared(arena->mapping);
	return -EINTR;
}

/* NULL if there is none, or if the mapping was copied to a process that can hold nothing. */
static struct oa_region *region_to_map(struct vm_fault *vmf, struct oa_arena *arena)
{
	if (oa_client_serves(vmf->vma->vm_file->private_data, vmf->vma->vm_mm))
		return oa_region_at(arena, vmf->pgoff);
	pr_warn_ratelimited(
		"%*pE (pid %d) touched arena %llu in a process that is not its client (make that process with fork(), not _Fork() or clone())\n",
		(int)strnlen(current->comm, TASK_COMM_LEN), current->comm, task_tgid_nr(current),
		arena->id);
	return NULL;
}

static vm_fault_t try_fault(struct vm_fault *vmf, struct oa_arena *arena)
{
	struct oa_region *region;
	vm_fault_t result;
	bool sequential;
	int err;

	if (take_locks(arena))
		return VM_FAULT_SIGBUS;
	region = region_to_map(vmf, arena);
	if (!region) {
		oa_arena_unlock(arena);
		filemap_invalidate_unlock_shared(arena->mapping);
		return VM_FAULT_SIGBUS;
	}
	oa_idle_touch(arena, region);
	sequential = is_sequential(region, vmf->pgoff);
	if (!sequential && oa_page_mappable(region, vmf->pgoff)) {
		result = map_resident(vmf, arena, region);
		filemap_invalidate_unlock_shared(arena->mapping);
		return result;
	}

	filemap_invalidate_unlock_shared(arena->mapping);
	if (!oa_page_mappable(region, vmf->pgoff))
		return wait_for_page(vmf, arena, region, sequential);
	oa_region_use(region);
	err = oa_restore_beyond(arena, region, vmf->pgoff);
	oa_region_unuse(arena, region);
	oa_arena_unlock_if_held(arena);
	return to_fault_result(err);
}

static vm_fault_t handle_fault(struct vm_fault *vmf)
{
	struct oa_arena *arena = oa_file_arena(vmf->vma->vm_file);
	vm_fault_t result;

	do {
		result = try_fault(vmf, arena);
	} while (!result);
	return result;
}

/*
 * This may not sleep, and so cannot ask the ledger: handle_fault() maps the neighbours instead. That
 * it exists lets faults run under the VMA's lock alone.
 */
static vm_fault_t map_no_pages(struct vm_fault *vmf, pgoff_t first, pgoff_t last)
{
	return 0;
}

static const struct vm_operations_struct vm_operations = {
	.fault = handle_fault,
	.map_pages = map_no_pages,
};

int oa_mmap(struct file *file, struct vm_area_struct *vma)
{
	unsigned long span = oa_file_arena(file)->span;

	if (!oa_client_is_caller(file->private_data))
		return -ENOTCONN;
	if (vma->vm_pgoff > span || vma_pages(vma) > span - vma->vm_pgoff)
		return -ERANGE;

	if ((vma->vm_flags & (VM_SHARED | VM_WRITE)) == VM_SHARED)
		vm_flags_clear(vma, VM_MAYWRITE);
	/*
	 * A core dump would restore all that is spilled, and walk the whole span. VM_DONTEXPAND also
	 * keeps MADV_COLLAPSE from mapping a folio without a fault.
	 */
	vm_flags_set(vma, VM_DONTDUMP | VM_DONTEXPAND);
	vma->vm_ops = &vm_operations;
	return 0;
}

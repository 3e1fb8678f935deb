/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_SPILL_FILE_H
#define OBJARENA_SPILL_FILE_H

#include "spill_io.h"
#include "spill_target.h"

struct oa_spill_file {
	struct oa_spill_target target;
	struct file *closing; /* after the arena's end, until its workers have gone */
	u64 quota_bytes;
	unsigned long stored; /* pages that have space in the file, or a claim to it */
	unsigned int writers;
	u64 claimed; /* pages, ever */
	u64 settled; /* of those, the ones whose write has ended */

	struct list_head forgotten; /* dead regions whose space has yet to be returned */
	bool punching;
	unsigned int dropping; /* workers that are giving up copies */
	struct work_struct punch_work;
	struct oa_lease punch_lease;

	u64 evicted;
	u64 written;
	u64 restored;
	u64 errors;
	int last_read_error;
};

/* One worker's use of the file, which keeps its filesystem from being frozen. */
struct oa_spill_writer {
	struct file *file;
	unsigned long claims;
	unsigned long disk_free;
	unsigned long disk_size;
	u64 settled; /* before the disk was measured */
};

/* Whether work in progress will change how much room there seems to be. */
static inline bool oa_spill_file_unsettled(const struct oa_spill_file *spill)
{
	return spill->punching || spill->dropping || spill->claimed != spill->settled;
}

void oa_spill_file_init(struct oa_spill_file *spill);
int oa_spill_file_replace(struct oa_arena *arena, struct oa_spill_target *target);
void oa_spill_file_close(struct oa_arena *arena);
void oa_spill_file_finish_close(struct oa_spill_file *spill);
void oa_spill_file_forget(struct oa_arena *arena, struct oa_region *region);
bool oa_spill_file_drop_copies(struct oa_arena *arena, struct oa_lease *lease);
bool oa_spill_file_usable(const struct oa_arena *arena, struct objarena_ioc_refusal *refusal);

int oa_spill_writer_begin(struct oa_arena *arena, struct oa_spill_writer *writer,
			  struct oa_lease *lease);
bool oa_spill_writer_claim(struct oa_arena *arena, struct oa_spill_writer *writer,
			   unsigned long pages, struct objarena_ioc_refusal *refusal);
void oa_spill_writer_end(struct oa_arena *arena, struct oa_spill_writer *writer, long gained);
void oa_spill_writer_blame_disk(const struct oa_spill_writer *writer,
				struct objarena_ioc_refusal *refusal);

#endif

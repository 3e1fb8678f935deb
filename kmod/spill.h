/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_SPILL_H
#define OBJARENA_SPILL_H

#include "spill_io.h"

/* What became of the pages that some work was to move. */
struct oa_outcome {
	unsigned long moved;
	unsigned long written;
	unsigned long pinned;
	unsigned long busy;
	unsigned long failed;
	int error; /* the first */
	struct objarena_ioc_refusal refusal; /* why it makes no sense to go on */
};

/* The pages of one region in one chunk, or some of them. The caller has a use of the region. */
struct oa_piece {
	struct oa_region *region;
	pgoff_t start;
	pgoff_t end;
};

void oa_spill_piece(struct oa_arena *arena, const struct oa_piece *piece, bool force,
		    bool keeps_copies, struct oa_lease *lease, struct oa_outcome *outcome);
void oa_spill_estimate(struct oa_arena *arena, const struct oa_piece *piece, bool force,
		       struct oa_outcome *outcome);

#endif

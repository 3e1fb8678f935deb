/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_SWEEP_H
#define OBJARENA_SWEEP_H

#include "plan.h"
#include "spill.h"

#include <linux/xarray.h>

/* One pass over the regions of a plan. All of it is under the arena's lock. */
struct oa_sweep {
	struct oa_arena *arena;
	struct oa_scope scope;
	unsigned long goal;
	bool force;
	bool dry_run;
	bool for_touch; /* goes on when the file is full */
	bool spares_token; /* passes over the swap token's chunks */
	u64 orphan_ns; /* for a release: the least */
	struct oa_lease lease;

	struct oa_plan plan;
	struct oa_outcome outcome;
	unsigned long warm;
	unsigned long held;
	unsigned long young;
	unsigned long regions_moved;

	unsigned long position; /* in the plan */
	pgoff_t next; /* in that region, or 0 for its start */
	u64 last_moved_id;
	unsigned long in_flight;
	unsigned int errors_in_a_row;
	struct xarray counted; /* by id: the regions that a dry run would have released */
};

bool oa_sweep_lacks_space(const struct oa_sweep *sweep);
bool oa_sweep_is_stopped(const struct oa_sweep *sweep);
void oa_sweep_run(struct oa_sweep *sweep);
void oa_sweep_log(const struct oa_sweep *sweep, enum objarena_event_kind kind);

#endif

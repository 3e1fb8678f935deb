/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Asking the arena for a region.
 *
 * A process that has slabs may itself be what fills the arena, and only it can tell which of them
 * are empty. So it trims before it fails or waits, and waits in slices with a trim between them.
 */
#ifndef OA_REGION_H
#define OA_REGION_H

#include "arena.h"

struct oa_region_request {
	size_t block_size; /* what the caller asked for */
	const struct objarena_alloc_options *options;
	uint32_t ledger_site;

	/* For a slab; else zero. */
	uint32_t slot_size;
	size_t slab_length;
	size_t least_slab_length; /* to settle for, when room is short */

	/* Starts zero. */
	enum {
		OA_REGION_FIRST,
		OA_REGION_SLICES,
		OA_REGION_LAST
	} stage;
	int64_t timeout_ms;
	struct objarena_ioc_wait wait;
};

/*
 * Returns 0, or -errno with the sentence recorded; or -EAGAIN after a trim, which may have freed a
 * slot that will do. If not, call again.
 */
int oa_region_try(struct objarena *arena, struct oa_region_request *request,
		  struct objarena_ioc_block *region);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_RELIEF_H
#define OBJARENA_RELIEF_H

#include "autospill.h"

/* One instruction can need this many chunks at once: a copy whose two ends each cross a boundary. */
#define OA_TOKEN_CHUNKS 4

struct oa_shortfall;

/* As the kernel's swap token once did, this lets one task at a time get on while others thrash. */
struct oa_swap_token {
	pid_t holder;
	unsigned int touches; /* in this turn */
	u64 expiry;
	pgoff_t chunk_ends[OA_TOKEN_CHUNKS]; /* of the last touches, or 0 */
	unsigned int oldest;
};

/* One touch's round of the arenas that could spill for it. It starts as zero. */
struct oa_relief {
	struct oa_demand demand;
	struct oa_arena *asked; /* a reference */
	u64 evicted; /* its count, when it was last seen to move */
	unsigned long deadline;

	bool begun;
	bool wrapped;
	u64 last_id; /* the round ends with this arena */
	u64 reached_id;
};

int oa_relief_wait(struct oa_relief *relief, struct oa_cgroup *payer, unsigned long pages,
		   const struct oa_shortfall *shortfall);
void oa_relief_end(struct oa_relief *relief);

void oa_swap_token_touch(struct oa_swap_token *token, pgoff_t index);
void oa_swap_token_renew(struct oa_swap_token *token);
bool oa_swap_token_spares(const struct oa_swap_token *token, pgoff_t index);

#endif

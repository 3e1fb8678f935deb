/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Sites. A site has an id in this process, whatever the arena, and another in the ledger of each arena
 * where it was used. Both stay valid until the calling thread resolves another site, since sweep.h
 * may then end them. Results are an id, or -errno with the sentence recorded.
 */
#ifndef OA_SITE_H
#define OA_SITE_H

#include <objarena.h>

struct oa_entry;

/* 0 until the site's first use. Threads may race to set it, and then set the same value. */
static inline uint32_t oa_site_cached_id(const struct objarena_site *site)
{
	return __atomic_load_n(&site->id, __ATOMIC_ACQUIRE);
}

/* The process's id for @site under the calling thread's tag. Sets oa_thread.site. */
int oa_site_resolve(struct objarena_site *site);

/* The ledger's id for the site that the thread resolved last. */
int oa_site_in_ledger(struct objarena *arena);

/* Both steps in one. */
int oa_site_record(struct objarena *arena, struct objarena_site *site);

/* Returns whether the ledger knew @site, which has no use. Under the lock. */
bool oa_site_forget_in_ledger(struct objarena *arena, const struct oa_entry *site);

#endif

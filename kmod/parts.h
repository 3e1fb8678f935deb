/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_PARTS_H
#define OBJARENA_PARTS_H

#include "hold.h"

/* A message that is ready to be sent, and can still be taken back. Valid under the lock. */
struct oa_parcel {
	struct oa_client *sender;
	struct objarena_ioc_block *names;
	unsigned int count;
	struct oa_holder *carrier; /* these three describe the new holds */
	enum objarena_hold_kind kind;
	struct oa_site *site;

	/* Set by oa_parcel_pack(). */
	struct oa_hold **sources; /* the sender's hold for each name */
	struct list_head parts; /* the carrier's holds */
	u64 bytes; /* as they count towards a queue's bound */
};

int oa_parcel_pack(struct oa_parcel *parcel);
void oa_parcel_cancel(struct oa_parcel *parcel);
void oa_parcel_commit(struct oa_parcel *parcel);

unsigned int oa_parts_count(struct oa_hold *first);
bool oa_part_reserve(struct oa_hold *part, struct oa_holder *receiver, struct oa_site *site);

#endif

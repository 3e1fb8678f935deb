// SPDX-License-Identifier: GPL-2.0
/*
 * Messages in parts, for queues and tickets. All that can fail is done first, and the lock is kept from then until the last
 * part has moved, so nobody ever sees some parts without the others.
 */

#include "parts.h"
#include "lookup.h"
#include "queue.h"

static int pack_part(struct oa_parcel *parcel, unsigned int index)
{
	const struct objarena_ioc_block *name = &parcel->names[index];
	struct oa_hold *part, *source = oa_hold_take(parcel->sender, name);

	if (IS_ERR(source))
		return PTR_ERR(source);
	part = oa_hold_new(source->block, parcel->carrier, parcel->site, parcel->kind,
			   source->writable);
	if (IS_ERR(part)) {
		oa_hold_settle(parcel->sender, source, name->flags, PTR_ERR(part));
		return PTR_ERR(part);
	}
	source->leaving |= !(name->flags & OBJARENA_IOC_BLOCK_KEEP);
	parcel->sources[index] = source;
	part->continued = index + 1 < parcel->count;
	list_add_tail(&part->queue_link, &parcel->parts);
	parcel->bytes += oa_part_bytes(part);
	return 0;
}

/* From the last to the first, since a later part may name the hold that an earlier one entered. */
static void unpack(struct oa_parcel *parcel, unsigned int packed)
{
	while (packed--) {
		struct oa_hold *part = list_last_entry(&parcel->parts, struct oa_hold, queue_link);

		list_del(&part->queue_link);
		oa_hold_drop(part);
		parcel->sources[packed]->leaving = false;
		oa_hold_settle(parcel->sender, parcel->sources[packed], parcel->names[packed].flags,
			       -ECANCELED);
	}
	kfree(parcel->sources);
}

/* On success, cancel or commit the parcel. */
int oa_parcel_pack(struct oa_parcel *parcel)
{
	unsigned int i;
	int err;

	INIT_LIST_HEAD(&parcel->parts);
	parcel->sources = kmalloc_array(parcel->count, sizeof(*parcel->sources), OA_GFP_FORCED);
	if (!parcel->sources)
		return -ENOMEM;
	for (i = 0; i < parcel->count; i++) {
		err = pack_part(parcel, i);
		if (err) {
			unpack(parcel, i);
			return err;
		}
	}
	return 0;
}

void oa_parcel_cancel(struct oa_parcel *parcel)
{
	unpack(parcel, parcel->count);
}

/* Drops the holds that the sender does not keep, and leaves the parts to the caller. */
void oa_parcel_commit(struct oa_parcel *parcel)
{
	unsigned int i;

	for (i = 0; i < parcel->count; i++) {
		struct objarena_ioc_block *name = &parcel->names[i];

		oa_hold_settle(parcel->sender, parcel->sources[i], name->flags, 0);
		if (name->flags & OBJARENA_IOC_BLOCK_KEEP) {
			name->flags = oa_hold_flags(parcel->sources[i]);
			parcel->sources[i] = NULL;
		}
	}
	for (i = 0; i < parcel->count; i++)
		if (parcel->sources[i])
			parcel->names[i].flags = oa_hold_release(parcel->sources[i]);
	kfree(parcel->sources);
}

unsigned int oa_parts_count(struct oa_hold *first)
{
	unsigned int count = 1;

	while ((first = oa_part_next(first)))
		count++;
	return count;
}

/* Makes the receiver's holding, after which @part cannot fail to move. */
bool oa_part_reserve(struct oa_hold *part, struct oa_holder *receiver, struct oa_site *site)
{
	return oa_holding_for(receiver, part->stake.holding->origin, site, OBJARENA_HOLD_CLIENT);
}

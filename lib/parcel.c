// SPDX-License-Identifier: LGPL-2.1-or-later
#include "parcel.h"

#include <stdlib.h>

#include "block.h"
#include "error.h"
#include "slot.h"

int oa_parcel_init(struct oa_parcel *parcel, struct objarena *arena,
		   const struct objarena_block *parts, size_t count, const char *action)
{
	int err;

	if (!count || count > OBJARENA_PARTS_MAX)
		return oa_fail(count ? -EMSGSIZE : -EINVAL,
			       "cannot %s the message: it has %zu parts (give it 1 to %d)", action,
			       count, OBJARENA_PARTS_MAX);
	err = oa_blocks_check(parts, count, action);
	if (err)
		return err;
	parcel->arena = arena;
	parcel->parts = parts;
	parcel->count = count;
	parcel->names = count > OA_FEW_PARTS ? malloc(count * sizeof(*parcel->names)) :
					       parcel->few_names;
	return parcel->names ? 0 : oa_fail_because(-ENOMEM, "cannot %s the message", action);
}

void oa_parcel_free(struct oa_parcel *parcel)
{
	if (parcel->names != parcel->few_names)
		free(parcel->names);
}

static void end_entries(struct oa_parcel *parcel, size_t count, bool entered)
{
	for (size_t i = 0; i < count; i++)
		if (parcel->entering[i])
			oa_slot_end_entry(parcel->arena, parcel->names[i].offset, entered);
}

static bool entered_by_earlier_part(const struct oa_parcel *parcel, size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (parcel->entering[i] && parcel->names[i].offset == parcel->names[index].offset)
			return true;
	return false;
}

/* -EBUSY after waiting for another thread's entry, which it does with none of its own begun. */
static int try_to_pack(struct oa_parcel *parcel)
{
	struct objarena *arena = parcel->arena;

	parcel->enters_kept = false;
	for (size_t i = 0; i < parcel->count; i++) {
		const struct objarena_block *part = &parcel->parts[i];
		struct objarena_ioc_block *name = &parcel->names[i];
		int entry = oa_block_name(arena, part->data, part->hold, name) ?:
				    oa_slot_try_entry(arena, name);

		if (entry < 0 && !(entry == -EBUSY && entered_by_earlier_part(parcel, i))) {
			end_entries(parcel, i, false);
			if (entry == -EBUSY && oa_slot_begin_entry(arena, name))
				oa_slot_end_entry(arena, name->offset, false);
			return entry;
		}
		parcel->entering[i] = entry > 0;
		if (part->flags & OBJARENA_BLOCK_KEEP) {
			name->flags |= OBJARENA_IOC_BLOCK_KEEP;
			parcel->enters_kept |= entry > 0;
		}
	}
	return 0;
}

int oa_parcel_pack(struct oa_parcel *parcel)
{
	int err;

	while ((err = try_to_pack(parcel)) == -EBUSY)
		;
	return err;
}

void oa_parcel_settle(struct oa_parcel *parcel, bool taken)
{
	end_entries(parcel, parcel->count, taken);
}

/* The module does not say which part it refused. */
int oa_parcel_fail(const struct oa_parcel *parcel, int err, const char *action)
{
	struct objarena_block held;

	if (err != -EFAULT && err != -ENOENT)
		return oa_fail_because(err, "cannot %s the message", action);
	for (size_t i = 0; i < parcel->count; i++)
		if (parcel->count == 1 ||
		    oa_block_find_start(parcel->arena, parcel->parts[i].data, &held))
			return oa_block_fail(parcel->arena, err, action, parcel->parts[i].data);
	return oa_fail(
		err,
		"cannot %s the message: a part names a hold that is gone, or that another part moves (give a repeated block OBJARENA_BLOCK_KEEP)",
		action);
}

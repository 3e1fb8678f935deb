// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reading an open arena's totals and settings, and setting its quotas and this client's label. */
#include "arena.h"
#include "conflict.h"
#include "error.h"
#include "sized.h"

int objarena_get_info(struct objarena *arena, struct objarena_info *info)
{
	struct objarena_ioc_info reply;
	struct objarena_info ours;
	int err = arena ? oa_arena_info(arena, &reply) : oa_fail_no_handle("read totals");

	if (err)
		return err;
	ours = (struct objarena_info){
		.id = reply.arena,
		.client = reply.client,
		.budget = reply.budget,
		.resident = reply.resident,
		.warm = reply.warm,
		.spilled = reply.spilled,
		.pinned = reply.pinned,
		.peak = reply.peak,
		.when_full = reply.when_full,
		.timeout_ms = reply.wait_timeout_ms < INT32_MAX ? (int32_t)reply.wait_timeout_ms :
								  INT32_MAX,
		.uid = reply.uid,
	};
	oa_copy_name(ours.name, sizeof(ours.name), reply.name);
	err = oa_sized_write(info, &ours, sizeof(ours),
			     OA_SIZE_THROUGH(struct objarena_info, name));
	return err ? oa_fail_because(err, "cannot read the arena's totals") : 0;
}

int oa_arena_check_spill(struct objarena *arena)
{
	struct objarena_ioc_values now;
	int err, device;

	if (oa_load_relaxed(&arena->may_ask_for_spill))
		return 0;
	err = device = oa_device_open();
	if (device >= 0) {
		err = oa_get_settings(device, &(struct objarena_ioc_address){ .id = arena->id }, 0,
				      &now);
		oa_device_close(device);
	}
	if (!err && !now.has_spill_file && now.spill_quota)
		return oa_fail(
			-EMEDIUMTYPE,
			"cannot allocate with spill in arena '%s': it has no spill file, since the default directory could not take one (give it one on ext4 or XFS with 'arenactl set --spill-dir', or set OBJARENA_SPILL_DIR before it is made)",
			arena->name);
	/* An arena never loses its file. If the module could not be asked, it refuses when full. */
	oa_store_relaxed(&arena->may_ask_for_spill, true);
	return 0;
}

int objarena_set_label(struct objarena *arena, const char *label)
{
	struct objarena_ioc_label call = { .size = sizeof(call) };
	int err;

	if (!arena)
		return oa_fail_no_handle("set a label");
	oa_copy_name(call.label, sizeof(call.label), label);
	err = oa_device_call(arena->fd, OBJARENA_IOC_LABEL, &call);
	return err < 0 ? oa_fail_because(err, "cannot set the label '%s'", OA_ESCAPE(call.label)) :
			 0;
}

static int set_quota(struct objarena *arena, struct objarena_ioc_settings *settings)
{
	struct objarena_ioc_set call = { .size = sizeof(call), .settings = (uintptr_t)settings };
	int err, device;

	if (!arena)
		return oa_fail_no_handle("set a quota");
	settings->size = sizeof(*settings);
	call.address.id = arena->id;
	err = device = oa_device_open();
	if (device >= 0) {
		err = oa_device_call(device, OBJARENA_IOC_SET, &call);
		oa_device_close(device);
	}
	return err < 0 ? oa_fail_because(err, "cannot set a quota in arena '%s'", arena->name) : 0;
}

int objarena_set_client_quota(struct objarena *arena, uint64_t bytes)
{
	struct objarena_ioc_settings settings = {
		.flags = OBJARENA_IOC_SET_CLIENT_QUOTA,
		.client_quota = bytes,
	};

	return set_quota(arena, &settings);
}

int objarena_set_tag_quota(struct objarena *arena, const char *tag, uint64_t bytes)
{
	struct objarena_ioc_settings settings = {
		.flags = OBJARENA_IOC_SET_TAG_QUOTA,
		.tag_quota = bytes,
	};

	if (!tag || !*tag)
		return oa_fail(-EINVAL, "cannot set a tag's quota: the tag is empty (name one)");
	oa_copy_name(settings.tag, sizeof(settings.tag), tag);
	return set_quota(arena, &settings);
}

// SPDX-License-Identifier: GPL-2.0
/* An arena's settings: all are checked before any is changed. */

#include "settings.h"
#include "arena.h"
#include "ioctl.h"
#include "site.h"
#include "warm.h"

#include <linux/cred.h>

#define ALL_SETTINGS (2 * OBJARENA_IOC_SET_TAG_QUOTA - 1)

static bool has(const struct oa_settings *settings, u32 flag)
{
	return settings->asked.flags & flag;
}

static int check_values(const struct oa_settings *settings)
{
	const struct objarena_ioc_settings *asked = &settings->asked;

	if (has(settings, OBJARENA_IOC_SET_BUDGET) && asked->budget < PAGE_SIZE)
		return -ERANGE;
	if (has(settings, OBJARENA_IOC_SET_MODE) && asked->mode & ~0777)
		return -ERANGE;
	if (has(settings, OBJARENA_IOC_SET_WAIT_TIMEOUT) &&
	    asked->wait_timeout_ms < OBJARENA_IOC_WAIT_FOREVER)
		return -ERANGE;
	if (has(settings, OBJARENA_IOC_SET_WHEN_FULL) &&
	    (asked->when_full < OBJARENA_IOC_FULL_FAIL ||
	     asked->when_full > OBJARENA_IOC_FULL_SPILL))
		return -EINVAL;
	if (has(settings, OBJARENA_IOC_SET_TAG_QUOTA) &&
	    (!asked->tag[0] || !oa_terminated(asked->tag)))
		return -EINVAL;
	return 0;
}

/* @pointer is to the caller's struct objarena_ioc_settings, or 0 for none. */
int oa_settings_read(struct oa_settings *settings, u64 pointer)
{
	int err;

	memset(settings, 0, sizeof(*settings));
	if (!pointer)
		return 0;
	err = oa_copy_argument(&settings->asked, sizeof(settings->asked), ALL_SETTINGS,
			       u64_to_user_ptr(pointer));
	err = err ?: check_values(settings);
	if (err)
		return err;

	if (has(settings, OBJARENA_IOC_SET_GID)) {
		settings->gid = make_kgid(current_user_ns(), settings->asked.gid);
		if (!gid_valid(settings->gid))
			return -ERANGE;
		if (!in_egroup_p(settings->gid) && !ns_capable(current_user_ns(), CAP_CHOWN))
			return -EPERM;
	}
	if (has(settings, OBJARENA_IOC_SET_SPILL_FILE))
		return oa_spill_target_open(&settings->target, settings->asked.spill_fd);
	return 0;
}

void oa_settings_free(struct oa_settings *settings)
{
	oa_spill_target_close(&settings->target);
}

/* 0 if none is given. */
unsigned long oa_settings_budget(const struct oa_settings *settings)
{
	return has(settings, OBJARENA_IOC_SET_BUDGET) ? oa_pages(settings->asked.budget) : 0;
}

static void store_values(struct oa_arena *arena, const struct oa_settings *settings)
{
	const struct objarena_ioc_settings *asked = &settings->asked;

	if (has(settings, OBJARENA_IOC_SET_BUDGET))
		arena->budget = oa_settings_budget(settings);
	if (has(settings, OBJARENA_IOC_SET_SPILL_QUOTA))
		arena->spill.quota_bytes = asked->spill_quota;
	if (has(settings, OBJARENA_IOC_SET_MODE))
		WRITE_ONCE(arena->mode, asked->mode & 0666);
	if (has(settings, OBJARENA_IOC_SET_GID))
		WRITE_ONCE(arena->gid, settings->gid);
	if (has(settings, OBJARENA_IOC_SET_WHEN_FULL))
		WRITE_ONCE(arena->when_full, asked->when_full);
	if (has(settings, OBJARENA_IOC_SET_WAIT_TIMEOUT))
		arena->wait_timeout_ms = asked->wait_timeout_ms;
	if (has(settings, OBJARENA_IOC_SET_CLIENT_QUOTA))
		arena->client_quota = oa_pages(asked->client_quota);
}

int oa_settings_apply(struct oa_arena *arena, struct oa_settings *settings)
{
	struct oa_tag *tag = NULL;
	int err = 0;

	lockdep_assert_held(&arena->lock);
	if (oa_settings_budget(settings) > arena->span / 4)
		return -ERANGE;
	if (has(settings, OBJARENA_IOC_SET_TAG_QUOTA)) {
		tag = oa_tag_get(arena, settings->asked.tag);
		if (IS_ERR(tag))
			return PTR_ERR(tag);
	}
	if (settings->target.file)
		err = oa_spill_file_replace(arena, &settings->target);

	if (!err) {
		store_values(arena, settings);
		if (tag)
			oa_tag_set_quota(arena, tag, oa_pages(settings->asked.tag_quota));
		oa_warm_fit(arena, 0);
		oa_idle_schedule(arena);
		oa_arena_wake(arena);
	}
	oa_tag_put(arena, tag);
	return err;
}

void oa_settings_record(const struct oa_arena *arena, struct oa_setting_values *record)
{
	struct objarena_ioc_values *values = &record->values;

	lockdep_assert_held(&arena->lock);
	values->budget = oa_bytes(arena->budget);
	values->spill_quota = arena->spill.quota_bytes;
	values->client_quota = oa_bytes(arena->client_quota);
	values->wait_timeout_ms = arena->wait_timeout_ms;
	values->mode = arena->mode;
	values->when_full = arena->when_full;
	values->has_spill_file = !!arena->spill.target.file;
	strscpy_pad(values->spill_dir, arena->spill.target.directory ?: "",
		    sizeof(values->spill_dir));
	record->gid = arena->gid;
}

// SPDX-License-Identifier: LGPL-2.1-or-later
#include "conflict.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "text.h"
#include "units.h"

/* Never rounded, or two sizes that differ could look alike. */
static struct oa_quantity show_size(uint64_t size)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	struct oa_quantity shown;
	size_t unit = 0;

	for (; size && size % 1024 == 0; size /= 1024)
		unit++;
	snprintf(shown.text, sizeof(shown.text), "%" PRIu64 " %s", size, units[unit]);
	return shown;
}

static struct oa_quantity show_spill_quota(uint64_t bytes)
{
	return bytes == OBJARENA_IOC_QUOTA_AUTO ? (struct oa_quantity){ "auto" } : show_size(bytes);
}

static struct oa_quantity show_client_quota(uint64_t bytes)
{
	return bytes ? show_size(bytes) : (struct oa_quantity){ "none" };
}

static struct oa_quantity show_when_full(uint64_t when_full)
{
	static const struct oa_quantity names[] = {
		[OBJARENA_IOC_FULL_DEFAULT] = { "unknown" },
		[OBJARENA_IOC_FULL_FAIL] = { "fail" },
		[OBJARENA_IOC_FULL_WAIT] = { "wait" },
		[OBJARENA_IOC_FULL_SPILL] = { "spill" },
	};

	return names[when_full < sizeof(names) / sizeof(*names) ? when_full : 0];
}

static struct oa_quantity show_timeout(uint64_t ms)
{
	struct oa_quantity shown = { "none" };

	if (ms != (uint64_t)OBJARENA_IOC_WAIT_FOREVER)
		snprintf(shown.text, sizeof(shown.text), "%" PRIu64 "ms", ms);
	return shown;
}

static struct oa_quantity show_mode(uint64_t mode)
{
	struct oa_quantity shown;

	snprintf(shown.text, sizeof(shown.text), "%04" PRIo64, mode);
	return shown;
}

static struct oa_quantity show_gid(uint64_t gid)
{
	struct oa_quantity shown;

	snprintf(shown.text, sizeof(shown.text), "%" PRIu64, gid);
	return shown;
}

static void add_conflict(char *out, const char *name, const char *asked, const char *first,
			 const char *now)
{
	size_t length = strlen(out);
	bool was_set = strcmp(first, now) != 0;

	snprintf(out + length, OA_CONFLICT_SIZE - length, "%sits %s is %s%s%s, not %s",
		 length ? "; " : "", name, now, was_set ? " and was at first " : "",
		 was_set ? first : "", asked);
}

struct number {
	uint32_t flag;
	const char *name;
	struct oa_quantity (*show)(uint64_t value);
	uint64_t asked, first, now;
};

static uint64_t in_whole_pages(uint64_t bytes)
{
	return bytes + -bytes % (uint64_t)getpagesize();
}

static void compare_numbers(char *out, const struct objarena_ioc_settings *asked,
			    const struct objarena_ioc_values *first,
			    const struct objarena_ioc_values *now)
{
	const struct number numbers[] = {
		{ OBJARENA_IOC_SET_BUDGET, "budget", show_size, in_whole_pages(asked->budget),
		  first->budget, now->budget },
		{ OBJARENA_IOC_SET_WHEN_FULL, "when_full", show_when_full, asked->when_full,
		  first->when_full, now->when_full },
		{ OBJARENA_IOC_SET_WAIT_TIMEOUT, "timeout", show_timeout,
		  (uint64_t)asked->wait_timeout_ms, (uint64_t)first->wait_timeout_ms,
		  (uint64_t)now->wait_timeout_ms },
		{ OBJARENA_IOC_SET_SPILL_QUOTA, "spill quota", show_spill_quota, asked->spill_quota,
		  first->spill_quota, now->spill_quota },
		{ OBJARENA_IOC_SET_CLIENT_QUOTA, "client quota", show_client_quota,
		  in_whole_pages(asked->client_quota), first->client_quota, now->client_quota },
		{ OBJARENA_IOC_SET_MODE, "mode", show_mode, asked->mode & 0666, first->mode,
		  now->mode },
		{ OBJARENA_IOC_SET_GID, "group", show_gid, asked->gid, first->gid, now->gid },
	};

	for (size_t i = 0; i < sizeof(numbers) / sizeof(*numbers); i++) {
		const struct number *number = &numbers[i];

		if ((asked->flags & number->flag) && number->asked != number->first &&
		    number->asked != number->now)
			add_conflict(out, number->name, number->show(number->asked).text,
				     number->show(number->first).text,
				     number->show(number->now).text);
	}
}

static bool spills_to(const struct objarena_ioc_values *values, const char *path)
{
	return values->has_spill_file &&
	       !strncmp(values->spill_dir, path, sizeof(values->spill_dir) - 1);
}

static void compare_directory(char *out, const char *asked, const struct objarena_ioc_values *first,
			      const struct objarena_ioc_values *now)
{
	char *resolved = realpath(asked, NULL);
	const char *path = resolved ? resolved : asked;

	if (!spills_to(first, path) && !spills_to(now, path))
		add_conflict(out, "spill directory", OA_ESCAPE(path),
			     first->has_spill_file ? OA_ESCAPE(first->spill_dir) : "none",
			     now->has_spill_file ? OA_ESCAPE(now->spill_dir) : "none");
	free(resolved);
}

int oa_get_settings(int device, const struct objarena_ioc_address *address, uint32_t flags,
		    struct objarena_ioc_values *values)
{
	struct objarena_ioc_get call = { .size = sizeof(call),
					 .flags = flags,
					 .address = *address };
	int err = oa_device_call(device, OBJARENA_IOC_GET, &call);

	*values = call.values;
	return err;
}

int oa_find_conflicts(char out[OA_CONFLICT_SIZE], int device,
		      const struct objarena_ioc_address *address,
		      const struct objarena_ioc_settings *asked, const char *spill_dir)
{
	struct objarena_ioc_values first, now;
	int err;

	*out = '\0';
	if (!asked->flags && !spill_dir)
		return 0;
	err = oa_get_settings(device, address, OBJARENA_IOC_GET_FIRST, &first);
	if (!err)
		err = oa_get_settings(device, address, 0, &now);
	if (err)
		return err;
	compare_numbers(out, asked, &first, &now);
	if (spill_dir)
		compare_directory(out, spill_dir, &first, &now);
	return *out != '\0';
}

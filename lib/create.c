// SPDX-License-Identifier: LGPL-2.1-or-later
#include "create.h"

#include <stdlib.h>
#include <unistd.h>

#include "error.h"
#include "spill_file.h"
#include "text.h"
#include "units.h"

static const char *from_environment(const char *variable)
{
	const char *value = secure_getenv(variable);

	return value && *value ? value : NULL;
}

struct objarena_ioc_settings oa_given_settings(const struct objarena_options *options)
{
	struct objarena_ioc_settings settings = {
		.size = sizeof(settings),
		.budget = options->budget,
		.spill_quota = options->spill_quota,
		.client_quota = options->client_quota,
		.wait_timeout_ms = options->timeout_ms,
		.mode = options->mode,
		.when_full = options->when_full,
	};

	if (options->budget)
		settings.flags |= OBJARENA_IOC_SET_BUDGET;
	if (options->spill_quota || (options->flags & OBJARENA_OPEN_NO_SPILL))
		settings.flags |= OBJARENA_IOC_SET_SPILL_QUOTA;
	if (options->client_quota)
		settings.flags |= OBJARENA_IOC_SET_CLIENT_QUOTA;
	if (options->timeout_ms)
		settings.flags |= OBJARENA_IOC_SET_WAIT_TIMEOUT;
	if (options->mode)
		settings.flags |= OBJARENA_IOC_SET_MODE;
	if (options->when_full)
		settings.flags |= OBJARENA_IOC_SET_WHEN_FULL;
	return settings;
}

static int make_settings(const struct oa_opening *opening, struct objarena_ioc_settings *settings)
{
	const char *text = opening->options.budget ? NULL : from_environment("OBJARENA_BUDGET");
	uint64_t budget;

	*settings = oa_given_settings(&opening->options);
	if (!text)
		return 0;
	if (oa_parse_size(text, &budget))
		return oa_fail(
			-EINVAL,
			"cannot create arena %s: OBJARENA_BUDGET is '%s', which is not a size (write it like 4G or 512MiB)",
			opening->name, OA_ESCAPE(text));
	settings->budget = budget;
	settings->flags |= OBJARENA_IOC_SET_BUDGET;
	return 0;
}

/* @spill_fd may be negative, for none. */
static int call_create(const struct oa_opening *opening, struct objarena_ioc_settings settings,
		       int spill_fd)
{
	struct objarena_ioc_address address = opening->address;

	if (spill_fd >= 0) {
		settings.flags |= OBJARENA_IOC_SET_SPILL_FILE;
		settings.spill_fd = spill_fd;
	}
	return oa_opening_call(opening, &address,
			       OBJARENA_IOC_OPEN_CREATE | OBJARENA_IOC_OPEN_EXCLUSIVE, &settings);
}

static int explain_creation(const struct oa_opening *opening, uint64_t budget, int result)
{
	if (result == -EEXIST)
		return -EAGAIN;
	if (result == -ERANGE)
		return oa_fail(
			result,
			"cannot create arena %s: a budget of %s is out of range (give at least a page, with its unit, like 4G)",
			opening->name, oa_format_size(budget).text);
	return result < 0 ? oa_fail_because(result, "cannot create arena %s", opening->name) :
			    result;
}

int oa_create(const struct oa_opening *opening)
{
	const char *named = opening->options.spill_dir;
	struct objarena_ioc_settings settings;
	char reason[1024];
	int result = make_settings(opening, &settings), spill_fd;

	if (result)
		return result;
	if (opening->options.flags & OBJARENA_OPEN_NO_SPILL)
		return explain_creation(opening, settings.budget,
					call_create(opening, settings, -1));

	if (!named)
		named = from_environment("OBJARENA_SPILL_DIR");
	result = spill_fd = oa_spill_file_open(named ? named : OA_DEFAULT_SPILL_DIR);
	if (spill_fd >= 0) {
		result = call_create(opening, settings, spill_fd);
		close(spill_fd);
	}
	if (spill_fd < 0 || result == -EMEDIUMTYPE || result == -EBADF) {
		if (named)
			return oa_fail(result, "cannot create arena %s: %s", opening->name,
				       oa_spill_file_explain(reason, sizeof(reason), named,
							     -result));
		if (settings.when_full == OBJARENA_IOC_FULL_SPILL || settings.spill_quota)
			return oa_fail(
				result,
				"cannot create arena %s, which is to spill: %s; name the directory in the option spill_dir, or in OBJARENA_SPILL_DIR",
				opening->name,
				oa_spill_file_explain(reason, sizeof(reason), OA_DEFAULT_SPILL_DIR,
						      -result));
		result = call_create(opening, settings, -1);
	}
	return explain_creation(opening, settings.budget, result);
}

// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>
#include <unistd.h>

#include "lib/spill_file.h"
#include "print/describe.h"
#include "print/text.h"
#include "resolve.h"
#include "settings.h"

static bool changes_more_than_tag_quotas(const struct settings *settings)
{
	return settings->budget.given || settings->spill_quota.given ||
	       settings->client_quota.given || settings->mode.given || settings->gid.given ||
	       settings->when_full.given || settings->wait_timeout_ns.given || settings->spill_dir;
}

/* NULL if the spill file is to stay. An arena that is now to spill must get one, if it has none. */
static const char *new_spill_dir(uint64_t arena, const struct settings *settings)
{
	if (settings->spill_dir || !asks_for_spill(settings) || device_lacks_spill_file(arena) <= 0)
		return settings->spill_dir;
	return from_environment("OBJARENA_SPILL_DIR") ?: OA_DEFAULT_SPILL_DIR;
}

/* Returns NULL, or why nothing has changed. */
static const char *set_at_once(uint64_t arena, const struct settings *settings)
{
	const char *directory = new_spill_dir(arena, settings);
	int fd = directory ? oa_spill_file_open(directory) : -1;
	int err = directory && fd < 0 ? fd : device_set(arena, settings, fd);

	if (fd >= 0)
		close(fd);
	if (directory && (fd < 0 || spill_file_is_refused(err)))
		return settings->spill_dir ? spill_file_error(directory, err) :
					     default_spill_file_error(directory, err);
	return err ? settings_error(settings, err) : NULL;
}

static void warn_if_over_budget(const struct arena *arena, const struct optional *budget)
{
	uint64_t in_use = arena->totals.resident - arena->warm;

	if (budget->given && in_use > roundup(budget->value, arena->page_size))
		complain("warning: '%s' is %s over its new budget, and is full until blocks are "
			 "released or spilled (see 'arenactl spill --help')",
			 describe_arena(arena), size_text(in_use - budget->value));
}

static enum status run_set(const struct arguments *arguments)
{
	const struct settings *settings = &arguments->settings;
	const struct arena *arena;
	const char *problem;
	enum status status;
	int err;

	if (!changes_more_than_tag_quotas(settings) && !settings->tag_quotas.count)
		return bad_usage(arguments, "say what to set, with an option such as --budget");
	status = resolve_arena(arguments->pool, arguments->operands[0], &arena) ?: device_open();
	if (status)
		return status;

	problem = set_at_once(arena->id, settings);
	if (problem)
		return fail("cannot change arena '%s': %s", describe_arena(arena), problem);
	warn_if_over_budget(arena, &settings->budget);
	err = set_tag_quotas(arena->id, settings);
	if (err) {
		complain("cannot set every tag quota of arena '%s': %s", describe_arena(arena),
			 settings_error(settings, err));
		return STATUS_IN_PART;
	}
	return report_settings(arguments, arena->id);
}

const struct command set_command = {
	.name = "set",
	.synopsis = "ARENA OPTION...",
	.summary = "change an arena's budget, quotas, spill directory or mode",
	.description = "Changes the settings that are given, while the arena is in use.",
	.least_operands = 1,
	.most_operands = 1,
	.flags = setting_flags,
	.run = run_set,
};

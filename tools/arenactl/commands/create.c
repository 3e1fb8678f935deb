// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>

#include "lib/spill_file.h"
#include "print/text.h"
#include "resolve.h"
#include "settings.h"
#include "values.h"

static enum status take_defaults(struct settings *settings)
{
	const char *text = from_environment("OBJARENA_BUDGET"), *problem;

	settings->spill_dir = settings->spill_dir ?: from_environment("OBJARENA_SPILL_DIR");
	if (settings->budget.given || !text)
		return STATUS_DONE;
	problem = nonzero_size_value.read(text, &settings->budget, NULL);
	if (problem)
		return fail("cannot use OBJARENA_BUDGET='%s': %s", escaped(text), problem);
	return STATUS_DONE;
}

/* @given is what the options say, and @settings has the environment's defaults too. */
static const char *creation_error(const char *name, const struct settings *given,
				  const struct settings *settings, int err)
{
	char conflicts[OA_CONFLICT_SIZE];

	if (err == -EEXIST && device_find_conflicts(conflicts, name, given) > 0)
		return textf("it exists, and %s (change it with 'arenactl set')", conflicts);
	return settings_error(settings, err);
}

/* Returns NULL, or why there is no arena. */
static const char *create(const char *name, const struct settings *given,
			  const struct settings *settings, uint64_t *arena)
{
	const char *directory = settings->spill_dir ?: OA_DEFAULT_SPILL_DIR;
	int fd = oa_spill_file_open(directory);
	int file_err = fd, err;

	if (fd >= 0) {
		file_err = device_create(name, settings, fd, arena);
		close(fd);
		if (!spill_file_is_refused(file_err))
			return file_err ? creation_error(name, given, settings, file_err) : NULL;
	}
	if (settings->spill_dir)
		return spill_file_error(directory, file_err);
	if (asks_for_spill(settings))
		return default_spill_file_error(directory, file_err);

	err = device_create(name, settings, -1, arena);
	if (err)
		return creation_error(name, given, settings, err);
	if (!settings->spill_quota.given)
		complain(
			"warning: %s; the arena has no spill file until 'arenactl set --spill-dir'",
			spill_file_error(directory, file_err));
	return NULL;
}

static enum status run_create(const struct arguments *arguments)
{
	struct settings settings = arguments->settings;
	const char *text = arguments->operands[0], *problem;
	struct address address;
	uint64_t arena = 0;
	int err;

	if (parse_arena_operand(text, &address))
		return STATUS_USAGE;
	if (!address.name || address.uid != geteuid())
		return bad_usage(
			arguments,
			textf("cannot create '%s': a new arena needs a name, and is your own",
			      escaped(text)));
	if (take_defaults(&settings) || device_open())
		return STATUS_FAILED;

	problem = create(address.name, &arguments->settings, &settings, &arena);
	err = problem ? 0 : set_tag_quotas(arena, &settings);
	if (err) {
		problem = settings_error(&settings, err);
		device_destroy(arena);
	}
	if (problem)
		return fail("cannot create arena '%s': %s", escaped(text), problem);
	return report_settings(arguments, arena);
}

const struct command create_command = {
	.name = "create",
	.synopsis = "NAME [OPTION...]",
	.summary = "make an arena that outlives its clients",
	.description =
		"Makes an arena that lasts until 'arenactl destroy'. The budget defaults to\n"
		"OBJARENA_BUDGET, or half the smaller of RAM and the cgroup's limit; the\n"
		"directory to OBJARENA_SPILL_DIR, or " OA_DEFAULT_SPILL_DIR ".",
	.least_operands = 1,
	.most_operands = 1,
	.flags = setting_flags,
	.run = run_create,
};

// SPDX-License-Identifier: GPL-2.0
#include "settings.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/query.h"
#include "lib/device.h"
#include "lib/limit.h"
#include "lib/spill_file.h"
#include "print/reports.h"
#include "print/text.h"
#include "values.h"

const struct flag setting_flags[] = {
	{ "budget", &nonzero_size_value, FIELD(settings.budget), "the most that may be resident" },
	{ "when-full", &when_full_value, FIELD(settings.when_full),
	  "what an allocation does then: fail, wait or spill" },
	{ "wait-timeout", &timeout_value, FIELD(settings.wait_timeout_ns),
	  "how long it waits; 'none' is for ever" },
	{ "spill-dir", &directory_value, FIELD(settings.spill_dir),
	  "where the spill file is: on ext4 or XFS" },
	{ "spill-quota", &spill_quota_value, FIELD(settings.spill_quota),
	  "the most that may be spilled; 0 forbids spill, and\n"
	  "'auto' leaves a fifth of the disk free" },
	{ "client-quota", &quota_value, FIELD(settings.client_quota),
	  "the most that one client may own, or 'none'" },
	{ "tag-quota", &tag_quota_value, FIELD(settings.tag_quotas),
	  "the same for one tag; may be repeated" },
	{ "mode", &mode_value, FIELD(settings.mode), "who may use it, in octal as for a file" },
	{ "group", &group_value, FIELD(settings.gid), "the group that the mode refers to" },
	{ "json", NULL, FIELD(json), "print the arena, as 'stat --json' does" },
	{ 0 },
};

bool spill_file_is_refused(int err)
{
	return err == -EMEDIUMTYPE || err == -EBADF || err == -EBUSY;
}

const char *spill_file_error(const char *directory, int err)
{
	char words[1024];

	return textf("%s", oa_spill_file_explain(words, sizeof(words), directory, -err));
}

const char *from_environment(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

bool asks_for_spill(const struct settings *settings)
{
	return (settings->when_full.given &&
		settings->when_full.value == OBJARENA_IOC_FULL_SPILL) ||
	       (settings->spill_quota.given && settings->spill_quota.value);
}

const char *default_spill_file_error(const char *directory, int err)
{
	return textf("%s; name the directory with --spill-dir", spill_file_error(directory, err));
}

static const char *exceeded_error(void)
{
	struct objarena_ioc_exceeded exceeded = oa_device_exceeded();
	char text[OA_EXCEEDED_SIZE];

	oa_word_exceeded(text, sizeof(text), &exceeded);
	return textf("%s", text);
}

const char *settings_error(const struct settings *settings, int err)
{
	if (err == -ERANGE && settings->budget.given)
		return textf("a budget of %s is out of range (give at least a page, and at most a "
			     "quarter of the arena's address space)",
			     size_text(settings->budget.value));
	switch (err) {
	case -EEXIST:
		return "it exists (change it with 'arenactl set')";
	case -EUSERS:
		return exceeded_error();
	case -EPERM:
		return settings->gid.given ? "you must own the arena, and be in that group" :
					     query_error(err);
	case -ESTALE:
		return query_error(err);
	default:
		return strerror(-err);
	}
}

int set_tag_quotas(uint64_t arena, const struct settings *settings)
{
	const struct quota *quota;
	int err = 0;

	list_for_each(quota, &settings->tag_quotas)
		err = err ?: device_set_tag_quota(arena, quota);
	return err;
}

enum status report_settings(const struct arguments *arguments, uint64_t arena)
{
	struct list summaries = { 0 };
	struct summary summary;
	int err;

	if (!arguments->json)
		return STATUS_DONE;
	err = query_summary(arguments->pool, arena, NULL, &summary);
	if (err) {
		complain("cannot read the arena back: %s", query_error(err));
		return STATUS_IN_PART;
	}
	list_append(arguments->pool, &summaries, &summary);
	print_stat_json(stdout, &summaries, &(struct list){ 0 });
	return STATUS_DONE;
}

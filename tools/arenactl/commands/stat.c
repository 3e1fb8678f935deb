// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "kernel/query.h"
#include "print/describe.h"
#include "print/reports.h"
#include "resolve.h"
#include "values.h"

static enum status run_stat(const struct arguments *arguments)
{
	struct screen screen = arguments->all ? unlimited_screen_of(stdout) : screen_of(stdout);
	const char *named = arguments->operands[0];
	struct list arenas, summaries = { 0 };
	enum status status = resolve_arenas(arguments->pool, named, &arenas);
	const struct arena *arena;

	if (status)
		return status;
	list_for_each(arena, &arenas) {
		struct summary *summary = pool_new(arguments->pool, struct summary);
		int err = query_summary(arguments->pool, arena->id, summary);

		if (!err)
			list_append(arguments->pool, &summaries, summary);
		else if (named || err != -ESTALE)
			status = fail("cannot read arena '%s': %s", describe_arena(arena),
				      query_error(err));
	}
	if (status && !summaries.count)
		return status;

	if (arguments->json)
		print_stat_json(stdout, &summaries);
	else
		print_stat(&screen, &summaries,
			   arguments->by.given ? arguments->by.value : BY_SITE);
	return status ? STATUS_IN_PART : STATUS_DONE;
}

static const struct flag flags[] = {
	{ "by", &grouping_value, FIELD(by), "site (the default), owner, holder, cgroup or state" },
	{ "all", NULL, FIELD(all), "cut nothing to fit the screen" },
	{ "json", NULL, FIELD(json), "print JSON, with every grouping and nothing cut" },
	{ 0 },
};

const struct command stat_command = {
	.name = "stat",
	.synopsis = "[ARENA] [OPTION...]",
	.summary = "show what fills each arena, and who keeps it there",
	.description = "Shows, on one screen, each arena's totals, its largest sites with their\n"
		       "holders, and its queues.",
	.most_operands = 1,
	.flags = flags,
	.run = run_stat,
};

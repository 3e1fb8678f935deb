// SPDX-License-Identifier: GPL-2.0
#include "command.h"
#include "print/reports.h"
#include "resolve.h"

static enum status run_regions(const struct arguments *arguments)
{
	struct screen screen = unlimited_screen_of(stdout);
	const struct arena *arena;
	struct list regions;
	enum status status;

	if (arguments->selector.bytes.given)
		return bad_usage(arguments, "--bytes would cut the listing short");
	status = resolve_regions(arguments->pool, arguments->operands[0], &arguments->selector,
				 false, &arena, &regions);
	if (status)
		return status;

	if (arguments->json)
		print_regions_json(stdout, arena, &regions);
	else
		print_regions(&screen, arena, &regions);
	return STATUS_DONE;
}

static const struct flag flags[] = {
	JSON_FLAG,
	{ 0 },
};

const struct command regions_command = {
	.name = "regions",
	.synopsis = "ARENA [SELECTOR...] [--json]",
	.summary = "list regions, with their sites and holders",
	.description = "Lists the regions that match, or all of them, in address order. It takes\n"
		       "every selector but --bytes.",
	.least_operands = 1,
	.most_operands = 1,
	.flags = flags,
	.takes_selectors = true,
	.run = run_regions,
};

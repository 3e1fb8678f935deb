// SPDX-License-Identifier: GPL-2.0
#include "print/reports.h"
#include "resolve.h"
#include "values.h"

static enum status run_pages(const struct arguments *arguments)
{
	struct screen screen = unlimited_screen_of(stdout);
	struct selector selector = { 0 };
	const struct arena *arena;
	struct list regions;
	enum status status;

	if (arguments->operands[1] && read_region_operand(arguments->operands[1], &selector.region))
		return STATUS_USAGE;
	status = resolve_regions(arguments->pool, arguments->operands[0], &selector, true, &arena,
				 &regions);
	if (status)
		return status;

	if (arguments->json)
		print_pages_json(stdout, arena, &regions);
	else
		print_pages(&screen, arena, &regions);
	return STATUS_DONE;
}

static const struct flag flags[] = {
	JSON_FLAG,
	{ 0 },
};

const struct command pages_command = {
	.name = "pages",
	.synopsis = "ARENA [REGION] [--json]",
	.summary = "answer for each page: state, owner, site, holders and pins",
	.description =
		"Lists the pages of one region, or of all, as runs of pages that are alike.\n"
		"Pages are spilled and busy by whole folios, and a pin keeps its whole folio.",
	.least_operands = 1,
	.most_operands = 2,
	.flags = flags,
	.run = run_pages,
};

// SPDX-License-Identifier: GPL-2.0
#include "command.h"
#include "kernel/query.h"
#include "print/describe.h"
#include "print/reports.h"
#include "resolve.h"

static enum status run_destroy(const struct arguments *arguments)
{
	const struct arena *arena;
	enum status status;
	int err;

	status = resolve_arena(arguments->pool, arguments->operands[0], &arena) ?: device_open();
	if (status)
		return status;
	err = arena->unnamed ? 0 : device_destroy(arena->id);
	if (err)
		return fail("cannot destroy arena '%s': %s", describe_arena(arena),
			    query_error(err));

	if (arguments->json)
		print_destroyed_json(stdout, arena);
	else
		print_destroyed(stdout, arena);
	return STATUS_DONE;
}

static const struct flag flags[] = {
	JSON_FLAG,
	{ 0 },
};

const struct command destroy_command = {
	.name = "destroy",
	.synopsis = "ARENA [--json]",
	.summary = "remove an arena's name, so that it ends with its last client",
	.description =
		"Removes the name. Clients keep their data, and the arena ends with the last of\n"
		"them: at once, if there is none.",
	.least_operands = 1,
	.most_operands = 1,
	.flags = flags,
	.run = run_destroy,
};

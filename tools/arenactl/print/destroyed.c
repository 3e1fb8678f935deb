// SPDX-License-Identifier: GPL-2.0
#include "model/address.h"
#include "print/describe.h"
#include "print/fields.h"
#include "print/reports.h"
#include "print/text.h"

void print_destroyed(FILE *stream, const struct arena *arena)
{
	if (arena->clients)
		fprintf(stream,
			"%s: still has %s, and stays as " ID_PREFIX "%s until it has none\n",
			describe_arena(arena), counted(arena->clients, "client"),
			number_text(arena->id));
}

void print_destroyed_json(FILE *stream, const struct arena *arena)
{
	json *report = new_report();

	arena_name_fields(put_object(report, "arena"), arena);
	put_number(report, "clients", arena->clients);
	print_json(stream, report);
}

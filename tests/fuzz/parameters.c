// SPDX-License-Identifier: GPL-2.0
#include "parameters.h"

#include "world.h"

static struct {
	const char *name;
	unsigned int lowest;
	char *former;
} parameters[] = {
	{ .name = "max_arenas", .lowest = 3 },
	{ .name = "max_resident_bytes", .lowest = 2 * MIB },
	{ .name = "max_ledger_bytes", .lowest = MIB },
	{ .name = "max_clients", .lowest = 10 },
	{ .name = "max_sites", .lowest = 16 },
	{ .name = "max_text_bytes", .lowest = 4 * KIB },
	{ .name = "max_holds", .lowest = 60 },
	{ .name = "max_tickets", .lowest = 8 },
	{ .name = "max_queues", .lowest = 3 },
};

static const char *path_of(const char *name)
{
	return format("/sys/module/objarena/parameters/%s", name);
}

void parameters_lower(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(parameters); i++) {
		const char *path = path_of(parameters[i].name);

		parameters[i].former = read_file(path);
		write_file(path, format("%lu", parameters[i].lowest * (1 + below(3))));
	}
}

void parameters_restore(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(parameters) && parameters[i].former; i++) {
		write_file(path_of(parameters[i].name), parameters[i].former);
		parameters[i].former = NULL;
	}
}

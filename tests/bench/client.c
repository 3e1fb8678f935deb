// SPDX-License-Identifier: GPL-2.0
#include "client.h"

#include <err.h>
#include <stdio.h>
#include <unistd.h>

void fail_as_library_says(void)
{
	errx(1, "%s", objarena_last_error());
}

struct objarena *new_arena(uint64_t budget)
{
	struct objarena_options options = {
		.size = sizeof(options),
		.flags = OBJARENA_OPEN_EXCLUSIVE,
		.budget = budget,
	};
	static unsigned int made;
	char name[64];

	snprintf(name, sizeof(name), "bench-%d-%u", getpid(), made++);
	return must_get(objarena_open(name, &options));
}

struct objarena_info info_of(struct objarena *arena)
{
	struct objarena_info info = { .size = sizeof(info) };

	must(objarena_get_info(arena, &info));
	return info;
}

struct objarena_site *nth_site(size_t number)
{
	static struct objarena_site sites[NR_SITES];
	size_t index = number % NR_SITES;

	if (!sites[index].size)
		sites[index] = (struct objarena_site)OBJARENA_SITE_INIT("job.c", index + 1, "step");
	return &sites[index];
}

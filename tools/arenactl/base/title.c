// SPDX-License-Identifier: GPL-2.0
#include "base/title.h"

#include <stdio.h>
#include <string.h>

#include "base/pool.h"

static char *start;
static size_t size;

void title_prepare(int argc, char **argv)
{
	static struct pool copies;

	start = argv[0];
	for (int i = 0; i < argc; i++) {
		/* The kernel lays them out one after the other. */
		if (argv[i] == start + size)
			size += strlen(argv[i]) + 1;
		argv[i] = pool_strdup(&copies, argv[i]);
	}
}

void title_set(const char *title)
{
	memset(start, 0, size);
	snprintf(start, size, "%s", title);
}

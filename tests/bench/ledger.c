// SPDX-License-Identifier: GPL-2.0
/* The kernel memory that a block takes beyond its pages, at the smallest size with a target. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client.h"
#include "measure.h"
#include "pattern.h"

#define BLOCK_BYTES (64 * KiB)
#define BLOCKS_IN_ROUND 4096
#define ROUNDS 5

/* Reads a line such as "Slab: 1234 kB". */
static double meminfo_bytes(const char *key)
{
	const char *path = "/proc/meminfo";
	FILE *file = fopen(path, "re");
	char line[256];

	if (!file)
		err(1, "cannot open %s", path);
	while (fgets(line, sizeof(line), file)) {
		if (!strncmp(line, key, strlen(key))) {
			fclose(file);
			return strtod(line + strlen(key), NULL) * KiB;
		}
	}
	errx(1, "%s has no '%s'", path, key);
}

/* The whole machine's, so it includes the page cache's index and what no cgroup is charged for. */
static double kernel_bytes(void)
{
	return meminfo_bytes("Slab:") + meminfo_bytes("VmallocUsed:");
}

/* Nothing is released between rounds, or a round would live on what the last one had freed. */
static double grow_ledger(void *arena)
{
	size_t count = quick ? 100 : BLOCKS_IN_ROUND;
	void *blocks[BLOCKS_IN_ROUND];
	double before = kernel_bytes();

	for (size_t i = 0; i < count; i++) {
		blocks[i] = must_get(objarena_alloc_at(arena, BLOCK_BYTES, nth_site(i)));
		stamp(blocks[i], BLOCK_BYTES, i);
	}
	for (size_t i = 0; i < count; i++)
		check_stamp(blocks[i], BLOCK_BYTES, i);
	return (kernel_bytes() - before) / count;
}

static double block_bytes(void *context)
{
	(void)context;
	return BLOCK_BYTES;
}

int main(int argc, char **argv)
{
	struct contender sizes[] = {
		{ .name = "objarena", .run = grow_ledger },
		{ .name = "bytes managed", .run = block_bytes },
	};

	start_benchmark(argc, argv);
	sizes[0].context = new_arena(2048 * MiB);
	race(sizes, COUNT_OF(sizes), ROUNDS);
	compare("kernel memory for a 64 KiB block", "bytes", &sizes[0], &sizes[1], COST_BELOW,
		0.01);
	return 0;
}

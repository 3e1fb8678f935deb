// SPDX-License-Identifier: GPL-2.0
/*
 * Stands in for the reader's job. `job hold ARENA` fills an arena, prints an address in it, and
 * waits for a signal. With other arguments it only uses its heap, as $JOB_DOES says: for 10 s it
 * does "leak" or "stand", or at once it does "fail" with 7, or else it ends.
 */
#include <err.h>
#include <objarena.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define BLOCK_BYTES (64 << 10)
#define BLOCKS 32
#define SECONDS 10
#define LEAKS_A_SECOND 20

static void hold(const char *name)
{
	struct objarena *arena = objarena_open(name, NULL);
	void *block = NULL;

	for (int i = 0; i < BLOCKS; i++) {
		block = arena ? objarena_alloc(arena, BLOCK_BYTES) : NULL;
		if (!block)
			errx(1, "%s", objarena_last_error());
	}
	printf("%d %p\n", getpid(), block);
	fclose(stdout);
	pause();
}

/* It goes by the clock, and so is steady on a busy machine too. */
static void work(size_t leak_bytes)
{
	static void *volatile lost;
	struct timespec start, now;
	long due;

	clock_gettime(CLOCK_MONOTONIC, &start);
	for (long made = 0; made < SECONDS * LEAKS_A_SECOND; usleep(10000)) {
		clock_gettime(CLOCK_MONOTONIC, &now);
		due = (now.tv_sec - start.tv_sec) * LEAKS_A_SECOND +
		      (now.tv_nsec - start.tv_nsec) / (1000000000 / LEAKS_A_SECOND);
		for (; made < due; made++)
			if (leak_bytes)
				lost = malloc(leak_bytes);
	}
	(void)lost;
}

int main(int argc, char **argv)
{
	static void *volatile kept[BLOCKS];
	const char *does = getenv("JOB_DOES") ?: "";

	if (argc == 3 && !strcmp(argv[1], "hold"))
		hold(argv[2]);
	for (int i = 0; i < BLOCKS; i++)
		kept[i] = calloc(1, BLOCK_BYTES);
	if (!strcmp(does, "leak") || !strcmp(does, "stand"))
		work(strcmp(does, "leak") ? 0 : 1 << 20);
	return strcmp(does, "fail") ? !kept[0] : 7;
}

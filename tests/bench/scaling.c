// SPDX-License-Identifier: GPL-2.0
/* The same work in a crowded arena and in a nearly empty one. */
#include <err.h>
#include <inttypes.h>
#include <stdlib.h>

#include "client.h"
#include "command.h"
#include "measure.h"
#include "pattern.h"

#define SMALL_BYTES 64
#define LARGE_BYTES (16 * KiB)
#define CYCLES_IN_ROUND 2000
#define ROUNDS 41

/* Every @large_every'th block has a region of its own. The others share slabs. */
struct population {
	size_t count;
	size_t large_every;
	struct objarena *arena;
	struct objarena_info info;
	const void **blocks;
};

struct cycle {
	struct objarena *arena;
	size_t size;
};

static size_t size_of_block(const struct population *population, size_t number)
{
	return number % population->large_every ? SMALL_BYTES : LARGE_BYTES;
}

/* A small block enters the ledger only when it is shared, so every block goes through a ticket. */
static const void *make_and_claim(struct objarena *arena, size_t size, uint64_t serial,
				  struct objarena_site *site)
{
	void *data = must_get(objarena_alloc_at(arena, size, site));
	struct objarena_ticket ticket;

	stamp(data, size, serial);
	must(objarena_share_at(arena, data, OBJARENA_SHARE_MOVE | OBJARENA_SHARE_WRITABLE, &ticket,
			       site));
	return must_get(objarena_claim_at(arena, &ticket, NULL, site));
}

static void populate(struct population *population)
{
	size_t regions = population->count / population->large_every;
	uint64_t reported;

	population->arena = new_arena(2048 * MiB);
	population->info = info_of(population->arena);
	population->blocks = calloc(population->count, sizeof(*population->blocks));
	if (!population->blocks)
		err(1, "cannot list %zu blocks", population->count);
	for (size_t i = 0; i < population->count; i++)
		population->blocks[i] = make_and_claim(population->arena,
						       size_of_block(population, i), i,
						       nth_site(i / population->large_every));

	reported = stat_total(population->info.name, "regions");
	if (reported < regions)
		errx(1, "arenactl sees %" PRIu64 " regions, not %zu or more", reported, regions);
}

static void check_population(const struct population *population)
{
	for (size_t i = 0; i < population->count; i++)
		check_stamp(population->blocks[i], size_of_block(population, i), i);
}

static double time_stat(void *context)
{
	const struct population *population = context;

	return time_command(COMMAND("arenactl", "stat", population->info.name));
}

/* Shows how much of the time is only the start of a process. */
static double time_version(void *context)
{
	(void)context;
	return time_command(COMMAND("arenactl", "--version"));
}

static double time_cycles(void *context)
{
	unsigned int count = quick ? 10 : CYCLES_IN_ROUND;
	const struct cycle *cycle = context;
	uint64_t start = now_ns();
	static uint64_t serial;

	for (unsigned int i = 0; i < count; i++, serial++) {
		const void *data = make_and_claim(cycle->arena, cycle->size, serial, OBJARENA_HERE);

		check_stamp(data, cycle->size, serial);
		must(objarena_release(cycle->arena, data));
	}
	return (double)(now_ns() - start) / count;
}

static void measure_stat(struct population *crowded, struct population *sparse)
{
	const char *work = "arenactl stat, 100,000 regions";
	struct contender arenas[] = {
		{ "objarena", time_stat, .context = crowded },
		{ "itself, 1,000 regions", time_stat, .context = sparse },
		{ .name = "arenactl --version", .run = time_version },
	};

	race(arenas, COUNT_OF(arenas), ROUNDS);
	compare(work, "ns", &arenas[0], &arenas[1], COST_AT_MOST, 2);
	compare(work, "ns", &arenas[0], &arenas[2], COST_ONLY, 0);
}

static void measure_cycle(const char *work, size_t size, struct objarena *crowded,
			  struct objarena *sparse)
{
	struct contender arenas[] = {
		{ "objarena", time_cycles, .context = &(struct cycle){ crowded, size } },
		{ "itself, 1,000 live", time_cycles, .context = &(struct cycle){ sparse, size } },
	};

	race(arenas, COUNT_OF(arenas), ROUNDS);
	compare(work, "ns", &arenas[0], &arenas[1], COST_AT_MOST, 1.5);
}

int main(int argc, char **argv)
{
	struct population crowded = { .count = 1000000, .large_every = 10 };
	struct population sparse = { .count = 1000, .large_every = 1 };

	start_benchmark(argc, argv);
	if (quick) {
		crowded.count = 2000;
		sparse.count = NR_SITES;
	}
	populate(&crowded);
	populate(&sparse);

	measure_stat(&crowded, &sparse);
	measure_cycle("ticket for 64 B, 1,000,000 live", 64, crowded.arena, sparse.arena);
	measure_cycle("ticket for 64 KiB, 1,000,000 live", 64 * KiB, crowded.arena, sparse.arena);

	check_population(&crowded);
	check_population(&sparse);
	return 0;
}

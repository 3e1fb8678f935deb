// SPDX-License-Identifier: GPL-2.0
/*
 * Spill and restore beside dd with direct I/O in the same directory, and what each does to a
 * bystander. The targets apply only where BENCH_DISK_RATE says that the disk is throttled.
 */
#include <err.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client.h"
#include "command.h"
#include "measure.h"
#include "partner.h"
#include "pattern.h"

#define BATCHES 50
#define DD_BLOCK (4 * MiB)
#define BYSTANDER_BLOCKS 32
#define ROUNDS 15

/* The tag of what is spilled. The bystander's blocks have none. */
#define COLD "cold-batches"

static struct objarena *arena;
static struct objarena_info info;

static struct {
	void *blocks[BATCHES];
	size_t count;
	uint64_t first_serial;
	bool spilled;
} cold;

static struct {
	int file;
	uint64_t bytes;
	char input[64], output[64], block[64], count[64];
} dd;

static struct {
	atomic_bool stop;
	_Atomic uint64_t blocks_done;
} * bystander;

static double for_each_mib(uint64_t ns, uint64_t bytes)
{
	return (double)ns * MiB / bytes;
}

static void check_batches(void)
{
	for (size_t i = 0; i < cold.count; i++)
		check_fill(cold.blocks[i], BATCH_BYTES, cold.first_serial + i);
	cold.spilled = false;
}

/* New blocks, so that the spill has everything to write, to space that it has yet to allocate. */
static void renew_batches(void)
{
	if (cold.spilled)
		check_batches();
	cold.first_serial += cold.count;
	for (size_t i = 0; i < cold.count; i++)
		must(objarena_release(arena, cold.blocks[i]));
	must(objarena_push_tag(COLD));
	for (size_t i = 0; i < cold.count; i++) {
		cold.blocks[i] = must_get(objarena_alloc(arena, BATCH_BYTES));
		fill(cold.blocks[i], BATCH_BYTES, cold.first_serial + i);
	}
	must(objarena_pop_tag());
}

static uint64_t spill_batches(void)
{
	uint64_t ns = time_command(COMMAND("arenactl", "spill", info.name, "--site", COLD));

	if (info_of(arena).spilled < cold.count * BATCH_BYTES)
		errx(1, "'arenactl spill' left pages resident");
	cold.spilled = true;
	return ns;
}

static double time_spill(void *context)
{
	(void)context;
	renew_batches();
	return for_each_mib(spill_batches(), cold.count * BATCH_BYTES);
}

static uint64_t restore_by_command(void)
{
	uint64_t ns = time_command(COMMAND("arenactl", "restore", info.name, "--site", COLD));

	if (info_of(arena).spilled)
		errx(1, "'arenactl restore' left pages spilled");
	check_batches();
	return ns;
}

static uint64_t restore_by_reading(void)
{
	uint64_t start = now_ns();

	check_batches();
	return now_ns() - start;
}

static double time_restore(void *by_reading)
{
	if (!cold.spilled) {
		renew_batches();
		spill_batches();
	}
	return for_each_mib(by_reading ? restore_by_reading() : restore_by_command(),
			    cold.count * BATCH_BYTES);
}

/* The file has no name, so that no failure leaves it behind. */
static void prepare_dd(void)
{
	const char *directory = getenv("OBJARENA_SPILL_DIR") ?: "/var/tmp";
	uint64_t blocks = (cold.count * BATCH_BYTES + DD_BLOCK - 1) / DD_BLOCK;

	dd.file = open(directory, O_TMPFILE | O_RDWR, 0600);
	if (dd.file < 0)
		err(1, "cannot make a file in %s", directory);
	dd.bytes = blocks * DD_BLOCK;
	snprintf(dd.input, sizeof(dd.input), "if=/proc/self/fd/%d", dd.file);
	snprintf(dd.output, sizeof(dd.output), "of=/proc/self/fd/%d", dd.file);
	snprintf(dd.block, sizeof(dd.block), "bs=%zu", (size_t)DD_BLOCK);
	snprintf(dd.count, sizeof(dd.count), "count=%zu", (size_t)blocks);
}

static void empty_dd_file(void)
{
	if (ftruncate(dd.file, 0))
		err(1, "cannot empty dd's file");
}

static uint64_t write_with_dd(void)
{
	uint64_t ns = time_command(COMMAND("dd", "if=/dev/zero", dd.output, "oflag=direct",
					   dd.block, dd.count, "status=none"));
	struct stat file;

	if (fstat(dd.file, &file) || (uint64_t)file.st_size != dd.bytes)
		errx(1, "dd did not write the whole file");
	return ns;
}

static double time_dd_write(void *context)
{
	(void)context;
	empty_dd_file();
	return for_each_mib(write_with_dd(), dd.bytes);
}

static double time_dd_read(void *context)
{
	(void)context;
	return for_each_mib(time_command(COMMAND("dd", dd.input, "iflag=direct", "of=/dev/null",
						 dd.block, "status=none")),
			    dd.bytes);
}

static void stand_by(const struct errand *errand)
{
	static void *blocks[BYSTANDER_BLOCKS];

	(void)errand;
	for (uint64_t serial = 0; !bystander->stop; serial++) {
		void **block = &blocks[serial % BYSTANDER_BLOCKS];

		if (!*block)
			*block = must_get(objarena_alloc(arena, MiB));
		fill(*block, MiB, serial);
		check_fill(*block, MiB, serial);
		bystander->blocks_done++;
	}
}

static double time_bystander_during(uint64_t (*disturb)(void))
{
	uint64_t ns, done;

	bystander->stop = false;
	bystander->blocks_done = 0;
	send_partner(stand_by, NULL);
	while (bystander->blocks_done < BYSTANDER_BLOCKS)
		usleep(1000);
	done = bystander->blocks_done;
	ns = disturb();
	done = bystander->blocks_done - done;
	bystander->stop = true;
	await_partner();
	return (double)ns / (done ?: 1);
}

static double time_bystander_of_spill(void *context)
{
	(void)context;
	renew_batches();
	return time_bystander_during(spill_batches);
}

static double time_bystander_of_dd(void *context)
{
	(void)context;
	empty_dd_file();
	return time_bystander_during(write_with_dd);
}

static void compare_on_disk(const char *action, const struct contender *subject,
			    const struct contender *peer, double target)
{
	const char *rate = getenv("BENCH_DISK_RATE");
	char work[64];

	snprintf(work, sizeof(work), "%s, %s%s", action, rate ?: "unthrottled", rate ? "iB/s" : "");
	compare(work, "ns", subject, peer, rate ? SPEED_AT_LEAST : SPEED_ONLY, target);
}

static void measure(void)
{
	/* In this order, most restores find the batches spilled already. */
	enum {
		SPILL,
		DD_WRITE,
		RESTORE,
		DD_READ,
		BESIDE_SPILL,
		BESIDE_DD,
		TOUCH
	};
	struct contender ways[] = {
		[SPILL] = { .name = "objarena", .run = time_spill },
		[DD_WRITE] = { .name = "dd, writing", .run = time_dd_write },
		[RESTORE] = { .name = "objarena", .run = time_restore },
		[DD_READ] = { .name = "dd, reading", .run = time_dd_read },
		[BESIDE_SPILL] = { .name = "objarena", .run = time_bystander_of_spill },
		[BESIDE_DD] = { .name = "itself, beside dd", .run = time_bystander_of_dd },
		[TOUCH] = { .name = "objarena", .run = time_restore, .context = &cold },
	};

	race(ways, COUNT_OF(ways), ROUNDS);
	compare_on_disk("spill 1 MiB", &ways[SPILL], &ways[DD_WRITE], 0.7);
	compare_on_disk("restore 1 MiB", &ways[RESTORE], &ways[DD_READ], 0.7);
	compare_on_disk("restore by touch", &ways[TOUCH], &ways[DD_READ], 0.7);
	compare_on_disk("bystander", &ways[BESIDE_SPILL], &ways[BESIDE_DD], 0.8);
}

int main(int argc, char **argv)
{
	start_benchmark(argc, argv);
	cold.count = quick ? 2 : BATCHES;
	arena = new_arena(1024 * MiB);
	info = info_of(arena);
	bystander = map_shared(sizeof(*bystander));
	start_partner();
	prepare_dd();

	measure();

	check_batches();
	stop_partner();
	return 0;
}

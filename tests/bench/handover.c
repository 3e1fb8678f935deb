// SPDX-License-Identifier: GPL-2.0
/*
 * One process allocates and fills a block, and another reads and releases it. Every way works in
 * lockstep, because a single reused buffer cannot do otherwise.
 */
#include <err.h>
#include <fcntl.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client.h"
#include "measure.h"
#include "partner.h"
#include "pattern.h"

struct way {
	void (*produce)(size_t size, uint64_t serial);
	void (*consume)(size_t size, uint64_t serial);
};

static const struct workload {
	const char *name;
	size_t size;
	unsigned int blocks_in_round;
	unsigned int rounds;
	enum goal against_reuse;
} workloads[] = {
	{ "hand over 300 KB", 300000, 100, 31, SPEED_ONLY },
	{ "hand over 5.4 MB", BATCH_BYTES, 10, 31, SPEED_AT_LEAST },
	{ "hand over 256 MiB", 256 * MiB, 1, 11, SPEED_AT_LEAST },
};

static struct {
	sem_t filled;
	sem_t consumed;
} * turns;

static struct objarena *arena;
static struct objarena_queue *queue;
static char segment_name[64];
static void *reused_buffer;

static void produce_in_arena(size_t size, uint64_t serial)
{
	void *data = must_get(objarena_alloc(arena, size));

	fill(data, size, serial);
	must(objarena_send(queue, data, OBJARENA_FOREVER));
}

static void consume_in_arena(size_t size, uint64_t serial)
{
	const void *data = must_get(objarena_receive(queue, NULL, OBJARENA_FOREVER));

	check_fill(data, size, serial);
	must(objarena_release(arena, data));
}

static void *map_segment(size_t size, bool create)
{
	int fd = shm_open(segment_name, create ? O_RDWR | O_CREAT | O_EXCL : O_RDONLY, 0600);
	void *data;

	if (fd < 0 || (create && ftruncate(fd, (off_t)size)))
		err(1, "cannot open segment %s", segment_name);
	data = mmap(NULL, size, create ? PROT_READ | PROT_WRITE : PROT_READ, MAP_SHARED, fd, 0);
	if (data == MAP_FAILED)
		err(1, "cannot map segment %s", segment_name);
	close(fd);
	return data;
}

static void produce_in_segment(size_t size, uint64_t serial)
{
	void *data = map_segment(size, true);

	fill(data, size, serial);
	sem_post(&turns->filled);
	munmap(data, size);
}

static void consume_in_segment(size_t size, uint64_t serial)
{
	void *data;

	sem_wait(&turns->filled);
	data = map_segment(size, false);
	shm_unlink(segment_name);
	check_fill(data, size, serial);
	munmap(data, size);
}

static void produce_in_reused_buffer(size_t size, uint64_t serial)
{
	fill(reused_buffer, size, serial);
	sem_post(&turns->filled);
}

static void consume_in_reused_buffer(size_t size, uint64_t serial)
{
	sem_wait(&turns->filled);
	check_fill(reused_buffer, size, serial);
}

static const struct way by_queue = { produce_in_arena, consume_in_arena };
static const struct way by_segment = { produce_in_segment, consume_in_segment };
static const struct way by_reuse = { produce_in_reused_buffer, consume_in_reused_buffer };

static void produce(const struct errand *errand)
{
	const struct way *way = errand->means;

	for (uint64_t i = 0; i < errand->count; i++) {
		way->produce(errand->size, errand->first + i);
		sem_wait(&turns->consumed);
	}
}

static void consume(const struct errand *errand)
{
	const struct way *way = errand->means;

	for (uint64_t i = 0; i < errand->count; i++) {
		way->consume(errand->size, errand->first + i);
		sem_post(&turns->consumed);
	}
}

static double hand_over(void *errand)
{
	return time_errand(produce, consume, errand);
}

static void measure(const struct workload *work)
{
	size_t size = quick && work->size > 8 * MiB ? 8 * MiB : work->size;
	uint64_t count = quick ? 2 : work->blocks_in_round;
	struct contender ways[] = {
		{ "objarena", hand_over, .context = &(struct errand){ &by_queue, size, 0, count } },
		{ "a new POSIX segment", hand_over,
		  .context = &(struct errand){ &by_segment, size, 0, count } },
		{ "one reused buffer", hand_over,
		  .context = &(struct errand){ &by_reuse, size, 0, count } },
	};

	race(ways, COUNT_OF(ways), work->rounds);
	compare(work->name, "ns", &ways[0], &ways[1], SPEED_AT_LEAST, 3);
	compare(work->name, "ns", &ways[0], &ways[2], work->against_reuse, 0.9);
}

int main(int argc, char **argv)
{
	start_benchmark(argc, argv);
	arena = new_arena(512 * MiB);
	queue = must_get(objarena_queue_open(arena, "blocks", 0));
	turns = map_shared(sizeof(*turns));
	sem_init(&turns->filled, true, 0);
	sem_init(&turns->consumed, true, 0);
	snprintf(segment_name, sizeof(segment_name), "/objarena-bench-%d", getpid());
	reused_buffer = map_segment(workloads[COUNT_OF(workloads) - 1].size, true);
	shm_unlink(segment_name);

	start_partner();
	take_separate_processors();
	for (size_t i = 0; i < COUNT_OF(workloads); i++)
		measure(&workloads[i]);
	stop_partner();
	return 0;
}

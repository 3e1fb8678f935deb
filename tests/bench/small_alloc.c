// SPDX-License-Identifier: GPL-2.0
/*
 * Small blocks from 100 sites, beside mimalloc, jemalloc and glibc. Sizes run from 16 B to 4 KiB,
 * with as many in each doubling. Every block is stamped, and the stamp is checked at its release.
 */
#include <dlfcn.h>
#include <err.h>
#include <objarena.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "measure.h"

#define NR_SITES 100
#define NR_STEPS (1 << 16) /* the script is repeated */
#define WARM_PASSES 2
#define RING_SIZE 1024
#define RING_BATCH 64

/* dlopen() finds no room for jemalloc's thread-local variables without this. */
#define TUNABLES "glibc.rtld.optional_static_tls=8192"

enum {
	OBJARENA,
	MIMALLOC,
	JEMALLOC,
	GLIBC,
	NR_ALLOCATORS
};

/* Without @malloc it is the arena. */
static struct allocator {
	const char *name, *library;
	void *(*malloc)(size_t size);
	void (*free)(void *data);
} allocators[] = {
	[OBJARENA] = { .name = "objarena" },
	[MIMALLOC] = { .name = "mimalloc", .library = "libmimalloc.so.2" },
	[JEMALLOC] = { .name = "jemalloc", .library = "libjemalloc.so.2" },
	[GLIBC] = { .name = "glibc", .library = "libc.so.6" },
};

static const struct workload {
	const char *name;
	unsigned int threads;
	unsigned int live; /* blocks a thread keeps; 0 if one allocates and the other releases */
	bool size_by_site;
} workloads[] = {
	{ "1 thread, 1,000 live, any size at any site", 1, 1000, false },
	{ "1 thread, 1,000 live, one size a site", 1, 1000, true },
	{ "1 thread, 50,000 live, any size at any site", 1, 50000, false },
	{ "2 threads, 1,000 live, any size at any site", 2, 1000, false },
	{ "2 threads, 1,000 live, one size a site", 2, 1000, true },
	{ "2 threads, 50,000 live, any size at any site", 2, 50000, false },
	{ "released by another thread, any size at any site", 2, 0, false },
	{ "released by another thread, one size a site", 2, 0, true },
};

struct step {
	uint16_t size;
	uint16_t site;
};

struct ring {
	_Alignas(64) atomic_size_t written;
	_Alignas(64) atomic_size_t read;
	_Alignas(64) uint64_t *blocks[RING_SIZE];
};

struct trial {
	const struct workload *workload;
	const struct allocator *allocator;
	pthread_barrier_t ready;
	struct ring ring;
};

struct worker {
	pthread_t thread;
	struct trial *trial;
	unsigned int index;
	uint64_t elapsed_ns;
};

static struct objarena *arena;
static struct objarena_site sites[NR_SITES];
static struct step script[NR_STEPS];
static size_t operations;
static unsigned int rounds;

static inline uint32_t next_random(uint64_t *state)
{
	*state = *state * UINT64_C(6364136223846793005) + 1442695040888963407;
	return (uint32_t)(*state >> 32);
}

static uint16_t random_size(uint64_t *state)
{
	uint32_t least = 16u << next_random(state) % 8;

	return (uint16_t)(least + next_random(state) % (least + 1));
}

static void write_script(bool size_by_site)
{
	uint16_t sizes[NR_SITES];
	uint64_t state = 1;

	for (int i = 0; i < NR_SITES; i++)
		sizes[i] = random_size(&state);
	for (int i = 0; i < NR_STEPS; i++) {
		script[i].site = next_random(&state) % NR_SITES;
		script[i].size = size_by_site ? sizes[script[i].site] : random_size(&state);
	}
}

static inline uint64_t *make_block(const struct allocator *allocator, struct step step,
				   uint64_t stamp)
{
	uint64_t *block = allocator->malloc ?
				  allocator->malloc(step.size) :
				  objarena_alloc_at(arena, step.size, &sites[step.site]);

	if (!block)
		errx(1, "%s cannot allocate: %s", allocator->name, objarena_last_error());
	*block = stamp;
	return block;
}

static inline void end_block(const struct allocator *allocator, uint64_t *block, uint64_t stamp)
{
	if (*block != stamp)
		errx(1, "%s: a block was overwritten", allocator->name);
	if (allocator->malloc)
		allocator->free(block);
	else if (objarena_release(arena, block))
		errx(1, "%s", objarena_last_error());
}

static void replace_at_random(const struct allocator *allocator, uint64_t **blocks, uint64_t live,
			      uint64_t state)
{
	for (size_t i = 0; i < operations; i++) {
		uint64_t **victim = &blocks[next_random(&state) * live >> 32];

		end_block(allocator, *victim, (uintptr_t)victim);
		*victim = make_block(allocator, script[i % NR_STEPS], (uintptr_t)victim);
	}
}

/* The first passes are not timed, so that every allocator has its pages. */
static uint64_t churn(struct trial *trial)
{
	const struct allocator *allocator = trial->allocator;
	unsigned int live = trial->workload->live;
	uint64_t **blocks = calloc(live, sizeof(*blocks)), start, elapsed;

	if (!blocks)
		err(1, "cannot allocate");
	for (size_t i = 0; i < live; i++)
		blocks[i] = make_block(allocator, script[i % NR_STEPS], (uintptr_t)&blocks[i]);
	for (uint64_t pass = 1; pass <= WARM_PASSES; pass++)
		replace_at_random(allocator, blocks, live, pass);
	pthread_barrier_wait(&trial->ready);
	start = now_ns();
	replace_at_random(allocator, blocks, live, 0);
	elapsed = now_ns() - start;
	pthread_barrier_wait(&trial->ready);
	for (size_t i = 0; i < live; i++)
		end_block(allocator, blocks[i], (uintptr_t)&blocks[i]);
	free(blocks);
	return elapsed;
}

static void produce(const struct allocator *allocator, struct ring *ring)
{
	for (size_t i = ring->written, end = i + operations; i < end; ring->written = i) {
		while (i + RING_BATCH - ring->read > RING_SIZE)
			sched_yield();
		for (size_t last = i + RING_BATCH; i < last; i++)
			ring->blocks[i % RING_SIZE] = make_block(allocator, script[i % NR_STEPS],
								 i);
	}
}

static void consume(const struct allocator *allocator, struct ring *ring)
{
	for (size_t i = ring->read, end = i + operations; i < end; ring->read = i) {
		while (i == ring->written)
			sched_yield();
		for (size_t last = i + RING_BATCH; i < last; i++)
			end_block(allocator, ring->blocks[i % RING_SIZE], i);
	}
}

static uint64_t hand_over(struct trial *trial, bool producer)
{
	uint64_t start = 0;

	for (int pass = 0; pass < 2; pass++) {
		pthread_barrier_wait(&trial->ready);
		start = now_ns();
		(producer ? produce : consume)(trial->allocator, &trial->ring);
	}
	pthread_barrier_wait(&trial->ready);
	return now_ns() - start;
}

static void *work(void *context)
{
	struct worker *worker = context;
	struct trial *trial = worker->trial;

	worker->elapsed_ns = trial->workload->live ? churn(trial) : hand_over(trial, worker->index);
	return NULL;
}

/* Nanoseconds for one allocation and one release, in the slower thread. */
static double time_trial(void *context)
{
	struct trial *trial = context;
	unsigned int threads = trial->workload->threads;
	struct worker workers[2];
	uint64_t slowest = 0;

	pthread_barrier_init(&trial->ready, NULL, threads);
	for (unsigned int i = 0; i < threads; i++) {
		workers[i] = (struct worker){ .trial = trial, .index = i };
		if (pthread_create(&workers[i].thread, NULL, work, &workers[i]))
			errx(1, "cannot start a thread");
	}
	for (unsigned int i = 0; i < threads; i++) {
		pthread_join(workers[i].thread, NULL);
		if (slowest < workers[i].elapsed_ns)
			slowest = workers[i].elapsed_ns;
	}
	pthread_barrier_destroy(&trial->ready);
	return (double)slowest / (double)operations;
}

static void compare_times(const struct workload *workload)
{
	static struct trial trials[NR_ALLOCATORS];
	struct contender contenders[NR_ALLOCATORS];
	char name[128];

	write_script(workload->size_by_site);
	for (int i = 0; i < NR_ALLOCATORS; i++) {
		trials[i] = (struct trial){ .workload = workload, .allocator = &allocators[i] };
		contenders[i] = (struct contender){ .name = allocators[i].name,
						    .run = time_trial,
						    .context = &trials[i] };
	}
	race(contenders, NR_ALLOCATORS, rounds);
	snprintf(name, sizeof(name), "small blocks: %s", workload->name);
	compare(name, "ns", &contenders[OBJARENA], &contenders[MIMALLOC], COST_AT_MOST, 1.25);
	compare(name, "ns", &contenders[OBJARENA], &contenders[GLIBC], COST_BELOW, 1);
	compare(name, "ns", &contenders[OBJARENA], &contenders[JEMALLOC], COST_ONLY, 0);
}

/* The process's private pages, with the library's own records, and all of the arena's. */
static double resident_bytes(void)
{
	struct objarena_info info = { .size = sizeof(info) };
	FILE *statm = fopen("/proc/self/statm", "re");
	unsigned long resident, shared;

	if (!statm || fscanf(statm, "%*u %lu %lu", &resident, &shared) != 2)
		err(1, "cannot read /proc/self/statm");
	fclose(statm);
	if (objarena_get_info(arena, &info))
		errx(1, "%s", objarena_last_error());
	return (double)(resident - shared) * getpagesize() + (double)(info.resident - info.warm);
}

/* With no @allocator, the bytes asked for. */
static double fill(const struct allocator *allocator)
{
	size_t count = quick ? 10000 : 1000000, asked = 0;
	uint64_t **blocks = mmap(NULL, count * sizeof(*blocks), PROT_READ | PROT_WRITE,
				 MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0),
		 state = 1;
	double before = resident_bytes(), bytes;

	if (blocks == MAP_FAILED)
		err(1, "cannot allocate");
	for (size_t i = 0; i < count; i++) {
		struct step step = { .site = next_random(&state) % NR_SITES };

		step.size = random_size(&state);
		asked += step.size;
		if (allocator) {
			blocks[i] = make_block(allocator, step, i);
			memset(blocks[i] + 1, 1, step.size - sizeof(**blocks));
		}
	}
	bytes = allocator ? resident_bytes() - before : (double)asked;
	for (size_t i = 0; allocator && i < count; i++)
		end_block(allocator, blocks[i], i);
	return bytes;
}

/* In a child, where the allocator has no pages left over from an earlier round. */
static double fill_in_child(void *allocator)
{
	double *bytes = mmap(NULL, sizeof(*bytes), PROT_READ | PROT_WRITE,
			     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t child = bytes == MAP_FAILED ? -1 : fork();
	int status;

	if (!child) {
		*bytes = fill(allocator);
		objarena_close(arena);
		_exit(0);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0 || status)
		errx(1, "cannot measure the resident bytes");
	return *bytes;
}

static void compare_resident_bytes(void)
{
	const char *name = "resident bytes, 1,000,000 mixed small blocks from 100 sites";
	struct contender contenders[] = {
		{ .name = "objarena", .run = fill_in_child, .context = &allocators[OBJARENA] },
		{ .name = "mimalloc", .run = fill_in_child, .context = &allocators[MIMALLOC] },
		{ .name = "bytes asked for", .run = fill_in_child },
	};

	race(contenders, COUNT_OF(contenders), 1);
	compare(name, "bytes", &contenders[0], &contenders[2], COST_AT_MOST, 1.25);
	compare(name, "bytes", &contenders[0], &contenders[1], COST_ONLY, 0);
}

/* Linked, each would replace the process's malloc(), and so pose as the others. */
static void load_peers(char **argv)
{
	const char *tunables = getenv("GLIBC_TUNABLES");

	if (!tunables || strcmp(tunables, TUNABLES)) {
		setenv("GLIBC_TUNABLES", TUNABLES, 1);
		execv("/proc/self/exe", argv);
		err(1, "cannot restart");
	}
	for (int i = OBJARENA + 1; i < NR_ALLOCATORS; i++) {
		void *library = dlopen(allocators[i].library, RTLD_NOW | RTLD_DEEPBIND);

		if (!library)
			errx(1, "%s (run 'scripts/install-packages bench')", dlerror());
		allocators[i].malloc = dlsym(library, "malloc");
		allocators[i].free = dlsym(library, "free");
	}
}

int main(int argc, char **argv)
{
	struct objarena_options options = {
		.size = sizeof(options),
		.flags = OBJARENA_OPEN_EXCLUSIVE | OBJARENA_OPEN_NO_SPILL,
		.budget = 2048 * MiB,
	};
	bool emulated = getenv("OBJARENA_GUEST");

	start_benchmark(argc, argv);
	load_peers(argv);
	operations = quick ? 4096 : emulated ? 1 << 16 : 1 << 18;
	rounds = emulated ? 7 : 15;
	for (int i = 0; i < NR_SITES; i++)
		sites[i] = (struct objarena_site)OBJARENA_SITE_INIT(__FILE__, i + 1, __func__);
	arena = objarena_open("small_alloc", &options);
	if (!arena)
		errx(1, "%s", objarena_last_error());

	compare_resident_bytes();
	for (size_t i = 0; i < COUNT_OF(workloads); i++)
		compare_times(&workloads[i]);
	objarena_close(arena);
	return 0;
}

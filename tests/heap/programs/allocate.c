// SPDX-License-Identifier: GPL-2.0
/* Holds memory in the way that its argument names. A comment names each line that a test expects. */
#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#define HELD (96 * MIB) /* a tenth of it is 5.5 standard deviations or more */
#define THREADS 4

static void *volatile kept;

static void require(int condition)
{
	if (!condition)
		abort();
}

/* Tells the test that it may look, and waits until it has. */
static void show(void)
{
	puts("ready");
	fflush(stdout);
	getchar();
}

static void large(void)
{
	void *block;

	kept = malloc(3 * MIB + 1); /* malloc */
	kept = calloc(4, MIB); /* calloc */
	kept = malloc(MIB); /* resized */
	kept = realloc(kept, 5 * MIB); /* realloc */
	kept = reallocarray(NULL, 6, MIB); /* reallocarray */
	require(!posix_memalign(&block, 4096, 7 * MIB)); /* posix_memalign */
	kept = aligned_alloc(64, 8 * MIB); /* aligned_alloc */
	kept = memalign(64, 9 * MIB); /* memalign */
	kept = valloc(10 * MIB); /* valloc */
	kept = malloc(11 * MIB); /* freed */
	free(kept);
	kept = malloc(12 * MIB); /* not resized */
	require(!realloc(kept, (size_t)PTRDIFF_MAX));
	show();
}

/* Each round is as long as a window of the sampler, which a fixed step would always hit alike. */
static void rhythm(void)
{
	for (size_t i = 0; i < HELD / 4096; i++) {
		kept = malloc(4096); /* in step */
		kept = malloc(32768 - 4096); /* churn */
		free(kept);
	}
	show();
}

static void sizes(void)
{
	for (size_t i = 0; i < HELD / 100; i++)
		kept = malloc(100); /* tiny */
	for (size_t i = 0; i < HELD / 40000; i++)
		kept = malloc(40000); /* middling */
	show();
}

static void *hold_a_share(void *unused)
{
	for (size_t i = 0; i < HELD / THREADS / 1024; i++) {
		kept = malloc(1024); /* threads */
		void *volatile passing = malloc(5000); /* passing */

		free(passing);
	}
	return unused;
}

static void threads(void)
{
	pthread_t all[THREADS];

	for (int i = 0; i < THREADS; i++)
		require(!pthread_create(&all[i], NULL, hold_a_share, NULL));
	for (int i = 0; i < THREADS; i++)
		pthread_join(all[i], NULL);
	show();
}

#define MAP(size, protection) \
	mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)

static void mappings(void)
{
	char *reserved = MAP(65536 * MIB, PROT_NONE); /* reserved */
	char *cut = MAP(16 * MIB, PROT_READ | PROT_WRITE); /* cut */
	char *moved = MAP(4 * MIB, PROT_READ | PROT_WRITE); /* before the move */
	char *gone = MAP(4 * MIB, PROT_READ | PROT_WRITE); /* unmapped */

	kept = MAP(512 * MIB, PROT_READ | PROT_WRITE); /* untouched */
	madvise(reserved, 65536 * MIB, MADV_NOHUGEPAGE);
	require(!mprotect(reserved + 100 * MIB, 64 * MIB, PROT_READ | PROT_WRITE));
	memset(reserved + 100 * MIB, 1, 6 * MIB);
	memset(cut, 1, 16 * MIB);
	require(!munmap(cut + 4 * MIB, 2 * MIB));
	moved = mremap(moved, 4 * MIB, 10 * MIB, MREMAP_MAYMOVE); /* moved */
	memset(moved, 1, 10 * MIB);
	memset(gone, 1, 4 * MIB);
	require(!munmap(gone, 4 * MIB));
	show();
}

static void *churn(void *unused)
{
	for (;;) {
		void *volatile block = malloc(100000);

		free(block);
	}
	return unused;
}

/* A thread is nearly always in the sampler as the others fork. */
static void forks(void)
{
	void *inherited = malloc(20 * MIB); /* inherited */
	pthread_t thread;
	int status;

	kept = inherited;
	require(!pthread_create(&thread, NULL, churn, NULL));
	for (int i = 0; i < 50; i++) {
		pid_t child = fork();

		if (!child) {
			free(inherited);
			kept = malloc(i ? 100000 : 5 * MIB); /* child */
			_exit(7);
		}
		require(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 7);
	}
}

/* No handler of pthread_atfork() runs. */
static void raw_fork(void)
{
	void *inherited = malloc(20 * MIB); /* raw inherited */

	kept = inherited;
	if (!syscall(SYS_fork)) {
		free(inherited);
		kept = malloc(5 * MIB); /* raw child */
		exit(0);
	}
	wait(NULL);
}

/* As Go gets its heap. It goes on for a while, so that growth shows from outside. */
static void raw_mapping(void)
{
	char *start = (char *)syscall(SYS_mmap, NULL, HELD, PROT_READ | PROT_WRITE,
				      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L);

	for (size_t done = 0; done < HELD; done += MIB, usleep(15000))
		memset(start + done, 1, MIB);
	show();
}

static void teardown(void)
{
	void *volatile blocks[30];

	for (size_t i = 0; i < 30; i++)
		blocks[i] = malloc(MIB); /* torn down */
	for (size_t i = 0; i < 30; i++)
		free(blocks[i]);
}

/* Grows steadily until its input ends. Then it frees the blocks and mappings of two of its lines. */
static void tidy(void)
{
	struct link {
		struct link *next;
		void *mapping;
	} *newest = NULL, *next;
	struct timespec start, now;

	puts("ready");
	fflush(stdout);
	clock_gettime(CLOCK_MONOTONIC, &start);
	for (long made = 0; !poll(&(struct pollfd){ .events = POLLIN }, 1, 20);) {
		clock_gettime(CLOCK_MONOTONIC, &now);
		for (; made <
		       (now.tv_sec - start.tv_sec) * 20 + (now.tv_nsec - start.tv_nsec) / 50000000;
		     made++) {
			next = newest;
			newest = malloc(MIB / 8); /* given back */
			newest->next = next;
			newest->mapping = MAP(MIB / 8, PROT_READ | PROT_WRITE); /* mapped for now */
			memset(newest->mapping, 1, MIB / 8);
			kept = malloc(MIB / 8); /* forgotten */
		}
	}
	for (; newest; newest = next) {
		next = newest->next;
		munmap(newest->mapping, MIB / 8);
		free(newest);
	}
}

static void fill(void)
{
	for (;; usleep(20000)) {
		kept = malloc(MIB); /* fills */
		memset(kept, 1, MIB);
	}
}

static void keeps_errno(void)
{
	for (int i = 0; i < 100; i++) {
		errno = EDOM;
		kept = malloc(70000);
		free(kept);
		require(*(volatile int *)&errno == EDOM);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} ways[] = {
		{ "large", large },	  { "rhythm", rhythm },	    { "sizes", sizes },
		{ "threads", threads },	  { "mappings", mappings }, { "forks", forks },
		{ "raw_fork", raw_fork }, { "teardown", teardown }, { "fill", fill },
		{ "tidy", tidy },	  { "errno", keeps_errno }, { "raw_mapping", raw_mapping },
	};

	for (size_t i = 0; argc == 2 && i < sizeof(ways) / sizeof(*ways); i++) {
		if (!strcmp(argv[1], ways[i].name)) {
			ways[i].run(); /* main */
			return 0;
		}
	}
	return 2;
}

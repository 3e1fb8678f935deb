// SPDX-License-Identifier: GPL-2.0
/* Allocates on a small stack of the kind that its argument names, and prints how much that took. */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#define PAINT 0x5a

static char stack[256 << 10] __attribute__((aligned(4096)));
static void *volatile kept;
static ucontext_t outer, inner;

static void require(int condition)
{
	if (!condition)
		abort();
}

static void allocate(void)
{
	kept = malloc(3 * MIB); /* held */
	kept = malloc(MIB);
	kept = realloc(kept, 2 * MIB);
	free(kept);
	kept = mmap(NULL, MIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	munmap(kept, MIB);
}

static void print_use(void)
{
	size_t untouched = 0;

	while (stack[untouched] == PAINT)
		untouched++;
	printf("%zu\n", sizeof(stack) - untouched);
	fflush(stdout);
}

static void run_coroutine(void (*function)(void))
{
	getcontext(&inner);
	inner.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	inner.uc_link = &outer;
	makecontext(&inner, function, 0);
	swapcontext(&outer, &inner);
}

static void coroutine(void)
{
	run_coroutine(allocate);
}

/* The first allocation of a child is also the sampler's start there. */
static void forked(void)
{
	if (!fork()) {
		run_coroutine(allocate);
		print_use();
		exit(0);
	}
	wait(NULL);
	exit(0);
}

static void fail_to_exec(void)
{
	allocate();
	execv("/etc/passwd", (char *[]){ "passwd", NULL });
}

static void exec(void)
{
	for (int i = 0; i < 1000; i++) {
		char name[16];

		snprintf(name, sizeof(name), "V%d", i);
		setenv(name, "1", 1);
	}
	run_coroutine(fail_to_exec);
}

/* Coroutines that are switched by hand never return, and have any value for an address to do so. */
static void never_return(void)
{
	((void *volatile *)__builtin_frame_address(0))[1] = (void *)0x1234;
	allocate();
	setcontext(&outer);
}

static void no_return_address(void)
{
	run_coroutine(never_return);
}

static void on_signal(int number __attribute__((unused)))
{
	allocate();
}

static void handler(void)
{
	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_ONSTACK },
		  NULL);
	raise(SIGUSR1);
}

static void check_stack(int number __attribute__((unused)))
{
	volatile char here = 0;

	require((uintptr_t)&here - (uintptr_t)stack < sizeof(stack));
}

static void churn(void)
{
	struct itimerval often = { { 0, 100 }, { 0, 100 } };

	signal(SIGALRM, check_stack);
	setitimer(ITIMER_REAL, &often, NULL);
	for (int i = 0; i < 20000; i++) {
		kept = malloc(70000);
		free(kept);
	}
	signal(SIGALRM, SIG_IGN);
}

/* A collector takes the stack pointer of a thread that it interrupts to be within its stack. */
static void interrupted(void)
{
	run_coroutine(churn);
}

static void *use_most(void *unused)
{
	volatile char used[10000];

	used[0] = 1;
	allocate();
	return used[0] ? unused : NULL;
}

static void thread(void)
{
	pthread_attr_t attributes;
	pthread_t small;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 16 << 10);
	require(!pthread_create(&small, &attributes, use_most, NULL));
	pthread_join(small, NULL);
	exit(0);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} ways[] = {
		{ "coroutine", coroutine }, { "forked", forked },
		{ "exec", exec },	    { "no_return_address", no_return_address },
		{ "handler", handler },	    { "interrupted", interrupted },
		{ "thread", thread },
	};

	memset(stack, PAINT, sizeof(stack));
	for (size_t i = 0; argc == 2 && i < sizeof(ways) / sizeof(*ways); i++) {
		if (!strcmp(argv[1], ways[i].name)) {
			ways[i].run();
			print_use();
			return 0;
		}
	}
	return 2;
}

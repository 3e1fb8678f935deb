// SPDX-License-Identifier: GPL-2.0
/* A malloc() like jemalloc's: its first call installs handlers that keep it locked across a fork. */
#include <objarena.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void *__libc_malloc(size_t size);
void __libc_free(void *pointer);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static struct objarena *arena;
static __thread bool has_lock;
static atomic_int deadlocks;

static void lock(void)
{
	has_lock = true;
}

static void unlock(void)
{
	has_lock = false;
}

static void enter(void)
{
	static atomic_flag started = ATOMIC_FLAG_INIT;

	if (!atomic_flag_test_and_set(&started))
		pthread_atfork(lock, unlock, unlock);
	deadlocks += has_lock;
}

__attribute__((visibility("default"))) void *malloc(size_t size)
{
	enter();
	return __libc_malloc(size);
}

__attribute__((visibility("default"))) void free(void *ptr)
{
	if (ptr)
		enter();
	__libc_free(ptr);
}

static void *make_block(void *unused __attribute__((unused)))
{
	return objarena_alloc(arena, 1);
}

/* The release of another thread's block leaves a note, which the fork handler frees. */
TEST(the_fork_handlers_run_while_malloc_is_unlocked)
{
	pthread_t thread;
	void *block;
	pid_t child;
	int status;

	arena = objarena_open("locking", NULL);
	ck_assert_ptr_nonnull(arena);
	ck_assert_ptr_nonnull(make_block(NULL));
	ck_assert(!pthread_create(&thread, NULL, make_block, NULL));
	ck_assert(!pthread_join(thread, &block));
	ck_assert_ptr_nonnull(block);
	ck_assert_int_eq(objarena_release(arena, block), 0);

	child = fork();
	if (!child)
		_exit(deadlocks);
	ck_assert_int_eq(deadlocks, 0);
	ck_assert_int_eq(waitpid(child, &status, 0), child);
	ck_assert_int_eq(status, 0);
}

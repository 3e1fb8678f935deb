// SPDX-License-Identifier: GPL-2.0
/* A fork while an exiting thread holds one of liburcu's mutexes, which is here made to take long. */
#include <dlfcn.h>
#include <objarena.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test.h"

static struct objarena *arena;
static atomic_bool lingering;
static int slow_unlock;
static __thread int unlocks_until_slow;

__attribute__((visibility("default"))) int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
	static int (*_Atomic unlock)(pthread_mutex_t * mutex);

	if (!unlock)
		unlock = dlsym(RTLD_NEXT, "pthread_mutex_unlock");
	if (unlocks_until_slow && !--unlocks_until_slow) {
		lingering = true;
		usleep(200 * 1000);
	}
	return unlock(mutex);
}

static void *use_the_library(void *unused)
{
	objarena_trim(arena);
	unlocks_until_slow = slow_unlock;
	return unused;
}

/* An exiting thread takes two mutexes in turn. */
TEST(a_child_can_start_a_thread_whatever_an_exiting_one_held, .loops = 2)
{
	pthread_t thread;
	pid_t child;
	int status;

	arena = objarena_open("exiting", NULL);
	ck_assert_ptr_nonnull(arena);
	slow_unlock = _i + 1;
	ck_assert(!pthread_create(&thread, NULL, use_the_library, NULL));
	while (!lingering)
		usleep(1000);

	child = fork();
	if (!child) {
		signal(SIGALRM, SIG_DFL);
		alarm(20);
		slow_unlock = 0;
		_exit(pthread_create(&thread, NULL, use_the_library, NULL) ||
		      pthread_join(thread, NULL));
	}
	ck_assert_int_eq(waitpid(child, &status, 0), child);
	ck_assert_int_eq(status, 0);
	ck_assert(!pthread_join(thread, NULL));
}

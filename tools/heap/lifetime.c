// SPDX-License-Identifier: LGPL-2.1-or-later
/* The beginning of a program, its forks and its end. */
#include <errno.h>
#include <pthread.h>
#include <string.h>

#include "exec.h"
#include "next.h"
#include "python.h"
#include "thread.h"
#include "tracker.h"

/* Handlers that were registered earlier run in between, and must stay out of the tracker. */
static void before_fork(void)
{
	self.locking = true;
}

static void after_fork(void)
{
	self.locking = false;
}

/* MADV_WIPEONFORK has done this already, where the kernel has it and the pages line up. */
static void forget_parent(void)
{
	if (tracker.opened || tracker.lock)
		memset(&tracker, 0, sizeof(tracker));
	after_fork();
}

static void finish_at_exit(void *unused __attribute__((unused)))
{
	tracker_finish();
}

int __cxa_thread_atexit_impl(void (*destructor)(void *), void *argument, void *library);

__attribute__((constructor)) static void start(int argc __attribute__((unused)), char **argv)
{
	int saved_errno = errno;

	if (!tracker_run())
		return;
	self.paused++;
	pthread_atfork(before_fork, after_fork, forget_parent);
	at_quick_exit(tracker_finish);
	/* exit() runs the main thread's destructors before any of atexit() or of static objects. */
	__cxa_thread_atexit_impl(finish_at_exit, NULL, &tracker);
	exec_prepare(argv);
	if (tracker_may_sample())
		python_find(argv);
	else
		tracker_add_caveat(CAVEAT_SANITIZER);
	if (malloc_is_bypassed())
		tracker_add_caveat(CAVEAT_OWN_MALLOC);
	else if (new_is_bypassed())
		tracker_add_caveat(CAVEAT_OWN_NEW);
	dlerror();
	tracker_start(argv);
	self.paused--;
	errno = saved_errno;
}

/* For an exit() in another thread. */
__attribute__((destructor)) static void stop(void)
{
	tracker_finish();
}

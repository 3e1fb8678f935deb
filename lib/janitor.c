// SPDX-License-Identifier: LGPL-2.1-or-later
#include "janitor.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>

#include "reclaim.h"

/* A thread is quiet when it has made no call from one round to the next. */
static const struct timespec between_rounds = { .tv_nsec = 500 * 1000 * 1000 };

/* Changed under the lock. */
static atomic_bool running;

static bool do_round(void)
{
	struct objarena *arena;
	bool pending = false;

	oa_lock();
	cds_list_for_each_entry(arena, &oa_arenas, node)
		oa_reclaim_routinely(arena);
	oa_slabs_free_forgotten();

	/* Cleared before looking, so that a waker either is seen here or sees that it must start one. */
	running = false;
	cds_list_for_each_entry(arena, &oa_arenas, node)
		pending |= oa_reclaim_is_pending(arena);
	running = pending;
	oa_unlock();
	return pending;
}

static void *run(void *unused __attribute__((unused)))
{
	pthread_setname_np(pthread_self(), "objarena");
	do
		nanosleep(&between_rounds, NULL);
	while (do_round());
	return NULL;
}

/* If no thread can be had, the next wake tries again, and an allocation still trims before it fails. */
static bool start(void)
{
	sigset_t all, saved;
	pthread_t thread;
	bool started;

	/* The program's signals are not for this thread. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &saved);
	started = !pthread_create(&thread, NULL, run, NULL);
	pthread_sigmask(SIG_SETMASK, &saved, NULL);
	if (started)
		pthread_detach(thread);
	return started;
}

void oa_janitor_wake(void)
{
	if (oa_likely(running))
		return;
	oa_lock();
	if (!running)
		running = start();
	oa_unlock();
}

void oa_janitor_forget(void)
{
	running = false;
}

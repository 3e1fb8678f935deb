// SPDX-License-Identifier: LGPL-2.1-or-later
#include "sync.h"

#include <pthread.h>
#include <time.h>

#include "thread.h"

/* Another key's destructor may hold an exiting thread up, and may wait for the thread that forks. */
#define LONGEST_EXIT_MS 1000

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int holder_cancel_state;

/*
 * liburcu's fork handlers leave out a mutex that a thread takes as it registers, and again just after
 * its exit has taken it off the registry. A child that starts with that mutex held hangs. So threads
 * register under our lock, and count here until they are seen to have finished leaving.
 */
static atomic_uint nr_readers;
static __thread bool is_counted;

static void uncount_if_unregistered(void)
{
	if (is_counted && !URCU_TLS(urcu_bp_reader)) {
		is_counted = false;
		nr_readers--;
	}
}

void oa_lock(void)
{
	uncount_if_unregistered();
	pthread_mutex_lock(&lock);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &holder_cancel_state);
	urcu_bp_register_thread();
	if (!is_counted && oa_thread_watch_exit()) {
		is_counted = true;
		nr_readers++;
	}
}

void oa_unlock(void)
{
	int cancel_state = holder_cancel_state;

	pthread_mutex_unlock(&lock);
	pthread_setcancelstate(cancel_state, NULL);
}

void oa_wait_for_lock(void)
{
	oa_lock();
	oa_unlock();
}

void oa_synchronize(void)
{
	urcu_bp_synchronize_rcu();
	oa_annotate_grace_period();
}

bool oa_sync_thread_exits(void)
{
	uncount_if_unregistered();
	return !is_counted;
}

/* The registry is a ring of its head and the readers, among which is the caller. */
static unsigned int count_registered(void)
{
	const struct cds_list_head *own = &URCU_TLS(urcu_bp_reader)->node;
	unsigned int count = 0;

	for (const struct cds_list_head *node = own->next; node != own; node = node->next)
		count++;
	return count;
}

void oa_sync_before_fork(void)
{
	static const struct timespec millisecond = { .tv_nsec = 1000 * 1000 };
	unsigned int registered;

	urcu_bp_before_fork(); /* which keeps the registry as it is */
	registered = count_registered();
	for (int waited = 0; nr_readers > registered && waited < LONGEST_EXIT_MS; waited++)
		nanosleep(&millisecond, NULL);
}

void oa_sync_after_fork_in_parent(void)
{
	urcu_bp_after_fork_parent();
}

void oa_sync_after_fork_in_child(void)
{
	nr_readers = is_counted;
	urcu_bp_after_fork_child();
}

// SPDX-License-Identifier: LGPL-2.1-or-later
#include "sync.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int holder_cancel_state;

void oa_lock(void)
{
	pthread_mutex_lock(&lock);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &holder_cancel_state);
	/*
	 * Registering takes a mutex that liburcu's fork handlers leave out. Ours keeps fork away from
	 * that, but cannot from the few instructions for which an exiting thread takes it.
	 */
	urcu_bp_register_thread();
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

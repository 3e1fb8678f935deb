// SPDX-License-Identifier: LGPL-2.1-or-later
#include "thread.h"

#include <pthread.h>
#include <stdlib.h>

#include "heap.h"
#include "reclaim.h"

__thread struct oa_thread oa_thread = { .heap = &oa_no_heap };

static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static bool have_exit_key;

static void thread_exits(void *self)
{
	struct oa_thread *thread = self;

	if (thread->heaps)
		oa_reclaim_at_thread_exit();
	free(thread->outer_tags);
	free(thread->last_error);
	*thread = (struct oa_thread){ .heap = &oa_no_heap };
}

static void create_exit_key(void)
{
	have_exit_key = !pthread_key_create(&exit_key, thread_exits);
}

void oa_thread_watch_exit(void)
{
	/* Without a key the thread merely looks quiet, and its empty slabs still go back. */
	pthread_once(&key_once, create_exit_key);
	if (have_exit_key)
		pthread_setspecific(exit_key, &oa_thread);
}

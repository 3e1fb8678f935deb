// SPDX-License-Identifier: LGPL-2.1-or-later
#include "thread.h"

#include <pthread.h>
#include <stdlib.h>

#include "heap.h"
#include "intern.h"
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
	if (thread->site)
		thread->site->uses--;
	free(thread->tags);
	free(thread->last_error);
	*thread = (struct oa_thread){ .heap = &oa_no_heap };
	if (!oa_sync_thread_exits())
		oa_thread_watch_exit();
}

static void create_exit_key(void)
{
	have_exit_key = !pthread_key_create(&exit_key, thread_exits);
}

bool oa_thread_watch_exit(void)
{
	/* Without a key the thread merely looks quiet, and its empty slabs still go back. */
	pthread_once(&key_once, create_exit_key);
	return have_exit_key && !pthread_setspecific(exit_key, &oa_thread);
}

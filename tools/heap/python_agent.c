// SPDX-License-Identifier: LGPL-2.1-or-later
/* Chooses the moments for the keeper search, as agent.h describes. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "keepers/search.h"
#include "python_builtins.h"
#include "ranking.h"
#include "thread.h"
#include "tracker.h"

/* Walks may take this long in all, and one part in WALK_SHARE of the process's life. */
#define WALK_ALLOWANCE_NS (NS_PER_SECOND / 2)
#define WALK_SHARE 100
#define MAIN_THREAD_PATIENCE_NS (NS_PER_SECOND / 2)

static struct keeper_walks *const walks = &tracker.walks;
static bool serving;

static void serve(const uint32_t *wanted, bool final)
{
	uint32_t sites[HEAP_REQUEST_SITES];
	int saved_errno = errno;
	size_t count = 0;

	self.paused++;
	for (; wanted && count < HEAP_REQUEST_SITES && wanted[count]; count++)
		sites[count] = wanted[count];
	if (!count)
		count = largest_python_sites(sites, HEAP_REQUEST_SITES);
	search_heap(sites, count, final);
	self.paused--;
	errno = saved_errno;
}

bool agent_is_wanted(void)
{
	const struct heap_file *file = tracker.file;

	if (!file || !serving || walks->has_thread ||
	    __atomic_load_n(&file->header.request.serial, __ATOMIC_ACQUIRE) == walks->served)
		return false;
	return walks->spent_ns <=
	       WALK_ALLOWANCE_NS + (coarse_now_ns() - file->header.start_ns) / WALK_SHARE;
}

static void serve_request(void)
{
	uint64_t start_ns = thread_time_ns();
	struct heap_request request;

	if (!tracker.file || !serving || tracker.file->header.request.serial == walks->served)
		return;
	request = tracker.file->header.request;
	walks->served = request.serial;
	serve(request.sites, false);
	walks->spent_ns += thread_time_ns() - start_ns;
}

/* Only one of these is queued at a time: the queue is short, and the program's too. */
static int serve_in_pending_call(void *unused __attribute__((unused)))
{
	walks->scheduled_ns = 0;
	serve_request();
	return 0;
}

static void *serve_in_thread(void *unused __attribute__((unused)))
{
	int state;

	self.paused++;
	state = py.PyGILState_Ensure();
	serve_request();
	py.PyGILState_Release(state);
	__atomic_store_n(&walks->has_thread, false, __ATOMIC_RELEASE);
	return NULL;
}

/* It takes none of the program's signals, and never has a frame by which Python would list it. */
static void start_thread(void)
{
	pthread_attr_t attributes;
	pthread_t thread;
	sigset_t all;

	if (__atomic_exchange_n(&walks->has_thread, true, __ATOMIC_ACQUIRE))
		return;
	self.paused++;
	sigfillset(&all);
	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setsigmask_np(&attributes, &all);
	if (pthread_create(&thread, &attributes, serve_in_thread, NULL))
		walks->has_thread = false;
	pthread_attr_destroy(&attributes);
	self.paused--;
}

/* A program with a single thread never gets a second. */
static bool main_thread_is_blocked(void)
{
	return !any_thread_runs_pending_calls() &&
	       coarse_now_ns() - walks->scheduled_ns > MAIN_THREAD_PATIENCE_NS &&
	       gettid() != getpid();
}

void agent_attend(bool may_start_thread)
{
	if (!agent_is_wanted() || !py.Py_IsInitialized())
		return;
	if (!walks->scheduled_ns) {
		walks->scheduled_ns = coarse_now_ns();
		if (py._PyEval_AddPendingCall(py.PyInterpreterState_Main(), serve_in_pending_call,
					      NULL, 0))
			walks->scheduled_ns = 0;
	} else if (may_start_thread && main_thread_is_blocked()) {
		start_thread();
	}
}

static void wait_for_thread(void)
{
	while (__atomic_load_n(&walks->has_thread, __ATOMIC_ACQUIRE)) {
		void *thread = py.PyEval_SaveThread();

		usleep(1000);
		py.PyEval_RestoreThread(thread);
	}
}

static void at_exit(void)
{
	wchar_t **argv;
	int argc = 0;

	/* A program that only embeds Python may have its work still before it. */
	py.Py_GetArgcArgv(&argc, &argv);
	if (argc)
		tracker_set_ending(ENDING_EXIT);
	serving = false;
	wait_for_thread();
	serve(NULL, true);
	frames_stop();
	if (argc)
		tracker_finish();
}

void agent_start(void)
{
	serving = layout_choose() && exit_watch(at_exit);
	if (!serving || !ray_watch())
		tracker_add_caveat(CAVEAT_NO_AGENT);
}

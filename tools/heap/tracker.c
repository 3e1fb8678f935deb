// SPDX-License-Identifier: LGPL-2.1-or-later
/* System calls are made directly: the C library's may be cancellation points, or interposed. */
#include "tracker.h"

#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "file.h"
#include "handover.h"
#include "mappings.h"
#include "python.h"
#include "side_stack.h"
#include "thread.h"

enum lock_state {
	UNLOCKED,
	LOCKED,
	CONTENDED
};

struct tracker tracker;
__thread struct thread self;

/* These pass to a forked child. */
static char run[PATH_MAX - 64], run_directory[sizeof(run)];
static char command[sizeof(tracker.file->header.command)];
static uint32_t caveats;
static bool started;

uint64_t coarse_now_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
	return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

/* ThreadSanitizer cannot see the tracker's lock, and would report races. */
__attribute__((weak)) void __tsan_init(void);

/* A sanitizer allocates as it sets its hooks up, before the C library has its environment. */
bool tracker_may_sample(void)
{
	return (*run || environ) && !__tsan_init;
}

const char *tracker_run(void)
{
	/* Other libraries' constructors may allocate before the sampler's has run. */
	if (!*run) {
		const char *value = secure_getenv(HEAP_RUN_VARIABLE);
		const char *colon = value ? strrchr(value, ':') : NULL;

		if (!colon || *value != '/' || strlen(value) >= sizeof(run) ||
		    strlen(colon + 1) != HANDOVER_KEY_LENGTH)
			return NULL;
		memcpy(run_directory, value, colon - value);
		memcpy(run, value, strlen(value) + 1);
	}
	return run;
}

const char *tracker_directory(void)
{
	return run_directory;
}

static void describe_process(struct heap_header *header)
{
	struct stat namespace;

	if (!stat("/proc/self/ns/pid", &namespace))
		header->pid_namespace = namespace.st_ino;
	header->pid = getpid();
	header->parent_pid = getppid();
	header->caveats |= caveats;
	prctl(PR_GET_NAME, header->comm);
	memcpy(header->command, command, sizeof(command));
	snprintf(header->python, sizeof(header->python), "%s", python_version());
	__atomic_store_n(&header->magic, HEAP_MAGIC, __ATOMIC_RELEASE);
}

static void begin_header(struct heap_header *header)
{
	header->start_ns = coarse_now_ns();
	header->forked = started;
	header->text_bytes = header->frames = header->stacks = 1;
	header->mark = 1;
	describe_process(header);
}

static void open_file(void *unused __attribute__((unused)))
{
	if (!tracker_run())
		return;
	madvise(&tracker, sizeof(tracker), MADV_WIPEONFORK);
	file_open(begin_header);
}

static void lock(void)
{
	uint32_t expected = UNLOCKED;

	if (__atomic_compare_exchange_n(&tracker.lock, &expected, LOCKED, false, __ATOMIC_ACQUIRE,
					__ATOMIC_RELAXED))
		return;
	while (__atomic_exchange_n(&tracker.lock, CONTENDED, __ATOMIC_ACQUIRE) != UNLOCKED)
		syscall(SYS_futex, &tracker.lock, FUTEX_WAIT_PRIVATE, CONTENDED, NULL);
}

void tracker_leave(void)
{
	if (tracker.file && !tracker.finished)
		file_check(false);
	if (__atomic_exchange_n(&tracker.lock, UNLOCKED, __ATOMIC_RELEASE) == CONTENDED)
		syscall(SYS_futex, &tracker.lock, FUTEX_WAKE_PRIVATE, 1);
	self.locking = false;
}

bool tracker_enter(void)
{
	if (self.locking)
		return false;
	self.locking = true;
	lock();
	if (!tracker.opened) {
		if (!on_side_stack(open_file, NULL))
			open_file(NULL);
		tracker.opened = true;
	}
	if (tracker.file && !tracker.finished)
		return true;
	tracker_leave();
	return false;
}

void tracker_add_caveat(enum heap_caveat caveat)
{
	if (caveat != CAVEAT_FULL)
		caveats |= caveat;
	if (tracker.file)
		__atomic_or_fetch(&tracker.file->header.caveats, caveat, __ATOMIC_RELAXED);
}

void tracker_set_ending(enum heap_ending ending)
{
	struct heap_file *file = tracker.file;

	if (!file || file->header.ending == ENDING_EXIT || file->header.pid != (uint32_t)getpid())
		return;
	file->header.end_ns = coarse_now_ns();
	file->header.ending = ending;
}

void tracker_finish(void)
{
	if (!tracker.opened || !tracker_enter())
		return;
	mappings_measure();
	tracker_set_ending(ENDING_EXIT);
	tracker.finished = true;
	file_check(true);
	tracker_leave();
}

static void remember_command(char **argv)
{
	size_t used = 0;

	for (; argv && *argv && used < sizeof(command); argv++)
		used += snprintf(command + used, sizeof(command) - used, used ? " %s" : "%s",
				 *argv);
}

void tracker_start(char **argv)
{
	remember_command(argv);
	if (tracker_enter()) {
		describe_process(&tracker.file->header);
		tracker_leave();
	}
	started = true;
}

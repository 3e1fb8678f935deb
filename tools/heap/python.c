// SPDX-License-Identifier: LGPL-2.1-or-later
#include "python.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cpython.h"
#include "thread.h"
#include "tracker.h"

/* A program that embeds Python may start it late, or never: from here on only samples look. */
#define MOST_EAGER_LOOKS 50000

struct cpython py;

static enum {
	ABSENT,
	WAITING,
	SCHEDULED,
	STARTED
} state;
static char version[sizeof(tracker.file->header.python)];
static unsigned int looks;
static bool objects_hooked;

const char *python_version(void)
{
	return version;
}

static bool find_functions(void)
{
	bool complete = true;

#define FIND(result, name, ...) complete &= (py.name = dlsym(RTLD_DEFAULT, #name)) != NULL;
	CPYTHON_FUNCTIONS(FIND)
	CPYTHON_VARIABLES(FIND)
	py.code_type = dlsym(RTLD_DEFAULT, "PyCode_Type");
	return complete && py.code_type;
}

void python_find(char **argv)
{
	const char *(*get_version)(void) = dlsym(RTLD_DEFAULT, "Py_GetVersion");

	if (get_version) {
		const char *text = get_version();
		bool free_threaded = dlsym(RTLD_DEFAULT, "_Py_DecRefShared");

		snprintf(version, sizeof(version), "%.*s%s", (int)strcspn(text, " "), text,
			 free_threaded ? "t" : "");
		if (!free_threaded && !strncmp(text, "3.", 2) &&
		    frames_know_version((int)strtol(text + 2, NULL, 10)) && find_functions()) {
			names_prepare(argv);
			objects_prepare();
			state = WAITING;
			countdown_hurry(&self.countdown, true);
		} else {
			tracker_add_caveat(CAVEAT_UNKNOWN_PYTHON);
		}
	}
	dlerror();
}

static int start(void *unused __attribute__((unused)))
{
	self.paused++;
	if (frames_start()) {
		objects_hooked = objects_start();
		agent_start();
		state = STARTED;
	} else {
		tracker_add_caveat(CAVEAT_UNKNOWN_PYTHON);
		state = ABSENT;
	}
	self.paused--;
	return 0;
}

static void start_once_initialized(void)
{
	typeof(state) waiting = WAITING;

	if (py.Py_IsInitialized() &&
	    __atomic_compare_exchange_n(&state, &waiting, SCHEDULED, false, __ATOMIC_RELAXED,
					__ATOMIC_RELAXED) &&
	    py.Py_AddPendingCall(start, NULL))
		state = WAITING;
}

void python_attend(bool large_block)
{
	if (self.locking || self.paused)
		return;
	if (state == WAITING)
		start_once_initialized();
	if (self.countdown.floor && (state != WAITING || ++looks > MOST_EAGER_LOOKS))
		countdown_hurry(&self.countdown, false);
	if (state != STARTED || !(tracker.cells.wanted || agent_is_wanted()))
		return;
	if (objects_hooked)
		objects_hurry();

	/* The C library allocates no large block under a lock that a new thread would need. */
	if (py.PyGILState_Check()) {
		cells_attend();
		agent_attend(large_block);
	}
}

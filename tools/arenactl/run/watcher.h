/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads the job's heaps until it ends, and reports. This is a process of its own: it parses what the
 * job wrote and its debug information, and neither its faults nor its delays may reach the job.
 */
#ifndef ARENACTL_RUN_WATCHER_H
#define ARENACTL_RUN_WATCHER_H

#include <stdio.h>

#include "command.h"
#include "heap/place.h"
#include "run/receiver.h"
#include "run/remarks.h"
#include "watch/recording.h"

struct watched_job {
	const struct arguments *arguments;
	struct run_place place;
	FILE *report;
	struct recorder *recorder; /* may be NULL */
	struct remarks remarks;
	struct receiver receiver;
	pid_t command;

	pid_t watcher;
	int news; /* by which the watcher is told of the end */
};

/* Before the command starts. Returns the value of HEAP_RUN_VARIABLE for it. */
const char *watcher_prepare(struct watched_job *job);

/* If arenactl or the watcher is killed, the run's files stay for the next command to report on. */
void watcher_start(struct watched_job *job);

/* Has it report on a command that ended with @status. Returns what --fail-on says. */
enum status watcher_finish(struct watched_job *job, int status);

#endif

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A process that works for the sampler, beside the program. */
#ifndef HEAP_HELPER_H
#define HEAP_HELPER_H

#include <sys/types.h>

/*
 * Starts @argv[0] untracked, in a session of its own, with no descriptor of the program's and with
 * all signals blocked. Its standard input is a pidfd, which shows when the program has ended. The
 * program gets neither a child nor a SIGCHLD. Returns its pid, or -errno.
 */
pid_t helper_start(char *const *argv, char *const *environment);

/* Returns when it has ended, after @timeout_ms, or for a signal. */
void helper_wait(pid_t pid, int timeout_ms);

#endif

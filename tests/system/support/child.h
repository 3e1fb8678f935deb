/* SPDX-License-Identifier: GPL-2.0 */
/* Child processes. An assertion that fails in one fails the case at child_join(). */
#ifndef TESTS_SYSTEM_SUPPORT_CHILD_H
#define TESTS_SYSTEM_SUPPORT_CHILD_H

#include <stddef.h>
#include <sys/types.h>

/* Users without privileges. Each has a group of the same number, and no other. */
#define ALICE 1001
#define BOB 1002

/*
 * Runs the statement that follows in a child, which then exits without closing anything:
 *
 *	CHILD(reader)
 *		ASSERT_PATTERN(block, size, 1);
 *	child_join(reader);
 */
/* NOLINTNEXTLINE(bugprone-infinite-loop) */
#define CHILD(pid) for ((pid) = child_fork(); !(pid); _exit(0))

pid_t child_fork(void);

/* Waits for the end of @pid, and returns its status as waitpid() gives it. */
int child_wait(pid_t pid);

/* The same, for a child that must succeed; that must die of @signal; that is killed now. */
void child_join(pid_t pid);
void child_join_signalled(pid_t pid, int signal);
void child_kill(pid_t pid);

/* Stops the calling child until child_resume(). The parent waits for that in child_await(). */
void child_pause(void);
void child_await(pid_t pid);
void child_resume(pid_t pid);

void become_user(uid_t uid);

/* Zeroed memory that later children share with the caller. */
void *shared_memory(size_t size);

#endif

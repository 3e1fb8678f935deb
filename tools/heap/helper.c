// SPDX-License-Identifier: LGPL-2.1-or-later
/* Both children share the program's memory, so they make system calls and nothing else. */
#include "helper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scratch.h"

#define STACK_SIZE (16 << 10)

struct launch {
	char *const *argv, *const *environment;
	pid_t program, pid;
	int error;
	alignas(16) char stacks[2][STACK_SIZE];
};

static int execute(void *argument)
{
	struct launch *launch = argument;

	syscall(SYS_setsid);
	syscall(SYS_chdir, "/");
	/* It must not keep a pipe of the program's open. Linux has close_range() from 5.9. */
	if (syscall(SYS_close_range, 0, ~0U, 0))
		for (long fd = sysconf(_SC_OPEN_MAX); fd--;)
			syscall(SYS_close, fd);
	if (syscall(SYS_pidfd_open, launch->program, 0) == STDIN_FILENO) {
		syscall(SYS_fcntl, STDIN_FILENO, F_SETFD, 0);
		for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
			syscall(SYS_openat, AT_FDCWD, "/dev/null", O_WRONLY);
		syscall(SYS_execve, launch->argv[0], launch->argv, launch->environment);
	}
	launch->error = errno;
	return 1;
}

/* It ends at once, so that the helper is an orphan. */
static int detach(void *argument)
{
	struct launch *launch = argument;

	launch->pid = clone(execute, launch->stacks[1] + STACK_SIZE,
			    CLONE_VM | CLONE_VFORK | SIGCHLD, launch);
	if (launch->pid < 0)
		launch->error = errno;
	return 0;
}

pid_t helper_start(char *const *argv, char *const *environment)
{
	struct launch *launch = scratch_take(sizeof(*launch));
	sigset_t all, before;
	pid_t child, result;

	if (!launch)
		return -ENOMEM;
	launch->program = getpid();
	launch->argv = argv;
	launch->environment = environment;
	launch->pid = -ECHILD;
	launch->error = 0;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	/* A child with no exit signal is invisible to the program's wait(). */
	child = clone(detach, launch->stacks[0] + STACK_SIZE, CLONE_VM | CLONE_VFORK, launch);
	if (child < 0)
		launch->error = errno;
	else
		syscall(SYS_wait4, child, NULL, __WCLONE, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	result = launch->error ? -launch->error : launch->pid;
	scratch_give_back(launch);
	return result;
}

void helper_wait(pid_t pid, int timeout_ms)
{
	struct pollfd ended = { .fd = (int)syscall(SYS_pidfd_open, pid, 0), .events = POLLIN };

	if (ended.fd < 0)
		return;
	poll(&ended, 1, timeout_ms);
	close(ended.fd);
}

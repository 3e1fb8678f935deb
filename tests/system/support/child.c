// SPDX-License-Identifier: GPL-2.0
#include <grp.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "system.h"

pid_t child_fork(void)
{
	pid_t pid = fork();

	SYS(pid);
	return pid;
}

static int wait_for(pid_t pid, int options)
{
	int status;

	SYS(TEMP_FAILURE_RETRY(waitpid(pid, &status, options)));
	return status;
}

int child_wait(pid_t pid)
{
	return wait_for(pid, 0);
}

static const char *describe(int status)
{
	if (WIFEXITED(status))
		return format("exited with %d", WEXITSTATUS(status));
	return format("got SIG%s", sigabbrev_np(WTERMSIG(status)));
}

void child_join(pid_t pid)
{
	int status = child_wait(pid);

	REQUIRE(!status, "child %d %s", pid, describe(status));
}

void child_join_signalled(pid_t pid, int signal)
{
	int status = child_wait(pid);

	REQUIRE(WIFSIGNALED(status) && WTERMSIG(status) == signal, "child %d %s, and not SIG%s",
		pid, describe(status), sigabbrev_np(signal));
}

void child_kill(pid_t pid)
{
	SYS(kill(pid, SIGKILL));
	child_join_signalled(pid, SIGKILL);
}

void child_pause(void)
{
	raise(SIGSTOP);
}

void child_await(pid_t pid)
{
	int status = wait_for(pid, WUNTRACED);

	REQUIRE(WIFSTOPPED(status), "child %d %s before it paused", pid, describe(status));
}

void child_resume(pid_t pid)
{
	SYS(kill(pid, SIGCONT));
}

void become_user(uid_t uid)
{
	SYS(setgroups(0, NULL));
	SYS(setresgid(uid, uid, uid));
	SYS(setresuid(uid, uid, uid));
	/* As after an exec, so that /proc/self is the user's. */
	SYS(prctl(PR_SET_DUMPABLE, 1));
}

void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	REQUIRE(memory != MAP_FAILED, "cannot map %zu bytes: %s", size, strerror(errno));
	return memory;
}

// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A shell makes a command the leader of a process group, and a script may then end all of its
 * workers with `kill -- -$$`. Under a run that group has arenactl's pid, so the call is redirected.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "module.h"
#include "number.h"

/* Enough for a pid, a name, a state and the parent's pid. */
#define STAT_HEAD_BYTES 64

static typeof(kill) *real_kill;

__attribute__((constructor)) static void look_up(void)
{
	if (!real_kill)
		real_kill = dlsym(RTLD_NEXT, "kill");
}

/* The beginning of /proc/PID/stat, or an empty text. This may run in a signal handler. */
static const char *read_stat(pid_t pid, char *text)
{
	long fd, length = 0;

	stpcpy(append_number(stpcpy(text, "/proc/"), pid), "/stat");
	fd = syscall(SYS_openat, AT_FDCWD, text, O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		length = syscall(SYS_read, fd, text, STAT_HEAD_BYTES - 1);
		syscall(SYS_close, fd);
	}
	text[length > 0 ? length : 0] = '\0';
	return text;
}

/* The group that @pid would lead if its parent, arenactl, did not; or 0. */
static pid_t group_meant(pid_t pid)
{
	pid_t group = getpgid(pid);
	char text[STAT_HEAD_BYTES];
	const char *name_end;

	if (group <= 1 || !strstr(read_stat(group, text), " (arenactl) "))
		return 0;
	name_end = strrchr(read_stat(pid, text), ')');
	return name_end && strtol(name_end + strlen(") S"), NULL, 10) == group ? group : 0;
}

EXPORT int kill(pid_t pid, int sig)
{
	int result;
	pid_t group;

	look_up();
	result = real_kill(pid, sig);
	if (!result || pid >= -1 || pid == INT_MIN || errno != ESRCH)
		return result;
	group = group_meant(-pid);
	errno = ESRCH;
	return group ? real_kill(-group, sig) : result;
}

EXPORT int killpg(pid_t pgrp, int sig)
{
	if (pgrp >= 0)
		return kill(-pgrp, sig);
	errno = EINVAL;
	return -1;
}

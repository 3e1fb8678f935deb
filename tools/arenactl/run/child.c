// SPDX-License-Identifier: GPL-2.0
#include "run/child.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/title.h"

#define TERMINAL_CHECK_NS (100 * NS_PER_MS)
#define IDLE_NS (3600 * NS_PER_SECOND)

/* What the command inherits, and arenactl has had to change for itself. */
struct inheritance {
	sigset_t mask;
	struct sigaction on_child;
	pid_t parent;
};

__attribute__((noreturn)) static void become(char *const *argv, char *const *variables,
					     const struct inheritance *inherited, int report)
{
	int err;

	/* SIGKILL cannot be passed on. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != inherited->parent)
		raise(SIGKILL);
	/* Until the witnesses are ready, a signal for the group would arrive twice. */
	(void)!read(report, &err, sizeof(err));
	for (; *variables; variables++)
		putenv(*variables);
	sigaction(SIGCHLD, &inherited->on_child, NULL);
	sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
	execvp(argv[0], argv);
	err = errno;
	(void)!write(report, &err, sizeof(err));
	_exit(EXIT_FAILURE);
}

/* When the command closes a pipe or a lock, that must be the end of it. arenactl's own are CLOEXEC. */
static void drop_inherited_descriptors(void)
{
	DIR *directory = opendir("/proc/self/fd");
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	const struct dirent *entry;

	while (directory && null >= 0 && (entry = readdir(directory))) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		if (*entry->d_name == '.' || fd == STDERR_FILENO || fcntl(fd, F_GETFD) != 0)
			continue;
		if (fd < STDERR_FILENO)
			dup2(null, fd);
		else
			close(fd);
	}
	if (directory)
		closedir(directory);
	if (null >= 0)
		close(null);
}

/* In a pipeline the terminal is also the other commands'. */
static int terminal_to_give(void)
{
	if (getpgrp() != getpid() || !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return -1;
	return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

int child_start(struct child *child, char *const *argv, char *const *variables)
{
	struct inheritance inherited = { .parent = getpid() };
	int report[2], err = 0;
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &inherited.mask);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &inherited.on_child);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, report))
		return errno;
	/* A search for the command's words, as by `pkill -f`, is to find the command alone. */
	title_set("arenactl run");
	*child = (struct child){ 0 };
	relay_start(&child->relay);
	child->pid = fork();
	if (!child->pid)
		become(argv, variables, &inherited, report[1]);
	if (child->pid < 0)
		err = errno;
	close(report[1]);
	relay_aim(&child->relay, child->pid);
	shutdown(report[0], SHUT_WR);
	if (!err && read(report[0], &err, sizeof(err)) > 0)
		waitpid(child->pid, NULL, 0);
	close(report[0]);
	if (err) {
		relay_stop(&child->relay);
		return err;
	}
	child->terminal = terminal_to_give();
	drop_inherited_descriptors();
	return 0;
}

/* Takes the signal's default action. */
static void suffer(int number)
{
	sigset_t only;

	sigemptyset(&only);
	sigaddset(&only, number);
	signal(number, SIG_DFL);
	raise(number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	sigprocmask(SIG_BLOCK, &only, NULL);
}

static bool has_terminal(const struct child *child, pid_t group)
{
	return child->terminal >= 0 && tcgetpgrp(child->terminal) == group;
}

/*
 * Without arenactl the command would lead its process group already, and a setpgid(), as timeout(1)
 * calls it, would not take it into the background. It may have been stopped for that meanwhile.
 */
static void give_terminal(const struct child *child)
{
	if (has_terminal(child, getpgrp()) && !child->relay.stop_signal &&
	    getpgid(child->pid) == child->pid && !tcsetpgrp(child->terminal, child->pid))
		killpg(child->pid, SIGCONT);
}

static bool has_ended(struct child *child, pid_t helper)
{
	int status;

	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED)) > 0;) {
		bool ended = WIFEXITED(status) || WIFSIGNALED(status);

		if (ended)
			relay_note_end(&child->relay, pid);
		if (pid == helper && WIFSTOPPED(status))
			kill(pid, SIGCONT);
		if (pid != child->pid)
			continue;
		child->status = status;
		child->stopped = WIFSTOPPED(status);
		if ((ended || (child->stopped && WSTOPSIG(status) == SIGTSTP)) &&
		    has_terminal(child, pid)) {
			tcsetpgrp(child->terminal, getpgrp());
			child->relay.stop_signal = SIGTSTP;
		}
		if (ended)
			return true;
	}
	return false;
}

/* Whoever stops the command alone, by its pid, will continue it alone: then arenactl runs on. */
static void follow_stop(struct child *child)
{
	int number = child->relay.stop_signal;
	sigset_t pending;

	sigpending(&pending);
	if (!child->stopped || !number || sigismember(&pending, SIGCONT))
		return;
	child->relay.stop_signal = 0;
	suffer(number);
}

void child_wait(struct child *child, pid_t helper)
{
	while (!has_ended(child, helper)) {
		follow_stop(child);
		give_terminal(child);
		relay_step(&child->relay, child->terminal >= 0 ? TERMINAL_CHECK_NS : IDLE_NS);
	}
	relay_stop(&child->relay);
}

void exit_as(int status)
{
	fflush(NULL);
	if (WIFEXITED(status))
		exit(WEXITSTATUS(status));
	/* A core of arenactl's would replace the command's. */
	prctl(PR_SET_DUMPABLE, 0);
	suffer(WTERMSIG(status));
	_exit(128 + WTERMSIG(status));
}

// SPDX-License-Identifier: GPL-2.0
#include "run/witness.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/kernel_file.h"
#include "base/title.h"

/* By arenactl's name it would also be sent what is meant for arenactl alone. */
#define NAME "signal-witness"

#define STOP_CHECK_MS 200
#define ANSWER_CHECK_MS 50
#define PATIENCE_MS 10000

/* In a new pid namespace, /proc may still be that of the old one. */
static bool proc_is_ours(void)
{
	char self[16] = "";

	return readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
	       strtol(self, NULL, 10) == getpid();
}

char process_state(pid_t pid)
{
	struct pool pool = { 0 };
	char path[32], state = '?';
	const char *text;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	text = proc_is_ours() ? read_kernel_file(&pool, path) : NULL;
	text = text ? strrchr(text, ')') : NULL;
	if (text && text[1])
		state = text[2];
	pool_free(&pool);
	return state;
}

static void tell(int socket, int number, pid_t sender)
{
	struct sighting sighting = { number, sender, monotonic_ns() };

	send(socket, &sighting, sizeof(sighting), MSG_NOSIGNAL);
}

static void tell_of_signals(int socket, int signals)
{
	struct signalfd_siginfo info;

	while (read(signals, &info, sizeof(info)) == sizeof(info))
		if ((pid_t)info.ssi_pid != getppid())
			tell(socket, (int)info.ssi_signo, (pid_t)info.ssi_pid);
}

/* Only a parent is told of a stop, so this has to look. */
static void pass_stop_on(int socket, pid_t command)
{
	static bool was_stopped;
	bool stopped = process_state(getppid()) == 'T';

	if (stopped && !was_stopped && process_state(command) != 'T' && !kill(command, SIGSTOP))
		tell(socket, SIGSTOP, 0);
	was_stopped = stopped;
}

__attribute__((noreturn)) static void testify(bool outside, int socket, pid_t parent)
{
	struct pollfd watched[2] = { { .events = POLLIN }, { .events = POLLIN } };
	pid_t command = 0;
	sigset_t all;

	/* This wakes it even if it is stopped. */
	prctl(PR_SET_PDEATHSIG, SIGCONT);
	prctl(PR_SET_NAME, NAME);
	title_set(NAME);
	if (outside)
		setpgid(0, 0);
	socket = watched[0].fd = dup2(socket, 0);
	closefrom(1);
	sigfillset(&all);
	watched[1].fd = signalfd(-1, &all, SFD_NONBLOCK);
	while (getppid() == parent) {
		poll(watched, 2, outside ? STOP_CHECK_MS : -1);
		if (watched[0].revents && read(socket, &command, sizeof(command)) <= 0)
			break;
		tell_of_signals(socket, watched[1].fd);
		if (outside && command > 0)
			pass_stop_on(socket, command);
		if (watched[0].revents)
			tell(socket, 0, 0);
	}
	/* arenactl was killed. The kernel passes that on, but not to a command that changed its user. */
	if (outside && command > 0)
		kill(command, SIGKILL);
	_exit(0);
}

/* The kernel signals a group's youngest process first, so the witness has it before arenactl. */
void witness_start(struct witness *witness)
{
	pid_t parent = getpid();
	int sockets[2];

	witness->pid = 0;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		return;
	witness->pid = fork();
	if (!witness->pid)
		testify(witness->outside, sockets[1], parent);
	witness->socket = sockets[0];
	close(sockets[1]);
	if (witness->pid < 0)
		close(sockets[0]);
}

void witness_stop(struct witness *witness)
{
	if (witness->pid <= 0)
		return;
	kill(witness->pid, SIGKILL);
	waitpid(witness->pid, NULL, 0);
	close(witness->socket);
	witness->pid = 0;
}

void witness_replace(struct witness *witness)
{
	close(witness->socket);
	witness_start(witness);
}

void witness_ask(struct witness *witness, pid_t command)
{
	if (witness->pid > 0)
		send(witness->socket, &command, sizeof(command), MSG_NOSIGNAL);
}

bool witness_answer(struct witness *witness, struct sighting *sighting)
{
	struct pollfd answer = { .fd = witness->socket, .events = POLLIN };

	if (witness->pid <= 0)
		return false;
	for (int waited_ms = 0; waited_ms < PATIENCE_MS; waited_ms += ANSWER_CHECK_MS) {
		if (poll(&answer, 1, ANSWER_CHECK_MS) > 0)
			return read(witness->socket, sighting, sizeof(*sighting)) > 0 &&
			       sighting->number;
		/* It was stopped with the group, and then left behind. */
		if (process_state(witness->pid) == 'T')
			kill(witness->pid, SIGCONT);
	}
	witness_stop(witness);
	witness_start(witness);
	return false;
}

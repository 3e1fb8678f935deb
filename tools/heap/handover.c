// SPDX-License-Identifier: LGPL-2.1-or-later
/* System calls are made directly: the C library's may be cancellation points, or interposed. */
#include "handover.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracker.h"

/* A daemon may outlive its run, whose name is then anybody's to take. */
static int connect_to_run(int fd)
{
	struct sockaddr_un address;
	struct ucred listener;
	socklen_t length = handover_address(&address, tracker_directory());

	if (syscall(SYS_connect, fd, &address, length))
		return errno;
	length = sizeof(listener);
	if (syscall(SYS_getsockopt, fd, SOL_SOCKET, SO_PEERCRED, &listener, &length))
		return errno;
	return listener.uid && listener.uid != syscall(SYS_geteuid) ? ECONNREFUSED : 0;
}

/* @file may be -1. */
static int send_message(struct handover_message *message, int file)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(file))] = { 0 };
	struct iovec data = { message, sizeof(*message) };
	struct msghdr header = { .msg_iov = &data, .msg_iovlen = 1 };
	int fd = (int)syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC,
			      0);
	int err;

	if (fd < 0)
		return errno;
	memcpy(message->key, strrchr(tracker_run(), ':') + 1, sizeof(message->key));
	if (file >= 0) {
		header.msg_control = control;
		header.msg_controllen = sizeof(control);
		*CMSG_FIRSTHDR(&header) = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof(file)),
							    .cmsg_level = SOL_SOCKET,
							    .cmsg_type = SCM_RIGHTS };
		memcpy(CMSG_DATA((struct cmsghdr *)control), &file, sizeof(file));
	}
	err = connect_to_run(fd);
	if (!err && syscall(SYS_sendmsg, fd, &header, MSG_NOSIGNAL) < 0)
		err = errno;
	syscall(SYS_close, fd);
	return err;
}

int handover_file(const char *stem, int fd)
{
	struct handover_message message = { 0 };

	memcpy(message.text, stem, strnlen(stem, sizeof(message.text) - 1));
	return send_message(&message, fd);
}

void handover_untracked(const char *program, const char *why)
{
	const size_t half = sizeof(((struct handover_message *)0)->text) / 2 - 1;
	const char *slash = strrchr(program, '/'), *name = slash ? slash + 1 : program;
	struct handover_message message = { 0 };
	char *end = mempcpy(message.text, name, strnlen(name, half));

	*end++ = ' ';
	memcpy(end, why, strnlen(why, half));
	send_message(&message, -1);
}

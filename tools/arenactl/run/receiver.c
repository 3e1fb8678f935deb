// SPDX-License-Identifier: GPL-2.0
#include "run/receiver.h"

#include <errno.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/kernel_file.h"
#include "print/text.h"

void receiver_open(struct receiver *receiver, const char *directory)
{
	unsigned char random[HANDOVER_KEY_LENGTH / 2] = { 0 };
	bool has_key = getrandom(random, sizeof(random), 0) == sizeof(random);
	struct sockaddr_un address;
	socklen_t length = handover_address(&address, directory);

	*receiver = (struct receiver){
		.listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)
	};
	for (size_t i = 0; i < sizeof(random); i++)
		snprintf(receiver->key + 2 * i, sizeof("ff"), "%02x", random[i]);
	if (receiver->listener >= 0 &&
	    (!has_key || bind(receiver->listener, (struct sockaddr *)&address, length) ||
	     listen(receiver->listener, SOMAXCONN)))
		receiver_close(receiver);
}

void receiver_close(struct receiver *receiver)
{
	if (receiver->listener >= 0)
		close(receiver->listener);
	receiver->listener = -1;
}

/* Returns the first of the descriptors that came, or -1. */
static int take_descriptor(const struct msghdr *header)
{
	const struct cmsghdr *control = CMSG_FIRSTHDR(header);
	int fds[2] = { -1, -1 };

	/* The room for one descriptor is padded, and so takes two. */
	if (control && control->cmsg_type == SCM_RIGHTS)
		memcpy(fds, CMSG_DATA(control), control->cmsg_len - CMSG_LEN(0));
	if (fds[1] >= 0)
		close(fds[1]);
	return fds[0];
}

/* Returns 0 if @pid has ended, or has no parent in sight. */
static pid_t parent_of(pid_t pid)
{
	struct pool pool = { 0 };
	uint64_t parent = 0;

	find_number(read_kernel_file(&pool, textf("/proc/%d/status", pid)), "PPid:", &parent);
	pool_free(&pool);
	return (pid_t)parent;
}

static bool is_in_job(const struct receiver *receiver, pid_t pid)
{
	while (pid && pid != receiver->command && pid != getppid())
		pid = parent_of(pid);
	return pid;
}

/* system() shows the key on a command line, so another user must also be one of the job's. */
static bool is_trusted(struct receiver *receiver, int connection, struct remarks *remarks)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size))
		return false;
	if (!peer.uid || peer.uid == geteuid() || peer.uid == receiver->other_user)
		return true;
	if (is_in_job(receiver, peer.pid)) {
		receiver->other_user = peer.uid;
		return true;
	}
	remark_on_untracked(remarks, "a process of another user was not known to be the job's");
	return false;
}

/* Returns false if the message has not come yet. Otherwise it closes @connection. */
static bool take_message(struct receiver *receiver, int connection, struct heap_reader *reader,
			 struct remarks *remarks)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
	struct handover_message message;
	struct iovec data = { &message, sizeof(message) };
	struct msghdr header = { .msg_iov = &data,
				 .msg_iovlen = 1,
				 .msg_control = control,
				 .msg_controllen = sizeof(control) };
	ssize_t length = recvmsg(connection, &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
	int file = length < 0 ? -1 : take_descriptor(&header);

	if (length < 0 && errno == EAGAIN)
		return false;
	if (length == sizeof(message) && !memcmp(message.key, receiver->key, sizeof(message.key)) &&
	    is_trusted(receiver, connection, remarks)) {
		message.text[sizeof(message.text) - 1] = '\0';
		if (file < 0 && !(header.msg_flags & MSG_CTRUNC))
			remark_on_untracked(remarks, message.text);
		else if (!heap_adopt(reader, message.text, file))
			remark_on_untracked(remarks, "a process was beyond arenactl's limit on "
						     "open files");
	}
	if (file >= 0)
		close(file);
	close(connection);
	return true;
}

void receiver_take(struct receiver *receiver, struct heap_reader *reader, struct remarks *remarks)
{
	int *waiting = receiver->waiting, connection;
	size_t count = 0;

	for (size_t i = 0; i < receiver->waiting_count; i++)
		if (!take_message(receiver, waiting[i], reader, remarks))
			waiting[count++] = waiting[i];

	/* Anybody can connect, without end and without a word. */
	for (int taken = 0; taken <= SOMAXCONN; taken++) {
		connection = accept4(receiver->listener, NULL, NULL, SOCK_CLOEXEC);
		if (connection < 0)
			break;
		if (take_message(receiver, connection, reader, remarks))
			continue;
		if (count == MOST_WAITING) {
			if (!take_message(receiver, waiting[0], reader, remarks))
				close(waiting[0]);
			memmove(waiting, waiting + 1, --count * sizeof(*waiting));
		}
		waiting[count++] = connection;
	}
	receiver->waiting_count = count;
}

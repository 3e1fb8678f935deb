/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * How a process reaches its run when the run's directory is gone, full or another user's.
 *
 * The run's watcher listens on an abstract socket that has the directory's last name. Each
 * connection carries one message. With a descriptor, that is the process's file, and the text is
 * its stem. Without one, the text names a program that cannot be tracked, and says why.
 */
#ifndef HEAP_HANDOVER_H
#define HEAP_HANDOVER_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Anybody can connect, so a message shows the key from HEAP_RUN_VARIABLE: "DIRECTORY:KEY". */
#define HANDOVER_KEY_LENGTH 32

struct handover_message {
	char key[HANDOVER_KEY_LENGTH];
	char text[160];
};

/* Returns the length of the address. */
static inline socklen_t handover_address(struct sockaddr_un *address, const char *directory)
{
	const char *name = strrchr(directory, '/') ?: directory;
	size_t length = strnlen(name, sizeof(address->sun_path) - 1);

	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	memcpy(address->sun_path + 1, name, length);
	return offsetof(struct sockaddr_un, sun_path) + 1 + length;
}

/* Python's ctypes runs this static program for a moment, to find a library. It is no gap. */
static inline bool is_system_helper(const char *path)
{
	return !strcmp(path, "/sbin/ldconfig") || !strcmp(path, "/usr/sbin/ldconfig");
}

/* The rest is the sampler's. Both are safe in the child of a vfork(), and never wait. */

/* Returns 0 or an errno: ECONNREFUSED if the run is over, or in another network namespace. */
int handover_file(const char *stem, int fd);

/* @why is the rest of a sentence, such as "is linked statically". */
void handover_untracked(const char *program, const char *why);

#endif

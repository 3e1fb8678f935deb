// SPDX-License-Identifier: LGPL-2.1-or-later
#include "device.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

static __thread struct objarena_ioc_exceeded exceeded;

int oa_device_open(void)
{
	int fd = open(OBJARENA_DEVICE, O_RDWR | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

void oa_device_close(int fd)
{
	close(fd);
}

int oa_device_dup(int fd)
{
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

	return copy < 0 ? -errno : copy;
}

int oa_device_call(int fd, unsigned int command, void *argument)
{
	int result = ioctl(fd, command, argument);

	if (result >= 0 || errno != EUSERS)
		return result < 0 ? -errno : result;
	exceeded = (struct objarena_ioc_exceeded){ .size = sizeof(exceeded) };
	ioctl(fd, OBJARENA_IOC_EXCEEDED, &exceeded);
	return -EUSERS;
}

struct objarena_ioc_exceeded oa_device_exceeded(void)
{
	return exceeded;
}

/* A kernel without huge pages would not align the mapping by itself. */
char *oa_device_map(int fd, size_t length, enum oa_mapping mapping)
{
	size_t padded = length + OBJARENA_ALIGN_MAX;
	char *room = mmap(NULL, padded, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *start;

	if (room == MAP_FAILED)
		return NULL;
	start = room + -(uintptr_t)room % OBJARENA_ALIGN_MAX;
	if (mmap(start, length, oa_mapping_protection(mapping),
		 oa_mapping_flags(mapping) | MAP_FIXED, fd, 0) == MAP_FAILED) {
		int error = errno;

		munmap(room, padded);
		errno = error;
		return NULL;
	}
	if (start != room)
		munmap(room, (size_t)(start - room));
	munmap(start + length, (size_t)(room + padded - (start + length)));
	return start;
}

char *oa_device_map_private(int fd, uint64_t offset, size_t length)
{
	char *start = mmap(NULL, length, oa_mapping_protection(OA_MAP_PRIVATE),
			   oa_mapping_flags(OA_MAP_PRIVATE), fd, (off_t)offset);

	return start == MAP_FAILED ? NULL : start;
}

void oa_device_unmap(char *address, size_t length)
{
	munmap(address, length);
}

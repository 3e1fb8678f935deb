/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The system calls on the device. Tests replace device.c, and nothing else, with a double. */
#ifndef OA_DEVICE_H
#define OA_DEVICE_H

#include <linux/objarena.h>
#include <stdbool.h>
#include <stddef.h>

/* Each int result is -errno on failure. */
int oa_device_open(void);
void oa_device_close(int fd);
int oa_device_call(int fd, unsigned int command, void *argument);

/* For the commands whose argument is a struct objarena_ioc_plain. */
static inline int oa_device_command(int fd, unsigned int command)
{
	struct objarena_ioc_plain plain = { .size = sizeof(plain) };

	return oa_device_call(fd, command, &plain);
}

/* Maps @length bytes, shared, at a multiple of OBJARENA_ALIGN_MAX. NULL with errno on failure. */
char *oa_device_map(int fd, size_t length, bool writable);
void oa_device_unmap(char *address, size_t length);

#endif

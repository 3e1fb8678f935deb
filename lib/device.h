/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The system calls on the device. Tests replace device.c, and nothing else, with a double. */
#ifndef OA_DEVICE_H
#define OA_DEVICE_H

#include <linux/objarena.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

/* Each int result is -errno on failure. */
int oa_device_open(void);
void oa_device_close(int fd);
int oa_device_dup(int fd);
int oa_device_call(int fd, unsigned int command, void *argument);

/* The limit behind the calling thread's last -EUSERS. */
struct objarena_ioc_exceeded oa_device_exceeded(void);

/* For the commands whose argument is a struct objarena_ioc_plain. */
static inline int oa_device_command(int fd, unsigned int command)
{
	struct objarena_ioc_plain plain = { .size = sizeof(plain) };

	return oa_device_call(fd, command, &plain);
}

enum oa_mapping {
	OA_MAP_WRITABLE,
	OA_MAP_READ_ONLY,
	OA_MAP_PRIVATE, /* writable, and copied on write */
};

static inline int oa_mapping_protection(enum oa_mapping mapping)
{
	return mapping == OA_MAP_READ_ONLY ? PROT_READ : PROT_READ | PROT_WRITE;
}

static inline int oa_mapping_flags(enum oa_mapping mapping)
{
	return mapping == OA_MAP_PRIVATE ? MAP_PRIVATE | MAP_NORESERVE : MAP_SHARED;
}

/* Maps @length bytes at a multiple of OBJARENA_ALIGN_MAX. NULL with errno on failure. */
char *oa_device_map(int fd, size_t length, enum oa_mapping mapping);

/* A private mapping of a part of the arena, from the page at @offset. NULL on failure. */
char *oa_device_map_private(int fd, uint64_t offset, size_t length);

void oa_device_unmap(char *address, size_t length);

#endif

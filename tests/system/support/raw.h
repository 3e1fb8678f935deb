/* SPDX-License-Identifier: GPL-2.0 */
/* The ioctls without the library. */
#ifndef TESTS_SYSTEM_SUPPORT_RAW_H
#define TESTS_SYSTEM_SUPPORT_RAW_H

#include <linux/objarena.h>
#include <stddef.h>
#include <stdint.h>

/* RAW(info) or RAW(label, .label = "x"): that struct objarena_ioc_*, with its size set. */
#define RAW(type, ...) \
	((struct objarena_ioc_##type){ .size = sizeof(struct objarena_ioc_##type), __VA_ARGS__ })

struct raw_client {
	int device, fd;
	uint32_t site;
	struct objarena_ioc_info info; /* as it was at first */
};

/* Returns the result or -errno. */
int raw_ioctl(int fd, unsigned long command, void *argument);

int raw_device(void);

/* The address of the arena case_name(), for the calling user. */
struct objarena_ioc_address raw_address(void);

/* Attaches to that arena. If it is new, it gets @budget and a spill file. */
struct raw_client raw_open(uint64_t budget);

struct objarena_ioc_block raw_alloc(const struct raw_client *client, uint64_t length);
void raw_release(const struct raw_client *client, struct objarena_ioc_block block);

/* Maps the whole span for reading and writing, as MAP_SHARED or MAP_PRIVATE. */
char *raw_map(const struct raw_client *client, int sharing);

#endif

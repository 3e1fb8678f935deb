/* SPDX-License-Identifier: GPL-2.0 */
/* What the commands ask of /dev/objarena. Each call returns -errno on failure. */
#ifndef ARENACTL_KERNEL_DEVICE_H
#define ARENACTL_KERNEL_DEVICE_H

#include <sys/types.h>

#include "lib/conflict.h"
#include "model/job.h"

#define NO_TIMEOUT UINT64_MAX

struct settings {
	struct optional budget, spill_quota, client_quota;
	struct optional mode, gid, when_full;
	struct optional wait_timeout_ns; /* may be NO_TIMEOUT */
	const char *spill_dir; /* may be NULL; the calls take the opened file instead */
	struct list tag_quotas; /* of struct quota */
};

/* Comes before the other calls, and tells the user if it fails. */
enum status device_open(void);

/* Both leave out the tag quotas. @spill_fd may be -1. */
int device_create(const char *name, const struct settings *settings, int spill_fd, uint64_t *arena);
int device_set(uint64_t arena, const struct settings *settings, int spill_fd);

/* As oa_find_conflicts(), for the caller's own arena @name. */
int device_find_conflicts(char out[OA_CONFLICT_SIZE], const char *name,
			  const struct settings *settings);

/* 1 if it has none, and 0 if it has. */
int device_lacks_spill_file(uint64_t arena);

int device_set_tag_quota(uint64_t arena, const struct quota *quota);
int device_destroy(uint64_t arena);

/* Returns how many bytes it read, from @position in @region: at least one. */
ssize_t device_read(uint64_t arena, const struct region *region, uint64_t position, void *buffer,
		    size_t length);

#endif

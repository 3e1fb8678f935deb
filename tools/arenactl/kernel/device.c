// SPDX-License-Identifier: GPL-2.0
#include "kernel/device.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "lib/device.h"

static int device = -1;

enum status device_open(void)
{
	const char *reason;

	device = open(OBJARENA_DEVICE, O_RDWR | O_CLOEXEC);
	if (device >= 0)
		return STATUS_DONE;

	reason = strerror(errno);
	if (errno == EACCES || errno == EPERM)
		return fail("cannot open " OBJARENA_DEVICE ": %s (ask root for access to it)",
			    reason);
	if (access("/sys/module/objarena", F_OK))
		return fail("cannot open " OBJARENA_DEVICE
			    ": module not loaded (try 'modprobe objarena')");
	return fail("cannot open " OBJARENA_DEVICE ": %s (a container must be given the device)",
		    reason);
}

static int call(unsigned int request, void *argument)
{
	return oa_device_call(device, request, argument);
}

static uint64_t take(struct objarena_ioc_settings *packed, uint32_t flag, struct optional setting)
{
	if (setting.given)
		packed->flags |= flag;
	return setting.value;
}

static struct objarena_ioc_settings pack(const struct settings *settings, int spill_fd)
{
	struct objarena_ioc_settings packed = { .size = sizeof(packed) };
	uint64_t timeout_ns = take(&packed, OBJARENA_IOC_SET_WAIT_TIMEOUT,
				   settings->wait_timeout_ns);

	packed.budget = take(&packed, OBJARENA_IOC_SET_BUDGET, settings->budget);
	packed.spill_quota = take(&packed, OBJARENA_IOC_SET_SPILL_QUOTA, settings->spill_quota);
	packed.client_quota = take(&packed, OBJARENA_IOC_SET_CLIENT_QUOTA, settings->client_quota);
	packed.mode = take(&packed, OBJARENA_IOC_SET_MODE, settings->mode);
	packed.gid = take(&packed, OBJARENA_IOC_SET_GID, settings->gid);
	packed.when_full = take(&packed, OBJARENA_IOC_SET_WHEN_FULL, settings->when_full);
	if (timeout_ns == NO_TIMEOUT)
		packed.wait_timeout_ms = OBJARENA_IOC_WAIT_FOREVER;
	else
		packed.wait_timeout_ms = (int64_t)(timeout_ns / NS_PER_MS) +
					 !!(timeout_ns % NS_PER_MS);
	if (spill_fd >= 0) {
		packed.flags |= OBJARENA_IOC_SET_SPILL_FILE;
		packed.spill_fd = spill_fd;
	}
	return packed;
}

int device_create(const char *name, const struct settings *settings, int spill_fd, uint64_t *arena)
{
	struct objarena_ioc_settings packed = pack(settings, spill_fd);
	struct objarena_ioc_open request = {
		.size = sizeof(request),
		.flags = OBJARENA_IOC_OPEN_CREATE | OBJARENA_IOC_OPEN_EXCLUSIVE |
			 OBJARENA_IOC_OPEN_PERSISTENT | OBJARENA_IOC_OPEN_NO_ATTACH,
		.address.uid = OBJARENA_IOC_UID_SELF,
		.settings = (uintptr_t)&packed,
	};
	int err;

	snprintf(request.address.name, sizeof(request.address.name), "%s", name);
	err = call(OBJARENA_IOC_OPEN, &request);
	*arena = request.address.id;
	return err;
}

int device_find_conflicts(char out[OA_CONFLICT_SIZE], const char *name,
			  const struct settings *settings)
{
	struct objarena_ioc_address address = { .uid = OBJARENA_IOC_UID_SELF };
	struct objarena_ioc_settings packed = pack(settings, -1);

	snprintf(address.name, sizeof(address.name), "%s", name);
	return oa_find_conflicts(out, device, &address, &packed, settings->spill_dir);
}

int device_lacks_spill_file(uint64_t arena)
{
	struct objarena_ioc_values now;

	return oa_get_settings(device, &(struct objarena_ioc_address){ .id = arena }, 0, &now) ?:
		       !now.has_spill_file;
}

static int set_packed(uint64_t arena, const struct objarena_ioc_settings *packed)
{
	struct objarena_ioc_set request = {
		.size = sizeof(request),
		.address.id = arena,
		.settings = (uintptr_t)packed,
	};

	return call(OBJARENA_IOC_SET, &request);
}

int device_set(uint64_t arena, const struct settings *settings, int spill_fd)
{
	struct objarena_ioc_settings packed = pack(settings, spill_fd);

	return set_packed(arena, &packed);
}

int device_set_tag_quota(uint64_t arena, const struct quota *quota)
{
	struct objarena_ioc_settings packed = {
		.size = sizeof(packed),
		.flags = OBJARENA_IOC_SET_TAG_QUOTA,
		.tag_quota = quota->max_bytes,
	};

	snprintf(packed.tag, sizeof(packed.tag), "%s", quota->tag);
	return set_packed(arena, &packed);
}

int device_destroy(uint64_t arena)
{
	struct objarena_ioc_destroy request = { .size = sizeof(request), .address.id = arena };

	return call(OBJARENA_IOC_DESTROY, &request);
}

ssize_t device_read(uint64_t arena, const struct region *region, uint64_t position, void *buffer,
		    size_t length)
{
	struct objarena_ioc_read request = {
		.size = sizeof(request),
		.arena = arena,
		.region = region->id,
		.offset = position,
		.length = length,
		.buffer = (uintptr_t)buffer,
	};
	int result;

	do
		result = call(OBJARENA_IOC_READ, &request);
	while (result == -EINTR);
	return result ?: -EIO;
}

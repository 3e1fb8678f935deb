// SPDX-License-Identifier: GPL-2.0
#include <sys/ioctl.h>

#include "system.h"

int raw_ioctl(int fd, unsigned long command, void *argument)
{
	int result = ioctl(fd, command, argument);

	return result < 0 ? -errno : result;
}

int raw_device(void)
{
	int fd = open(OBJARENA_DEVICE, O_RDWR | O_CLOEXEC);

	SYS(fd);
	return fd;
}

struct objarena_ioc_address raw_address(void)
{
	struct objarena_ioc_address address = { .uid = OBJARENA_IOC_UID_SELF };

	snprintf(address.name, sizeof(address.name), "%s", case_name());
	return address;
}

struct raw_client raw_open(uint64_t budget)
{
	struct objarena_ioc_settings settings =
		RAW(settings, .flags = OBJARENA_IOC_SET_BUDGET | OBJARENA_IOC_SET_SPILL_FILE,
		    .budget = budget, .spill_fd = open_disk_file(0));
	struct objarena_ioc_open attach = RAW(open, .flags = OBJARENA_IOC_OPEN_CREATE,
					      .address = raw_address(),
					      .settings = (uintptr_t)&settings);
	struct objarena_ioc_site site = RAW(site, .file = "raw.c", .line = 1);
	struct raw_client client = { .device = raw_device(), .info = RAW(info) };

	SYS(client.fd = ioctl(client.device, OBJARENA_IOC_OPEN, &attach));
	close(settings.spill_fd);
	SYS(ioctl(client.fd, OBJARENA_IOC_INFO, &client.info));
	SYS(ioctl(client.fd, OBJARENA_IOC_SITE, &site));
	client.site = site.id;
	return client;
}

struct objarena_ioc_block raw_alloc(const struct raw_client *client, uint64_t length)
{
	struct objarena_ioc_alloc alloc = RAW(alloc, .length = length, .site = client->site);

	SYS(ioctl(client->fd, OBJARENA_IOC_ALLOC, &alloc));
	return alloc.block;
}

void raw_release(const struct raw_client *client, struct objarena_ioc_block block)
{
	SYS(ioctl(client->fd, OBJARENA_IOC_RELEASE,
		  &RAW(blocks, .blocks = (uintptr_t)&block, .count = 1)));
}

char *raw_map(const struct raw_client *client, int sharing)
{
	char *base = mmap(NULL, client->info.span, PROT_READ | PROT_WRITE, sharing | MAP_NORESERVE,
			  client->fd, 0);

	REQUIRE(base != MAP_FAILED, "cannot map the arena: %s", strerror(errno));
	return base;
}

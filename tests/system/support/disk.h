/* SPDX-License-Identifier: GPL-2.0 */
/* Small filesystems on loop devices, which can be made to fail. They end with the case. */
#ifndef TESTS_SYSTEM_SUPPORT_DISK_H
#define TESTS_SYSTEM_SUPPORT_DISK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct disk {
	const char *dir;
	int number, device, image;
};

/* Mounts on a new directory, which every user may write to, and returns it. */
const char *mount_new(const char *source, const char *type, const char *options);
const char *mount_overlay(const char *base_dir);

/* @format_command gets the device as its last argument. */
struct disk disk_create(size_t size, const char *format_command, const char *type,
			const char *options);

/* It has no journal, so that it works again after a time of errors. */
struct disk ext4_disk(size_t size);

void disk_fail_writes(const struct disk *disk, bool fail);
void disk_fail_reads(const struct disk *disk, bool fail);

/* As the block layer counts them. */
int64_t disk_bytes_written(const struct disk *disk);
int64_t disk_writes_in_flight(const struct disk *disk);

#endif

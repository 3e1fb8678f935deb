/* SPDX-License-Identifier: GPL-2.0 */
/* Small files such as those of /proc, and the guest's disk. */
#ifndef TESTS_SYSTEM_SUPPORT_FILE_H
#define TESTS_SYSTEM_SUPPORT_FILE_H

#include <stdint.h>

#define DISK_DIR "/var/tmp"

/* What these return is never freed: each case is a short process. */
__attribute__((format(printf, 1, 2))) char *format(const char *text, ...);
char *read_descriptor(int fd);
char *read_file(const char *path);

void write_file(const char *path, const char *text);

/* The number after @key, where that starts a line: "oom_kill 3", "MemFree: 12 kB". */
int64_t read_field(const char *path, const char *key);

/* Opens a new unnamed file on the disk, for reading and writing and with @flags. */
int open_disk_file(int flags);

/* The bytes in use on the filesystem of @path. */
int64_t disk_used(const char *path);

#endif

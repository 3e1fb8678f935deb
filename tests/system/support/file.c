// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <sys/statvfs.h>

#include "system.h"

char *format(const char *text, ...)
{
	va_list args;
	char *result;

	va_start(args, text);
	SYS(vasprintf(&result, text, args));
	va_end(args);
	return result;
}

char *read_descriptor(int fd)
{
	char chunk[16 * KIB], *text;
	size_t size;
	ssize_t count;
	FILE *stream = open_memstream(&text, &size);

	while ((count = read(fd, chunk, sizeof(chunk))) > 0)
		fwrite(chunk, 1, count, stream);
	SYS(count);
	fclose(stream);
	return text;
}

char *read_file(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char *text;

	REQUIRE(fd >= 0, "cannot open %s: %s", path, strerror(errno));
	text = read_descriptor(fd);
	close(fd);
	return text;
}

void write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	REQUIRE(fd >= 0 && write(fd, text, strlen(text)) == (ssize_t)strlen(text),
		"cannot write \"%s\" to %s: %s", text, path, strerror(errno));
	close(fd);
}

int64_t read_field(const char *path, const char *key)
{
	char *text = read_file(path), *rest, *line = strtok_r(text, "\n", &rest);
	size_t length = strlen(key);
	int64_t value;

	while (line && (strncmp(line, key, length) || !strchr(": ", line[length])))
		line = strtok_r(NULL, "\n", &rest);
	REQUIRE(line, "%s has no %s", path, key);
	value = strtoll(line + length + 1, NULL, 10);
	free(text);
	return value;
}

int open_disk_file(int flags)
{
	int fd = open(DISK_DIR, O_TMPFILE | O_RDWR | O_CLOEXEC | flags, 0600);

	SYS(fd);
	return fd;
}

int64_t disk_used(const char *path)
{
	struct statvfs disk;

	SYS(statvfs(path, &disk));
	return (int64_t)((disk.f_blocks - disk.f_bfree) * disk.f_frsize);
}

// SPDX-License-Identifier: GPL-2.0
/* The files in a run's directory. Root reads those of users whom it does not trust. */
#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "heap/place.h"
#include "print/text.h"

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

struct list run_place_files(struct pool *pool, const struct run_place *place, const char *suffix)
{
	int fd = openat(place->directory, ".", O_RDONLY | O_CLOEXEC);
	DIR *directory = fd < 0 ? NULL : must(fdopendir(fd));
	const struct dirent *entry;
	struct list names = { 0 };

	if (!directory)
		return names;
	while ((entry = readdir(directory))) {
		const char *name = entry->d_name;
		size_t length = strlen(name);

		if (entry->d_type != DT_DIR && length >= strlen(suffix) &&
		    !strcmp(name + length - strlen(suffix), suffix))
			list_append(pool, &names, pool_strdup(pool, name));
	}
	closedir(directory);
	list_sort(&names, compare_names);
	return names;
}

bool file_is_locked(int fd)
{
	struct flock lock = { .l_type = F_RDLCK };

	return !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

int file_reopen(int fd, int flags)
{
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return -1;
	return open(textf("/proc/self/fd/%d", fd), flags | O_NONBLOCK | O_CLOEXEC);
}

int run_place_open_file(const struct run_place *place, const char *name, int flags,
			struct stat *status)
{
	int fd = openat(place->directory, name,
			flags | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	if (fd < 0 || (!fstat(fd, status) && S_ISREG(status->st_mode) &&
		       status->st_uid == place->uid && status->st_nlink == 1))
		return fd;
	close(fd);
	return -1;
}

void run_place_link(const struct run_place *place, const char *name, int fd)
{
	(void)!symlinkat(textf("/proc/%d/fd/%d", getpid(), fd), place->directory, name);
}

/* In another pid namespace, or after the watcher's end, the link leads to some other file. */
int run_place_open_link(const struct run_place *place, const char *name, int flags,
			struct stat *status)
{
	char target[64] = "";
	int handle, fd = -1;

	if (readlinkat(place->directory, name, target, sizeof(target) - 1) < 0 ||
	    fnmatch("/proc/+([0-9])/fd/+([0-9])", target, FNM_EXTMATCH))
		return -1;
	handle = open(target, O_PATH | O_CLOEXEC);
	if (handle < 0)
		return -1;
	if (!fstat(handle, status) && !status->st_nlink &&
	    (status->st_uid == place->uid || place->uid == geteuid()))
		fd = file_reopen(handle, flags);
	close(handle);
	return fd;
}

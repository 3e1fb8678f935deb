// SPDX-License-Identifier: GPL-2.0
#include "base/new_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/pool.h"

#define OWN_DESCRIPTORS "/proc/self/fd"

static int choose_temporary_name(struct new_file *file)
{
	char *copy = must(strdup(file->path));
	uint64_t random = getpid();
	int length;

	if (getrandom(&random, sizeof(random), GRND_NONBLOCK) < 0)
		random ^= (uintptr_t)copy;
	length = snprintf(file->temporary, sizeof(file->temporary), "%s/.arenactl-%016" PRIx64,
			  dirname(copy), random);
	free(copy);
	if (length < (int)sizeof(file->temporary))
		return 0;
	file->temporary[0] = '\0';
	return -ENAMETOOLONG;
}

/* Not even SIGKILL leaves such a file behind. It is given a name through /proc. */
static int open_unnamed(const char *path)
{
	char *copy = must(strdup(path));
	int fd = -1;

	if (!access(OWN_DESCRIPTORS, X_OK))
		fd = open(dirname(copy), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
	free(copy);
	return fd;
}

int new_file_open(struct new_file *file, const char *path)
{
	struct stat status;
	int fd, err;

	*file = (struct new_file){ .path = path };
	/* Renaming would replace a device or a link, not write to it. */
	if (!lstat(path, &status) && !S_ISREG(status.st_mode))
		return -ENODEV;

	fd = open_unnamed(path);
	if (fd < 0) {
		err = choose_temporary_name(file);
		if (err)
			return err;
		fd = open(file->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
	}
	if (fd < 0) {
		file->temporary[0] = '\0';
		return -errno;
	}
	file->stream = must(fdopen(fd, "w"));
	return 0;
}

static int give_temporary_name(struct new_file *file)
{
	char descriptor[64];
	int err = choose_temporary_name(file);

	snprintf(descriptor, sizeof(descriptor), OWN_DESCRIPTORS "/%d", fileno(file->stream));
	if (!err && linkat(AT_FDCWD, descriptor, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW)) {
		file->temporary[0] = '\0';
		return -errno;
	}
	return err;
}

static int rename_without_replacing(const char *from, const char *to)
{
	struct stat status;

	if (!renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE))
		return 0;
	if (errno != EINVAL)
		return -errno;
	/* NFS, for one, does not know the flag. */
	if (!lstat(to, &status))
		return -EEXIST;
	return rename(from, to) ? -errno : 0;
}

int new_file_commit(struct new_file *file, bool replace)
{
	int err;

	if (fflush(file->stream) || fsync(fileno(file->stream)))
		return -errno;
	err = file->temporary[0] ? 0 : give_temporary_name(file);
	if (!err && replace)
		err = rename(file->temporary, file->path) ? -errno : 0;
	else if (!err)
		err = rename_without_replacing(file->temporary, file->path);
	if (!err) {
		file->temporary[0] = '\0';
		new_file_discard(file);
	}
	return err;
}

void new_file_discard(struct new_file *file)
{
	if (file->stream)
		fclose(file->stream);
	if (file->temporary[0])
		unlink(file->temporary);
	file->stream = NULL;
	file->temporary[0] = '\0';
}

bool is_storage_error(int error)
{
	return error == ENOSPC || error == EDQUOT || error == EFBIG || error == EIO;
}

const char *new_file_error(int err)
{
	return err == -ENODEV ? "it is not a regular file (choose another name)" : strerror(-err);
}

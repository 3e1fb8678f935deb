// SPDX-License-Identifier: LGPL-2.1-or-later
#include "spill_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "text.h"

#define IN_MEMORY ", so spilling would free no memory"
#define UNSUPPORTED ", which is not supported"
#define NO_DIRECT_IO " without direct I/O"

static const struct {
	uint32_t magic;
	const char *verdict;
} filesystems[] = {
	{ TMPFS_MAGIC, "tmpfs" IN_MEMORY },
	{ RAMFS_MAGIC, "ramfs" IN_MEMORY },
	{ HUGETLBFS_MAGIC, "hugetlbfs" IN_MEMORY },
	{ EXT4_SUPER_MAGIC, "ext2, ext3, or ext4" NO_DIRECT_IO },
	{ XFS_SUPER_MAGIC, "XFS" NO_DIRECT_IO },
	{ OVERLAYFS_SUPER_MAGIC,
	  "an overlay whose upper layer is not ext4 or XFS with direct I/O" },
	{ BTRFS_SUPER_MAGIC, "btrfs" UNSUPPORTED },
	{ F2FS_SUPER_MAGIC, "f2fs" UNSUPPORTED },
	{ MSDOS_SUPER_MAGIC, "FAT" UNSUPPORTED },
	{ NFS_SUPER_MAGIC, "NFS" UNSUPPORTED },
	{ V9FS_MAGIC, "9p" UNSUPPORTED },
	/* Not every <linux/magic.h> has these. */
	{ 0x00c36400, "CephFS" UNSUPPORTED },
	{ 0x0bd00bd0, "Lustre" UNSUPPORTED },
	{ 0x2fc12fc1, "ZFS" UNSUPPORTED },
	{ 0x47504653, "GPFS" UNSUPPORTED },
	{ 0x65735546, "FUSE" UNSUPPORTED },
	{ 0xfe534d42, "SMB" UNSUPPORTED },
};

static int create_and_unlink(const char *directory)
{
	char path[PATH_MAX];
	int fd;

	if (snprintf(path, sizeof(path), "%s/.objarena-XXXXXX", directory) >= (int)sizeof(path))
		return -ENAMETOOLONG;
	fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0)
		return -errno;
	if (unlink(path)) {
		int err = -errno;

		close(fd);
		return err;
	}
	return fd;
}

int oa_spill_file_open(const char *directory)
{
	/* O_EXCL: the file can never be given a name. */
	int fd = open(directory, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);

	if (fd >= 0)
		return fd;
	return errno == EOPNOTSUPP ? create_and_unlink(directory) : -errno;
}

static const char *filesystem_verdict(const char *directory)
{
	struct statfs filesystem;

	if (!statfs(directory, &filesystem))
		for (size_t i = 0; i < sizeof(filesystems) / sizeof(*filesystems); i++)
			if (filesystems[i].magic == (uint32_t)filesystem.f_type)
				return filesystems[i].verdict;
	return "a filesystem that is not supported";
}

char *oa_spill_file_explain(char *out, size_t size, const char *directory, int error)
{
	const char *remedy = "choose a directory that you can write to";
	const char *lead = "", *reason = strerror(error);

	if (error == EMEDIUMTYPE) {
		lead = "it is on ";
		reason = filesystem_verdict(directory);
		remedy = "choose a directory on ext4 or XFS";
	} else if (error == EBUSY) {
		reason = "pages are spilled to the present file";
		remedy = "bring them back first, with 'arenactl restore --all'";
	} else if (error == ENOENT) {
		remedy = "create the directory, or choose another";
	} else if (error == EMFILE || error == ENFILE) {
		remedy = "close some files, or raise 'ulimit -n'";
	}
	snprintf(out, size, "cannot spill to '%s': %s%s (%s)", OA_ESCAPE(directory), lead, reason,
		 remedy);
	return out;
}

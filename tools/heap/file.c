// SPDX-License-Identifier: LGPL-2.1-or-later
/* System calls are made directly: the C library's may be cancellation points, or interposed. */
#include "file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "handover.h"
#include "tracker.h"

#define CHECK_EVERY_NS (NS_PER_SECOND / 10)
#define CHECK_EVERY_BYTES (1 << 20)
#define ZFS_SUPER_MAGIC 0x2fc12fc1

static char path[PATH_MAX + sizeof(HEAP_FILE_SUFFIX)];

/* On a full filesystem, a write by the kernel fails where the program's own would be fatal. */
static bool commit_page(uintptr_t page)
{
	if (syscall(SYS_clock_gettime, CLOCK_MONOTONIC, page))
		return false;
	memset((void *)page, 0, sizeof(struct timespec));
	return true;
}

static bool commit(void *start, size_t bytes)
{
	uintptr_t size = getauxval(AT_PAGESZ), end = (uintptr_t)start + bytes;

	for (uintptr_t page = ((uintptr_t)start + size - 1) & -size; page < end; page += size)
		if (!commit_page(page))
			return false;
	return true;
}

/* Each table's first entry is taken, and none is larger than that of the counters. */
static bool commit_beginnings(struct heap_file *file)
{
	const void *beginnings[] = { file,	   file->text,	   file->frames,
				     file->traces, file->counters, file->mappings };
	uintptr_t size = getauxval(AT_PAGESZ);

	for (size_t i = 0; i < sizeof(beginnings) / sizeof(*beginnings); i++) {
		uintptr_t start = (uintptr_t)beginnings[i];

		if (!commit_page(start & -size) ||
		    !commit((void *)start, sizeof(struct heap_counters)))
			return false;
	}
	return true;
}

/* A file beyond the limit would cost the program a SIGXFSZ. */
static bool size_is_allowed(void)
{
	struct rlimit limit;

	return !getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur >= sizeof(struct heap_file);
}

static struct heap_file *map_file(int fd)
{
	struct flock lock = { .l_type = F_WRLCK };
	struct heap_file *file;

	if (!size_is_allowed() || syscall(SYS_fcntl, fd, F_OFD_SETLK, &lock) ||
	    syscall(SYS_ftruncate, fd, sizeof(*file)))
		return NULL;
	file = (void *)syscall(SYS_mmap, NULL, sizeof(*file), PROT_READ | PROT_WRITE, MAP_SHARED,
			       fd, 0L);
	if (file == MAP_FAILED)
		return NULL;
	if (madvise(file, sizeof(*file), MADV_DONTFORK) || !commit_beginnings(file)) {
		table_free(file, sizeof(*file));
		return NULL;
	}
	return file;
}

/* These need new room for every write, and so raise SIGBUS when full, even in a committed page. */
static bool copies_on_write(int fd)
{
	struct statfs filesystem;

	return !syscall(SYS_fstatfs, fd, &filesystem) &&
	       (filesystem.f_type == BTRFS_SUPER_MAGIC || filesystem.f_type == ZFS_SUPER_MAGIC);
}

static struct heap_file *create_in_directory(void)
{
	struct heap_file *file = NULL;
	struct stat status;
	int fd;

	/* A daemon may outlive its run, whose name is then anybody's to take. */
	if (lstat(tracker_directory(), &status) || !S_ISDIR(status.st_mode) ||
	    status.st_uid != geteuid() || (status.st_mode & 077))
		return NULL;
	fd = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return NULL;
	if (!copies_on_write(fd) && !syscall(SYS_fchmod, fd, 0600))
		file = map_file(fd);
	syscall(SYS_close, fd);
	if (!file)
		syscall(SYS_unlinkat, AT_FDCWD, path, 0);
	return file;
}

static void copy_tables(struct heap_file *to, const struct heap_file *from)
{
	const struct heap_header *header = &from->header;

	memcpy(to->text, from->text, header->text_bytes);
	memcpy(to->frames, from->frames, header->frames * sizeof(*from->frames));
	memcpy(to->traces, from->traces, header->stacks * sizeof(*from->traces));
	memcpy(to->counters, from->counters, header->stacks * sizeof(*from->counters));
	memcpy(to->mappings, from->mappings, header->mappings * sizeof(*from->mappings));
	to->header = *header;
}

/* Without @describe, the new file is a copy of tracker.file. */
static struct heap_file *create_in_memory(void (*describe)(struct heap_header *header))
{
	int fd = (int)syscall(SYS_memfd_create, "objarena-heap", MFD_CLOEXEC), err = EIO;
	struct heap_file *file = fd < 0 ? NULL : map_file(fd);

	if (file) {
		if (describe)
			describe(&file->header);
		else
			copy_tables(file, tracker.file);
		err = handover_file(strrchr(tracker.stem, '/') + 1, fd);
	}
	if (fd >= 0)
		syscall(SYS_close, fd);
	tracker.movable = err && err != ECONNREFUSED;
	if (!err)
		return file;
	table_free(file, sizeof(*file));
	return NULL;
}

/* The file keeps its address, since callers and other threads point into it. */
static bool move_to_memory(void)
{
	struct heap_file *file = tracker.movable ? create_in_memory(NULL) : NULL;

	if (!file)
		return false;
	__atomic_store_n(&tracker.file->header.moved, true, __ATOMIC_SEQ_CST);
	if (syscall(SYS_mremap, file, sizeof(*file), sizeof(*file), MREMAP_MAYMOVE | MREMAP_FIXED,
		    tracker.file) == -1) {
		file->header.caveats |= CAVEAT_FULL;
		table_free(file, sizeof(*file));
		return false;
	}
	syscall(SYS_unlinkat, AT_FDCWD, path, 0);
	return true;
}

bool tracker_commit(void *start, size_t bytes)
{
	return commit(start, bytes) || move_to_memory();
}

void file_check(bool now)
{
	uint64_t now_ns = coarse_now_ns();
	int saved_errno = errno;

	tracker.file->header.active_ns = now_ns;
	if (!tracker.movable || (!now && now_ns - tracker.checked_ns < CHECK_EVERY_NS &&
				 tracker.bytes < tracker.checked_bytes + CHECK_EVERY_BYTES))
		return;
	tracker.checked_ns = now_ns;
	tracker.checked_bytes = tracker.bytes;
	if (syscall(SYS_faccessat, AT_FDCWD, path, F_OK))
		move_to_memory();
	errno = saved_errno;
}

__attribute__((nonnull)) void file_open(void (*describe)(struct heap_header *header))
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	snprintf(tracker.stem, sizeof(tracker.stem), "%s/%d-%" PRIu64, tracker_directory(),
		 getpid(), time.tv_sec * NS_PER_SECOND + time.tv_nsec);
	stpcpy(stpcpy(path, tracker.stem), HEAP_FILE_SUFFIX);
	tracker.file = create_in_directory();
	tracker.movable = tracker.file;
	if (tracker.file)
		describe(&tracker.file->header);
	else
		tracker.file = create_in_memory(describe);
	if (!tracker.file)
		handover_untracked(program_invocation_name,
				   size_is_allowed() ? "had no room for the sampler's file" :
						       "has a limit on file sizes");
}

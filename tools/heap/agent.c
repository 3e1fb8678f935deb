// SPDX-License-Identifier: LGPL-2.1-or-later
/* What the keeper search and the adapter for Ray need of the sampler. */
#include "agent.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "exec.h"
#include "tracker.h"

/* No reader takes more, and a file that nobody reads must not grow for ever. */
#define MOST_FILE_BYTES (16 << 20)

const char *objarena_heap_stem(void)
{
	if (tracker_enter())
		tracker_leave();
	return tracker.file ? tracker.stem : NULL;
}

/* Keeps an even choice of all that it is offered, without knowing how many that will be. */
struct choice {
	struct site_block *blocks;
	size_t capacity, offered;
	uint64_t seed;
	uint32_t site;
};

static void offer(struct choice *choice, const struct block *block)
{
	size_t place = choice->offered++;

	if (place >= choice->capacity)
		place = hash_add(choice->seed, place) % choice->offered;
	if (place < choice->capacity)
		choice->blocks[place] = (struct site_block){ block->address, block->size,
							     block->weight, choice->site };
}

static bool is_of_site(uint32_t stack, uint32_t site)
{
	return tracker.file->traces[stack].frames[0] == site;
}

size_t agent_blocks(uint32_t site, struct site_block *blocks, size_t capacity)
{
	struct choice choice = { .blocks = blocks, .capacity = capacity, .site = site };
	const struct blocks *sampled = &tracker.blocks;

	if (!tracker_enter())
		return 0;
	choice.seed = coarse_now_ns();
	for (uint32_t stack = 1; sampled->capacity && stack < tracker.file->header.stacks;
	     stack++) {
		uint32_t index = is_of_site(stack, site) ? sampled->lineages[stack].oldest : 0;

		for (; index; index = sampled->all[index].newer)
			offer(&choice, &sampled->all[index]);
	}
	for (uint32_t i = 0; i < tracker.file->header.mappings; i++) {
		const struct heap_mapping *mapping = &tracker.file->mappings[i];
		uint64_t size = mapping->end - mapping->start;

		if (is_of_site(mapping->stack, site))
			offer(&choice, &(struct block){ .address = mapping->start,
							.size = size,
							.weight = size });
	}
	tracker_leave();
	return choice.offered < capacity ? choice.offered : capacity;
}

const char *agent_directory(void)
{
	static char directory[PATH_MAX];
	const char *library = exec_library_path(), *name = strrchr(library, '/') ?: library;

	if (!*directory)
		snprintf(directory, sizeof(directory), "%.*s/python/", (int)(name - library),
			 library);
	return directory;
}

/* Once the run is over, another user may make a directory by the same name. */
static bool run_is_ours(void)
{
	struct stat status;

	return !lstat(tracker_directory(), &status) && S_ISDIR(status.st_mode) &&
	       status.st_uid == geteuid();
}

/* A write beyond the program's limit would raise SIGXFSZ. */
static bool fits(long fd, size_t length)
{
	uint64_t size = (uint64_t)syscall(SYS_lseek, fd, 0, SEEK_END) + length;
	struct rlimit limit;

	return !getrlimit(RLIMIT_FSIZE, &limit) && size <= limit.rlim_cur &&
	       size <= MOST_FILE_BYTES;
}

/* The C library's calls may be cancellation points, or interposed. */
static bool write_file(const char *file, int flags, const char *text, size_t length)
{
	long fd = syscall(SYS_openat, AT_FDCWD, file, flags | O_WRONLY | O_NOFOLLOW | O_CLOEXEC,
			  0600);
	bool written;

	if (fd < 0)
		return false;
	written = !syscall(SYS_fchmod, fd, 0600) && fits(fd, length) &&
		  syscall(SYS_write, fd, text, length) == (long)length;
	syscall(SYS_close, fd);
	return written;
}

/* The GIL guards them, and a thread's stack may be small. */
static char draft[PATH_MAX + 64], path[PATH_MAX + 64];

void agent_publish(const char *name, const char *text, size_t length)
{
	const char *stem = objarena_heap_stem();

	if (!stem || !run_is_ours())
		return;
	snprintf(draft, sizeof(draft), "%s.%s.tmp", stem, name);
	snprintf(path, sizeof(path), "%s.%s.json", stem, name);
	if (!write_file(draft, O_CREAT | O_TRUNC, text, length) || rename(draft, path))
		unlink(draft);
}

void agent_append(const char *name, const char *text, bool create)
{
	if (!objarena_heap_stem() || !run_is_ours())
		return;
	snprintf(path, sizeof(path), "%s/%s", tracker_directory(), name);
	write_file(path, O_APPEND | (create ? O_CREAT : 0), text, strlen(text));
}

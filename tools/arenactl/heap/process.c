// SPDX-License-Identifier: GPL-2.0
#include "heap/process.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/cgroup.h"
#include "base/clock.h"
#include "base/kernel_file.h"
#include "heap/keeper.h"
#include "heap/ray.h"
#include "heap/touched.h"
#include "heap/unseen.h"
#include "print/text.h"

#define KEEPERS_SUFFIX ".keepers.json"
#define RAY_SUFFIX ".ray.json"
#define MOST_JSON_BYTES (16 << 20)

/* A fall of the heap that began this shortly before the exit was its teardown. */
#define TEARDOWN_NS (5 * NS_PER_SECOND)

/* Looking at pages holds the process's faults up, so it takes at most one part in so many. */
#define MEASURING_SHARE 50

/* The many short commands of a script are not worth opening their debug information. */
#define LEAST_BRIEF_BYTES (1 << 20)

/* For all that a watcher opens besides the files that it keeps open. */
#define SPARE_DESCRIPTORS 256

static void read_json(const struct tracked *tracked, const struct run_place *place,
		      const char *suffix, struct published *published)
{
	struct stat status;
	int fd = run_place_open_file(place, textf("%s%s", tracked->stem, suffix), O_RDONLY,
				     &status);
	char *text;

	if (fd < 0)
		return;
	text = status.st_size <= MOST_JSON_BYTES ? must(calloc(1, status.st_size + 1)) : NULL;
	if (text && pread(fd, text, status.st_size, 0) == status.st_size) {
		uint64_t hash = XXH3_64bits(text, status.st_size);
		json_object *object = hash == published->hash ? json_object_get(published->object) :
								json_tokener_parse(text);

		if (heap_json_number(object, "version") == 1) {
			json_object_put(published->object);
			*published = (struct published){ object, hash,
							 timespec_ns(status.st_mtim) };
		} else {
			json_object_put(object);
		}
	}
	free(text);
	close(fd);
}

/* Whether its pid means the same here, and is one of its user's. */
static bool is_visible(const struct heap_header *header, const struct run_place *place)
{
	struct stat namespace, process;

	return !stat("/proc/self/ns/pid", &namespace) &&
	       namespace.st_ino == header->pid_namespace &&
	       !stat(textf("/proc/%u", header->pid), &process) &&
	       (process.st_uid == place->uid || place->uid == geteuid());
}

/* Ray and others rename their workers. */
static void read_names(struct tracked *tracked, pid_t pid, struct pool *pool)
{
	const char *cgroup = cgroup_path_of(pool, pid);
	const char *comm = read_kernel_file(pool, textf("/proc/%d/comm", pid));
	int fd = open(textf("/proc/%d/cmdline", pid), O_RDONLY | O_CLOEXEC);
	char words[sizeof(tracked->command)];
	ssize_t length = fd < 0 ? 0 : read(fd, words, sizeof(words) - 1);

	if (fd >= 0)
		close(fd);
	while (length > 0 && (!words[length - 1] || words[length - 1] == ' '))
		length--;
	if (length <= 0)
		return;
	for (ssize_t i = 0; i < length; i++)
		tracked->command[i] = words[i] ?: ' ';
	tracked->command[length] = '\0';
	snprintf(tracked->comm, sizeof(tracked->comm), "%s", comm ?: "");
	snprintf(tracked->cgroup, sizeof(tracked->cgroup), "%s", cgroup ?: "");
}

/* Returns whether the figures of all its mappings are now up to date. */
static bool measure_mappings(struct tracked *tracked, int fd)
{
	const struct mirror *mirror = &tracked->mirror;
	size_t bytes = mirror->header.mappings * sizeof(*mirror->mappings);
	uint64_t start_ns = mirror_now_ns();
	struct heap_mapping *mappings;
	bool measured;

	if (!bytes)
		tracked->measured_count = 0;
	if (!bytes || start_ns < tracked->next_measure_ns)
		return !bytes;
	mappings = memcpy(must(malloc(bytes)), mirror->mappings, bytes);
	measured = measure_touched((pid_t)mirror->header.pid, mappings, mirror->header.mappings);
	if (measured) {
		free(tracked->measured);
		tracked->measured = mappings;
		tracked->measured_count = mirror->header.mappings;
	} else {
		free(mappings);
		tracked->pages_hidden = !tracked->measured && file_is_locked(fd) &&
					access(textf("/proc/%u/pagemap", mirror->header.pid), R_OK);
	}
	tracked->next_measure_ns = start_ns + (mirror_now_ns() - start_ns) * MEASURING_SHARE;
	return measured;
}

/* Both are in the order of their addresses. */
static void apply_measurement(struct tracked *tracked)
{
	const struct heap_mapping *old = tracked->measured, *end;

	if (!old)
		return;
	end = old + tracked->measured_count;
	for (uint32_t i = 0; i < tracked->mirror.header.mappings; i++) {
		struct heap_mapping *mapping = &tracked->mirror.mappings[i];
		uint64_t size = mapping->end - mapping->start;

		while (old < end && old->start < mapping->start)
			old++;
		if (old < end && old->start == mapping->start && !mapping->touched)
			mapping->touched = old->touched < size ? old->touched : size;
	}
}

static uint64_t sum_touched(const struct heap_mapping *mappings, uint32_t count)
{
	uint64_t bytes = 0;

	for (uint32_t i = 0; i < count; i++)
		bytes += mappings[i].touched;
	return bytes;
}

/* What was unmapped between the last look and the exit went in the teardown. */
static void undo_unmapping(struct tracked *tracked)
{
	struct mirror *mirror = &tracked->mirror;
	size_t bytes = tracked->measured_count * sizeof(*tracked->measured);

	if (sum_touched(tracked->measured, tracked->measured_count) <=
	    sum_touched(mirror->mappings, mirror->header.mappings))
		return;
	for (uint32_t i = 0, left = 0; i < tracked->measured_count; i++) {
		struct heap_mapping *old = &tracked->measured[i];

		while (left < mirror->header.mappings && mirror->mappings[left].end <= old->start)
			left++;
		old->torn_down = left == mirror->header.mappings ||
				 mirror->mappings[left].start >= old->end;
	}
	mirror->mappings = memcpy(must(realloc(mirror->mappings, bytes)), tracked->measured, bytes);
	mirror->header.mappings = tracked->measured_count;
}

static enum heap_state state_of(const struct heap_header *header, bool alive)
{
	if (header->ending == ENDING_EXIT || header->ending == ENDING_EXIT_NOW)
		return HEAP_EXITED;
	if (alive)
		return HEAP_RUNNING;
	return header->ending == ENDING_EXEC ? HEAP_REPLACED : HEAP_VANISHED;
}

static struct heap_process *describe(const struct tracked *tracked, bool alive, uint64_t now_ns,
				     struct pool *pool)
{
	const struct heap_header *header = &tracked->mirror.header;
	struct heap_process *process = pool_new(pool, struct heap_process);

	*process = (struct heap_process){
		.id = pool_strdup(pool, tracked->path),
		.pid = header->pid,
		.parent_pid = header->parent_pid,
		.comm = pool_strdup(pool, *tracked->comm ? tracked->comm : header->comm),
		.command = pool_strdup(pool,
				       *tracked->command ? tracked->command : header->command),
		.cgroup = pool_strdup(pool, tracked->cgroup),
		.alive = alive,
		.state = state_of(header, alive),
		.age_ns = now_ns > header->start_ns ? now_ns - header->start_ns : 0,
	};
	return process;
}

static bool is_worth_reading(const struct tracked *tracked)
{
	const struct mirror *mirror = &tracked->mirror;
	uint64_t bytes;

	if (tracked->seen_alive)
		return true;
	bytes = sum_touched(mirror->mappings, mirror->header.mappings);
	for (uint32_t i = 0; i < mirror->header.stacks; i++)
		bytes += mirror->counters[i].peak;
	return bytes >= LEAST_BRIEF_BYTES;
}

static void read_agents_files(struct tracked *tracked, const struct run_place *place,
			      struct pool *pool, struct heap_process *process, struct heap_run *run)
{
	const struct published *keepers = &tracked->keepers, *ray = &tracked->ray;

	read_json(tracked, place, KEEPERS_SUFFIX, &tracked->keepers);
	read_json(tracked, place, RAY_SUFFIX, &tracked->ray);
	site_book_add_keepers(&tracked->book, keepers->object, keepers->written_ns, pool, process);
	if (ray->object)
		heap_read_ray(pool, ray->object,
			      MAX(wall_clock_ns(), ray->written_ns) - ray->written_ns, run);
}

int tracked_open(const struct tracked *tracked, const struct run_place *place, int flags)
{
	const char *name = textf("%s" HEAP_FILE_SUFFIX, tracked->stem);
	struct stat status;
	int fd;

	if (tracked->fd >= 0)
		return file_reopen(tracked->fd, flags);
	fd = run_place_open_file(place, name, flags, &status);
	return fd < 0 && !tracked->end_ns ? run_place_open_link(place, name, flags, &status) : fd;
}

static bool may_stay_open(int fd)
{
	struct rlimit limit;

	return !getrlimit(RLIMIT_NOFILE, &limit) && (rlim_t)fd + SPARE_DESCRIPTORS < limit.rlim_cur;
}

/* The number stays the same, as a link may lead to it. */
bool tracked_adopt(struct tracked *tracked, int fd)
{
	fd = file_reopen(fd, O_RDONLY);
	if (fd < 0)
		return false;
	if (tracked->fd < 0 && may_stay_open(fd)) {
		tracked->fd = fd;
		return true;
	}
	if (tracked->fd >= 0)
		dup3(fd, tracked->fd, O_CLOEXEC);
	close(fd);
	return tracked->fd >= 0;
}

/* The lock is tested first, so that the figures of a process that has ended are its last. */
static bool update(struct tracked *tracked, int fd, const struct run_place *place,
		   struct pool *pool, bool *alive)
{
	const struct heap_header *header = &tracked->mirror.header;
	bool known = header->magic;
	struct stat status;

	if (fstat(fd, &status))
		return false;
	*alive = file_is_locked(fd);
	if (!mirror_update(&tracked->mirror, fd)) {
		tracked->damaged = known;
		return known;
	}
	tracked->nameless = !status.st_nlink;
	if (!known)
		tracked->foreign = status.st_uid != geteuid() || place->uid != geteuid();
	if (*alive && header->ending == ENDING_NONE && is_visible(header, place)) {
		read_names(tracked, (pid_t)header->pid, pool);
		if (measure_mappings(tracked, fd))
			surplus_measure(&tracked->surplus, pool, header);
	}
	/* A file that is being made has no lock yet, and no header when the lock is tested. */
	if (!*alive)
		*alive = header->moved || file_is_locked(fd);
	return true;
}

static bool open_and_update(struct tracked *tracked, const struct run_place *place,
			    struct pool *pool, bool *alive)
{
	int fd = tracked->fd >= 0 ? tracked->fd : tracked_open(tracked, place, O_RDONLY);
	bool sound = fd >= 0 && update(tracked, fd, place, pool, alive);

	if (sound && tracked->fd < 0 && tracked->stays_open && may_stay_open(fd))
		tracked->fd = fd;
	if (fd != tracked->fd)
		close(fd);
	return sound;
}

void tracked_read(struct tracked *tracked, const struct run_place *place, struct symbols *symbols,
		  struct pool *pool, struct heap_run *run)
{
	const struct heap_header *header = &tracked->mirror.header;
	struct site_reading reading = { .mirror = &tracked->mirror };
	struct heap_process *process;
	bool alive, exited;

	if (tracked->ended || !open_and_update(tracked, place, pool, &alive))
		return;
	tracked->seen_alive |= alive;
	tracked->ended = !alive;
	apply_measurement(tracked);

	exited = state_of(header, alive) == HEAP_EXITED;
	reading.symbols = tracked->foreign ? NULL : symbols;
	reading.now_ns = header->ending != ENDING_NONE ? header->end_ns :
							 (tracked->end_ns ?: mirror_now_ns());
	reading.before_teardown = exited && header->fall_ns &&
				  header->end_ns - header->fall_ns < TEARDOWN_NS;
	if (exited)
		undo_unmapping(tracked);
	process = describe(tracked, alive, reading.now_ns, pool);
	if (is_worth_reading(tracked))
		site_book_read(&tracked->book, &reading, pool, process);
	read_agents_files(tracked, place, pool, process, run);
	surplus_compare(&tracked->surplus, process);
	process->caveat = unseen_in(pool, tracked, place, process);
	list_append(pool, &run->processes, process);
}

void tracked_tidy(const struct tracked *tracked, const struct run_place *place)
{
	static const char *const suffixes[] = { HEAP_FILE_SUFFIX, KEEPERS_SUFFIX, RAY_SUFFIX };

	if (tracked->ended)
		for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
			unlinkat(place->directory, textf("%s%s", tracked->stem, suffixes[i]), 0);
	else if (tracked->nameless && tracked->fd >= 0)
		run_place_link(place, textf("%s" HEAP_FILE_SUFFIX, tracked->stem), tracked->fd);
}

void tracked_free(struct tracked *tracked)
{
	mirror_free(&tracked->mirror);
	site_book_free(&tracked->book);
	json_object_put(tracked->keepers.object);
	json_object_put(tracked->ray.object);
	if (tracked->fd >= 0)
		close(tracked->fd);
	free(tracked->measured);
	free(tracked->path);
}

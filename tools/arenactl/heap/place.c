// SPDX-License-Identifier: GPL-2.0
#include "heap/place.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "print/text.h"

#define DIRECTORY_VARIABLE "OBJARENA_RUN_DIR"
#define RUN_PREFIX "objarena-run-"
#define BACKUP_BASE "/var/tmp"
#define BACKUP_PREFIX "objarena-backup-"
#define RUN_FILE "run"
#define NEW_RUN_FILE "run.new"
#define LEAST_ROOM (16 << 20)

/* The locked file has "PID\nCOMMAND", and then what was not seen. A NUL ends each text. */
#define RUN_FILE_BYTES 4096
#define MOST_COMMAND_BYTES 1536

/* A run that still has no locked file after so long was killed as it began. */
#define SETUP_SECONDS 60

static const char *chosen_base(void)
{
	const char *base = getenv(DIRECTORY_VARIABLE);

	return base && *base ? base : NULL;
}

static const char *const *bases(void)
{
	static const char *const defaults[] = { "/dev/shm", "/tmp", NULL };
	static const char *chosen[2];

	chosen[0] = chosen_base();
	return chosen[0] ? chosen : defaults;
}

static int check_base(const char *base, char *path)
{
	struct statvfs space;

	if (!realpath(base, path) || access(textf("%s/.", path), W_OK | X_OK) ||
	    statvfs(path, &space))
		return errno;
	return space.f_blocks && space.f_bavail * space.f_frsize < LEAST_ROOM ? ENOSPC : 0;
}

const char *heap_runs_directory(struct pool *pool, const char **why)
{
	char path[PATH_MAX];

	for (const char *const *base = bases(); *base; base++) {
		int err = check_base(*base, path);

		if (!err)
			return pool_strdup(pool, path);
		*why = pool_strdup(pool, textf("cannot write in %s: %s (set " DIRECTORY_VARIABLE
					       " to a directory of yours)",
					       escaped(*base), strerror(err)));
		errno = err;
	}
	return NULL;
}

/* A process's id comes from its path, so every reader must spell that alike. */
static void list_base(struct pool *pool, const char *base, const char *prefix, struct list *paths)
{
	char real[PATH_MAX];
	DIR *directory = realpath(base, real) ? opendir(real) : NULL;
	const struct dirent *entry;

	if (!directory)
		return;
	while ((entry = readdir(directory)))
		if (!strncmp(entry->d_name, prefix, strlen(prefix)))
			list_append(pool, paths,
				    pool_strdup(pool, textf("%s/%s", real, entry->d_name)));
	closedir(directory);
}

void run_place_list(struct pool *pool, struct list *paths)
{
	for (const char *const *base = bases(); *base; base++)
		list_base(pool, *base, RUN_PREFIX, paths);
}

void run_place_list_backups(struct pool *pool, struct list *paths)
{
	if (!chosen_base())
		list_base(pool, BACKUP_BASE, BACKUP_PREFIX, paths);
}

const char *run_place_id(const char *path)
{
	return strrchr(path, '-') + 1;
}

void run_place_close(struct run_place *place)
{
	if (place->directory >= 0)
		close(place->directory);
	if (place->lock >= 0)
		close(place->lock);
	place->directory = place->lock = -1;
}

void run_place_remove(struct run_place *place)
{
	/* Descendants that are still running may add files meanwhile. */
	for (int attempt = 0; attempt < 100; attempt++) {
		struct pool pool = { 0 };
		struct list names = run_place_files(&pool, place, "");
		const char *name;

		list_for_each(name, &names)
			unlinkat(place->directory, name, 0);
		pool_free(&pool);
		if (!rmdir(place->path) || errno != ENOTEMPTY)
			break;
	}
	run_place_close(place);
}

static void read_run_file(struct pool *pool, int fd, struct run_place *place)
{
	char *text = pool_alloc(pool, RUN_FILE_BYTES + 2), *end;

	if (pread(fd, text, RUN_FILE_BYTES, 0) <= 0)
		return;
	place->pid = strtoul(text, &end, 10);
	place->command = end + (*end == '\n');
	for (char *next = end + strlen(end) + 1; *next; next += strlen(next) + 1)
		list_append(pool, &place->unseen, next);
}

/* Returns -1 unless it is private, and the caller may read it. */
static int open_directory(const char *path, struct stat *status)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (fd < 0 || (!fstat(fd, status) && !(status->st_mode & 077) &&
		       (!geteuid() || status->st_uid == geteuid())))
		return fd;
	close(fd);
	return -1;
}

enum place_state run_place_open(struct pool *pool, const char *path, struct run_place *place)
{
	struct stat status, file_status;
	bool alive, removed;
	int fd;

	*place = (struct run_place){ .path = path, .lock = -1, .command = "" };
	place->directory = open_directory(path, &status);
	if (place->directory < 0)
		return PLACE_UNFIT;
	place->uid = status.st_uid;
	place->born_ns = timespec_ns(status.st_mtim);
	fd = run_place_open_file(place, RUN_FILE, O_RDONLY, &file_status);
	if (fd < 0)
		return place->born_ns + SETUP_SECONDS * NS_PER_SECOND < wall_clock_ns() ?
			       PLACE_KILLED :
			       PLACE_STARTING;
	alive = file_is_locked(fd);
	place->born_ns = timespec_ns(file_status.st_mtim);
	read_run_file(pool, fd, place);

	/* A run also gives the lock up once the file is removed, as at its end. */
	removed = !fstat(fd, &file_status) && !file_status.st_nlink;
	close(fd);
	if (alive)
		return PLACE_LIVE;
	return removed ? PLACE_STARTING : PLACE_KILLED;
}

/* The file's time is the run's birth. */
static bool write_run_file(const struct run_place *place, int fd)
{
	const struct timespec born = { (time_t)(place->born_ns / NS_PER_SECOND),
				       (long)(place->born_ns % NS_PER_SECOND) };
	char text[RUN_FILE_BYTES] = "";
	size_t used = 1 + snprintf(text, sizeof(text), "%u\n%.*s", place->pid, MOST_COMMAND_BYTES,
				   place->command);
	const char *sentence;
	ssize_t count = 0;

	list_for_each(sentence, &place->unseen)
		if (used + strlen(sentence) < sizeof(text))
			used += 1 + snprintf(text + used, sizeof(text) - used, "%s", sentence);

	/* After a short write, the next one gives the reason. */
	for (size_t done = 0; count >= 0 && done < sizeof(text); done += count)
		count = pwrite(fd, text + done, sizeof(text) - done, (off_t)done);
	return count >= 0 && !futimens(fd, (const struct timespec[]){ born, born });
}

void run_place_publish(const struct run_place *place)
{
	write_run_file(place, place->lock);
}

/* The file gets its name only once it is locked, so that no reader takes the run for a dead one. */
static bool announce(struct run_place *place)
{
	struct flock lock = { .l_type = F_WRLCK };
	struct stat status;
	int directory = open_directory(place->path, &status);

	if (directory < 0)
		return false;
	if (status.st_uid != place->uid) {
		close(directory);
		return false;
	}
	run_place_close(place);
	place->directory = directory;
	place->lock = openat(directory, NEW_RUN_FILE, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC,
			     0600);
	return place->lock >= 0 && !fcntl(place->lock, F_OFD_SETLK, &lock) &&
	       write_run_file(place, place->lock) &&
	       !renameat(directory, NEW_RUN_FILE, directory, RUN_FILE);
}

bool run_place_is_lost(const struct run_place *place)
{
	return access(textf("%s/" RUN_FILE, place->path), F_OK);
}

void run_place_restore(struct run_place *place)
{
	mkdir(place->path, 0700);
	announce(place);
}

bool run_place_create_backup(struct pool *pool, const struct run_place *place,
			     struct run_place *backup)
{
	*backup = *place;
	backup->directory = backup->lock = -1;
	backup->path = pool_strdup(pool, textf(BACKUP_BASE "/" BACKUP_PREFIX "%s",
					       run_place_id(place->path)));
	if (chosen_base() || mkdir(backup->path, 0700))
		return false;
	if (announce(backup))
		return true;
	run_place_remove(backup);
	return false;
}

bool run_place_create(struct pool *pool, const char *command, struct run_place *place,
		      const char **why)
{
	const char *base = heap_runs_directory(pool, why);
	char *path;
	bool made;
	int err;

	if (!base)
		return false;
	path = pool_strdup(pool, textf("%s/" RUN_PREFIX "XXXXXX", base));
	*place = (struct run_place){ .path = path,
				     .directory = -1,
				     .lock = -1,
				     .uid = geteuid(),
				     .pid = getpid(),
				     .born_ns = wall_clock_ns(),
				     .command = command };
	made = mkdtemp(path);
	if (made && announce(place))
		return true;
	err = errno;
	*why = pool_strdup(pool, textf("cannot make a directory in %s: %s (set " DIRECTORY_VARIABLE
				       " to another place)",
				       escaped(base), strerror(err)));
	if (made)
		run_place_remove(place);
	errno = err;
	return false;
}

// SPDX-License-Identifier: GPL-2.0
/* Finds what killed runs have left, and bounds it. */
#include "killed/killed.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "killed/journal.h"
#include "print/text.h"

/* A container that is killed and restarted over and over must not fill its /dev/shm. */
#define MOST_RUNS 32
#define MOST_BYTES (32 << 20)

static void close_places(const struct killed_run *run)
{
	struct run_place *place;

	list_for_each(place, &run->places)
		run_place_close(place);
}

/* Returns false if the run is alive, or another command has it. */
static bool open_places(struct pool *pool, const struct list *paths, const char *id,
			struct killed_run *run)
{
	const char *path;

	list_for_each(path, paths) {
		struct run_place *place;
		enum place_state state;

		if (strcmp(run_place_id(path), id) != 0)
			continue;
		place = pool_new(pool, struct run_place);
		state = run_place_open(pool, path, place);
		if (state == PLACE_UNFIT || place->uid != geteuid()) {
			run_place_close(place);
			continue;
		}
		list_append(pool, &run->places, place);
		if (state == PLACE_LIVE ||
		    (flock(place->directory, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK))
			return false;
		if (state == PLACE_KILLED && (!run->place || !run->place->pid))
			run->place = place;
	}
	return run->place;
}

static bool is_first_with_its_id(const struct list *paths, size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (!strcmp(run_place_id(paths->items[i]), run_place_id(paths->items[index])))
			return false;
	return true;
}

static int oldest_first(const void *a, const void *b)
{
	return compare_numbers(((const struct killed_run *)a)->place->born_ns,
			       ((const struct killed_run *)b)->place->born_ns);
}

struct list killed_runs_find(struct pool *pool, uint32_t pid)
{
	struct list paths = { 0 }, runs = { 0 };
	const char *path;

	run_place_list(pool, &paths);
	run_place_list_backups(pool, &paths);
	list_for_each(path, &paths) {
		struct killed_run *run = pool_new(pool, struct killed_run);
		bool killed = is_first_with_its_id(&paths, path_index) &&
			      open_places(pool, &paths, run_place_id(path), run);

		/* One that was killed as it began has nothing to tell. */
		if (killed && !run->place->pid && !journal_names(pool, &run->places).count)
			killed_run_remove(run);
		else if (killed && (!pid || run->place->pid == pid))
			list_append(pool, &runs, run);
		else
			close_places(run);
	}
	list_sort(&runs, oldest_first);
	return runs;
}

void killed_run_remove(struct killed_run *run)
{
	struct run_place *place;

	list_for_each(place, &run->places)
		run_place_remove(place);
	run->places.count = 0;
}

void killed_runs_remove(const struct list *runs, FILE *stream)
{
	struct killed_run *run;

	if (!fflush(stream) && !ferror(stream))
		list_for_each(run, runs)
			killed_run_remove(run);
}

void killed_runs_free(const struct list *runs)
{
	struct killed_run *run;

	list_for_each(run, runs) {
		close_places(run);
		history_free(&run->history);
	}
}

static uint64_t bytes_of(const struct killed_run *run)
{
	const struct run_place *place;
	struct pool pool = { 0 };
	uint64_t bytes = 0;

	list_for_each(place, &run->places) {
		struct list names = run_place_files(&pool, place, "");
		struct stat status;
		const char *name;

		list_for_each(name, &names)
			if (!fstatat(place->directory, name, &status, AT_SYMLINK_NOFOLLOW))
				bytes += status.st_blocks * S_BLKSIZE;
	}
	pool_free(&pool);
	return bytes;
}

/* The processes' own files add only the moments after the journal's last snapshot. */
static void remove_counters(struct pool *pool, const struct killed_run *run)
{
	const struct run_place *place = run->places.items[0];
	struct list names = run_place_files(pool, place, "");
	const char *name;

	if (journal_names(pool, &run->places).count)
		list_for_each(name, &names)
			if (strchr(name, '-'))
				unlinkat(place->directory, name, 0);
}

/* Detail goes first, and a report only when nothing else is left. Returns how many remain. */
static size_t bound(struct pool *pool, const struct list *runs)
{
	size_t count = runs->count;
	struct killed_run *run;
	uint64_t bytes = 0;

	list_for_each(run, runs)
		bytes += bytes_of(run);
	list_for_each(run, runs) {
		if (bytes <= MOST_BYTES)
			break;
		bytes -= bytes_of(run);
		remove_counters(pool, run);
		while (bytes + bytes_of(run) > MOST_BYTES && journal_halve(&run->places))
			;
		bytes += bytes_of(run);
	}
	list_for_each(run, runs) {
		if (count == 1 || (count <= MOST_RUNS && bytes <= MOST_BYTES))
			break;
		complain("too many killed runs wait to be read: dropping the report of %s",
			 escaped(run->place->command));
		bytes -= bytes_of(run);
		killed_run_remove(run);
		count--;
	}
	return count;
}

void killed_runs_mention(void)
{
	struct pool pool = { 0 };
	struct list runs = killed_runs_find(&pool, 0);
	size_t count = bound(&pool, &runs);

	if (count)
		complain("%s killed before %s could report ('arenactl leaks' has the report%s)",
			 count == 1 ? "an earlier run was" : textf("%zu earlier runs were", count),
			 count == 1 ? "it" : "they", count == 1 ? "" : "s");
	killed_runs_free(&runs);
	pool_free(&pool);
}

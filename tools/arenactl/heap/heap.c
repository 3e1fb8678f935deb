// SPDX-License-Identifier: GPL-2.0
#include "heap/heap.h"

#include <fcntl.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "heap/process.h"
#include "heap/unseen.h"
#include "print/text.h"

_Static_assert(HEAP_MOST_ASKED == HEAP_REQUEST_SITES, "a request must hold what may be asked");

struct known_process {
	struct tracked tracked;
	uint64_t reading; /* the last in which its file was there */
	struct known_process *next;
};

struct heap_reader {
	char *directory;
	const struct run_place *place; /* of heap_reader_of() */
	uint64_t end_ns;
	struct symbols symbols;
	uint64_t readings;
	struct known_process *entries;
	void *by_path;
};

struct heap_reader *heap_reader_new(const char *directory)
{
	struct heap_reader *reader = must(calloc(1, sizeof(*reader)));

	reader->directory = directory ? must(strdup(directory)) : NULL;
	return reader;
}

struct heap_reader *heap_reader_of(const struct run_place *place, uint64_t end_ns)
{
	struct heap_reader *reader = heap_reader_new(NULL);

	reader->place = place;
	reader->end_ns = end_ns;
	return reader;
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(((const struct tracked *)a)->path, ((const struct tracked *)b)->path);
}

static struct known_process *entry_for(struct heap_reader *reader, const char *path)
{
	struct tracked key = { .path = (char *)path };
	struct known_process **found = tfind(&key, &reader->by_path, compare_paths), *entry;

	if (found)
		return *found;
	entry = must(calloc(1, sizeof(*entry)));
	entry->tracked.path = must(strdup(path));
	entry->tracked.stem = strrchr(entry->tracked.path, '/') + 1;
	entry->tracked.fd = -1;
	entry->tracked.stays_open = reader->place && !reader->end_ns;
	entry->tracked.end_ns = reader->end_ns;
	entry->next = reader->entries;
	reader->entries = entry;
	must(tsearch(entry, &reader->by_path, compare_paths));
	return entry;
}

static void forget_absent(struct heap_reader *reader)
{
	for (struct known_process **link = &reader->entries, *entry; (entry = *link);) {
		if (entry->reading == reader->readings) {
			link = &entry->next;
			continue;
		}
		*link = entry->next;
		tdelete(entry, &reader->by_path, compare_paths);
		tracked_free(&entry->tracked);
		free(entry);
	}
}

void heap_reader_free(struct heap_reader *reader)
{
	if (!reader)
		return;
	reader->readings++;
	forget_absent(reader);
	symbols_free(&reader->symbols);
	free(reader->directory);
	free(reader);
}

static int compare_processes(const void *a, const void *b)
{
	const struct heap_process *left = a, *right = b;

	return compare_numbers(right->bytes, left->bytes) ?: strcmp(left->id, right->id);
}

static int compare_ray_sites(const void *a, const void *b)
{
	return compare_numbers(((const struct heap_ray_site *)b)->bytes,
			       ((const struct heap_ray_site *)a)->bytes);
}

static void read_processes(struct heap_reader *reader, const struct run_place *place,
			   struct pool *pool, struct heap_run *run)
{
	struct list names = run_place_files(pool, place, HEAP_FILE_SUFFIX);
	struct known_process *entry;
	const char *name;

	list_for_each(name, &names) {
		entry = entry_for(reader, textf("%s/%.*s", place->path,
						(int)(strrchr(name, '.') - name), name));
		entry->reading = reader->readings;
		tracked_read(&entry->tracked, place, &reader->symbols, pool, run);
	}
	for (entry = reader->place ? reader->entries : NULL; entry; entry = entry->next) {
		if (entry->reading == reader->readings || entry->tracked.fd < 0 ||
		    entry->tracked.ended)
			continue;
		entry->reading = reader->readings;
		tracked_read(&entry->tracked, place, &reader->symbols, pool, run);
	}
	list_sort(&run->processes, compare_processes);
	list_sort(&run->ray_sites, compare_ray_sites);
}

static void read_run(struct heap_reader *reader, const struct run_place *place, struct pool *pool,
		     struct list *runs)
{
	struct heap_run *run = pool_new(pool, struct heap_run);
	const struct heap_process *process;
	const char *sentence;

	*run = (struct heap_run){ .pid = place->pid,
				  .uid = place->uid,
				  .command = place->command,
				  .age_ns = MAX(wall_clock_ns(), place->born_ns) - place->born_ns,
				  .sample_bytes = HEAP_SAMPLE_BYTES };
	read_processes(reader, place, pool, run);
	list_for_each(sentence, &place->unseen)
		unseen_add(pool, &run->unseen, sentence);
	list_for_each(process, &run->processes)
		if (process->caveat)
			unseen_add(pool, &run->unseen,
				   textf("%s: %s", process->comm, process->caveat));
	if (run->ray_caveat)
		unseen_add(pool, &run->unseen, run->ray_caveat);
	list_append(pool, runs, run);
}

void heap_read(struct heap_reader *reader, struct pool *pool, struct list *runs)
{
	struct list paths = { 0 };
	struct run_place place;
	const char *path;

	reader->readings++;
	if (reader->place)
		read_run(reader, reader->place, pool, runs);
	else if (reader->directory)
		list_append(pool, &paths, pool_strdup(pool, reader->directory));
	else
		run_place_list(pool, &paths);
	list_for_each(path, &paths) {
		if (run_place_open(pool, path, &place) == PLACE_LIVE)
			read_run(reader, &place, pool, runs);
		run_place_close(&place);
	}
	forget_absent(reader);
}

uint64_t heap_last_activity(const struct run_place *place)
{
	struct pool pool = { 0 };
	struct list names = run_place_files(&pool, place, HEAP_FILE_SUFFIX);
	uint64_t last_ns = 0;
	const char *name;

	list_for_each(name, &names) {
		struct heap_header header;
		struct stat status;
		int fd = run_place_open_file(place, name, O_RDONLY, &status);

		if (fd < 0)
			continue;
		if (read(fd, &header, sizeof(header)) == sizeof(header) &&
		    header.magic == HEAP_MAGIC)
			last_ns = MAX(last_ns, header.active_ns);
		close(fd);
	}
	pool_free(&pool);
	return last_ns;
}

bool heap_adopt(struct heap_reader *reader, const char *stem, int fd)
{
	return !strchr(stem, '/') &&
	       tracked_adopt(&entry_for(reader, textf("%s/%s", reader->place->path, stem))->tracked,
			     fd);
}

const struct heap_process *heap_find_living(struct heap_reader *reader, const struct heap_run *run)
{
	const struct heap_process *process;

	list_for_each(process, &run->processes)
		if (process->alive && file_is_locked(entry_for(reader, process->id)->tracked.fd))
			return process;
	return NULL;
}

void heap_tidy(struct heap_reader *reader)
{
	for (const struct known_process *entry = reader->entries; entry; entry = entry->next)
		tracked_tidy(&entry->tracked, reader->place);
}

void heap_ask_keepers(struct heap_reader *reader, const struct heap_process *process,
		      const uint32_t *sites, size_t count)
{
	const struct tracked *tracked = &entry_for(reader, process->id)->tracked;
	struct pool pool = { 0 };
	struct run_place place;
	int fd;

	if (!process->alive || !*tracked->mirror.header.python)
		return;
	run_place_open(&pool, pool_strndup(&pool, tracked->path, tracked->stem - 1 - tracked->path),
		       &place);
	fd = tracked_open(tracked, &place, O_RDWR);
	if (fd >= 0) {
		mirror_ask(fd, sites, count);
		close(fd);
	}
	run_place_close(&place);
	pool_free(&pool);
}

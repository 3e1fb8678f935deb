// SPDX-License-Identifier: GPL-2.0
#include "killed/journal.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include "print/text.h"

#define MOST_SNAPSHOT_BYTES (JOURNAL_MOST_BYTES / JOURNAL_LEAST_SNAPSHOTS)

static const char *name_of(uint64_t clock_ns)
{
	return textf("%020" PRIu64 JOURNAL_SUFFIX, clock_ns);
}

static void remove_snapshot(const struct list *places, const char *name)
{
	const struct run_place *place;

	list_for_each(place, places)
		unlinkat(place->directory, name, 0);
}

/* Removes the one that leaves the shortest gap. The first stays, and so does the newest eighth. */
static void thin_out(struct journal *journal, const struct list *places)
{
	struct journal_entry *entries = journal->entries;
	size_t chosen = 1;

	for (size_t i = 2; i < journal->count - journal->count / 8 - 1; i++)
		if (entries[i + 1].clock_ns - entries[i - 1].clock_ns <
		    entries[chosen + 1].clock_ns - entries[chosen - 1].clock_ns)
			chosen = i;
	remove_snapshot(places, name_of(entries[chosen].clock_ns));
	journal->bytes -= entries[chosen].bytes;
	journal->count--;
	memmove(entries + chosen, entries + chosen + 1,
		(journal->count - chosen) * sizeof(*entries));
}

/* Returns the length, or 0. Of a snapshot that is too large, the smallest parts are left out. */
static size_t compress(struct wire *wire, const struct snapshot *snapshot, char *payload)
{
	for (size_t most = WIRE_MOST_ITEMS; most; most /= 4) {
		size_t length;

		wire_encode(wire, snapshot, most);
		if (wire->length > WIRE_MOST_BYTES || wire->items > WIRE_MOST_ITEMS)
			continue;
		length = ZSTD_compress(payload, MOST_SNAPSHOT_BYTES, wire->bytes, wire->length, 1);
		if (!ZSTD_isError(length))
			return length;
	}
	return 0;
}

static void write_snapshot(const struct run_place *place, const char *name, const char *payload,
			   size_t length)
{
	int fd = openat(place->directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return;
	if (write(fd, payload, length) != (ssize_t)length)
		unlinkat(place->directory, name, 0);
	close(fd);
}

void journal_add(struct journal *journal, const struct list *places,
		 const struct snapshot *snapshot)
{
	char *payload = must(malloc(MOST_SNAPSHOT_BYTES));
	size_t length = compress(&journal->wire, snapshot, payload);
	const struct run_place *place;

	if (length) {
		journal->entries[journal->count++] = (struct journal_entry){ snapshot->clock_ns,
									     length };
		journal->bytes += length;
		while (journal->count > JOURNAL_MOST_SNAPSHOTS ||
		       journal->bytes > JOURNAL_MOST_BYTES)
			thin_out(journal, places);
		list_for_each(place, places)
			write_snapshot(place, name_of(snapshot->clock_ns), payload, length);
	}
	free(payload);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

struct list journal_names(struct pool *pool, const struct list *places)
{
	struct list all = { 0 }, distinct = { 0 };
	const struct run_place *place;
	const char *name;

	list_for_each(place, places) {
		struct list names = run_place_files(pool, place, JOURNAL_SUFFIX);

		list_for_each(name, &names)
			list_append(pool, &all, name);
	}
	list_sort(&all, compare_names);
	list_for_each(name, &all)
		if (!name_index || strcmp(name, all.items[name_index - 1]) != 0)
			list_append(pool, &distinct, name);
	return distinct;
}

static bool decode(struct pool *pool, const char *payload, size_t length, struct snapshot *snapshot)
{
	unsigned long long size = ZSTD_getFrameContentSize(payload, length);
	struct wire wire = { 0 };
	bool sound;

	if (size > WIRE_MOST_BYTES)
		return false;
	wire_reserve(&wire, size + 1);
	wire.length = size;
	sound = ZSTD_decompress(wire.bytes, size, payload, length) == size &&
		wire_decode(&wire, pool, snapshot);
	free(wire.bytes);
	return sound;
}

bool journal_read(struct pool *pool, const struct list *places, const char *name,
		  struct snapshot *snapshot)
{
	char *payload = must(malloc(MOST_SNAPSHOT_BYTES));
	const struct run_place *place;
	bool sound = false;

	list_for_each(place, places) {
		struct stat status;
		int fd = sound ? -1 : run_place_open_file(place, name, O_RDONLY, &status);
		ssize_t length;

		if (fd < 0)
			continue;
		length = read(fd, payload, MOST_SNAPSHOT_BYTES);
		sound = length > 0 && decode(pool, payload, length, snapshot);
		close(fd);
	}
	free(payload);
	return sound;
}

bool journal_halve(const struct list *places)
{
	struct pool pool = { 0 };
	struct list names = journal_names(&pool, places);
	bool has_enough = names.count / 2 >= JOURNAL_LEAST_SNAPSHOTS;

	for (size_t i = 1; has_enough && i + 1 < names.count; i += 2)
		remove_snapshot(places, names.items[i]);
	pool_free(&pool);
	return has_enough;
}

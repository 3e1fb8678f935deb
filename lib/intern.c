// SPDX-License-Identifier: LGPL-2.1-or-later
#include "intern.h"

#include <stdlib.h>
#include <string.h>

#include "sync.h"

#define FIRST_CAPACITY 64

struct entry {
	uint32_t id;
	uint32_t hash;
	size_t length;
	char bytes[];
};

/*
 * Entries are added in place under the lock, and a full table is replaced through RCU. @slots is an
 * array of @capacity entries by id, and then a hash table of twice that with linear probing.
 */
struct table {
	uint32_t capacity;
	_Atomic(struct entry *) slots[];
};

static _Atomic(struct table *) current_table;
static uint32_t last_id;

static uint32_t hash_bytes(const char *bytes, size_t length)
{
	const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
	uint64_t hash = length, word;

	for (; length >= sizeof(word); bytes += sizeof(word), length -= sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		hash = (hash ^ word) * odd;
		hash ^= hash >> 32;
	}
	word = 0;
	memcpy(&word, bytes, length);
	return (uint32_t)((hash ^ word) * odd >> 32);
}

static _Atomic(struct entry *) *bucket(struct table *table, uint32_t probe)
{
	return &table->slots[table->capacity + (probe & (2 * table->capacity - 1))];
}

static uint32_t find(const void *bytes, size_t length, uint32_t hash)
{
	struct table *table = oa_load_acquire(&current_table);
	const struct entry *entry;

	if (!table)
		return 0;
	for (uint32_t probe = hash; (entry = oa_load_acquire(bucket(table, probe))); probe++)
		if (entry->hash == hash && entry->length == length &&
		    !memcmp(entry->bytes, bytes, length))
			return entry->id;
	return 0;
}

static void place(struct table *table, struct entry *entry)
{
	uint32_t probe = entry->hash;

	while (oa_load_relaxed(bucket(table, probe)))
		probe++;
	oa_store_release(&table->slots[entry->id], entry);
	oa_store_release(bucket(table, probe), entry);
}

static struct table *table_with_room(void)
{
	struct table *old = oa_load_relaxed(&current_table), *table;
	uint32_t capacity = old ? 2 * old->capacity : FIRST_CAPACITY;

	if (old && last_id + 1 < old->capacity)
		return old;
	table = calloc(1, sizeof(*table) + 3 * sizeof(*table->slots) * capacity);
	if (!table)
		return NULL;
	table->capacity = capacity;
	for (uint32_t id = 1; old && id <= last_id; id++)
		place(table, oa_load_relaxed(&old->slots[id]));
	oa_store_release(&current_table, table);
	if (old) {
		oa_synchronize();
		free(old);
	}
	return table;
}

static uint32_t add(const void *bytes, size_t length, uint32_t hash)
{
	struct table *table = table_with_room();
	struct entry *entry = table ? malloc(sizeof(*entry) + length) : NULL;

	if (!entry)
		return 0;
	*entry = (struct entry){ .id = ++last_id, .hash = hash, .length = length };
	memcpy(entry->bytes, bytes, length);
	place(table, entry);
	return last_id;
}

uint32_t oa_intern(const void *bytes, size_t length)
{
	uint32_t hash = hash_bytes(bytes, length), id;

	oa_read_lock();
	id = find(bytes, length, hash);
	oa_read_unlock();
	if (id)
		return id;

	oa_lock();
	id = find(bytes, length, hash);
	if (!id)
		id = add(bytes, length, hash);
	oa_unlock();
	return id;
}

const void *oa_interned(uint32_t id)
{
	const struct entry *entry = NULL;
	struct table *table;

	oa_read_lock();
	table = oa_load_acquire(&current_table);
	if (table && id < table->capacity)
		entry = oa_load_acquire(&table->slots[id]);
	oa_read_unlock();
	return entry ? entry->bytes : NULL;
}

// SPDX-License-Identifier: LGPL-2.1-or-later
#include "intern.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_CAPACITY 64

/*
 * Entries are added in place under the lock, and a full table is replaced through RCU. @slots is an
 * array of @capacity entries by id, and then a hash table of twice that with linear probing.
 */
struct table {
	uint32_t capacity;
	_Atomic(struct oa_entry *) slots[];
};

static _Atomic(struct table *) current_table;
static atomic_bool paused;
static uint32_t next_id = 1; /* none below it is free */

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

static _Atomic(struct oa_entry *) *bucket(struct table *table, uint32_t probe)
{
	return &table->slots[table->capacity + (probe & (2 * table->capacity - 1))];
}

static struct oa_entry *find(const void *bytes, size_t length, uint32_t hash)
{
	struct table *table = oa_load_acquire(&current_table);
	struct oa_entry *entry;

	if (!table)
		return NULL;
	for (uint32_t probe = hash; (entry = oa_load_acquire(bucket(table, probe))); probe++)
		if (entry->hash == hash && entry->length == length &&
		    !memcmp(entry->bytes, bytes, length))
			return entry;
	return NULL;
}

static void place(struct table *table, struct oa_entry *entry)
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

	while (old && next_id < old->capacity && oa_load_relaxed(&old->slots[next_id]))
		next_id++;
	if (old && next_id < old->capacity)
		return old;
	table = calloc(1, sizeof(*table) + 3 * sizeof(*table->slots) * capacity);
	if (!table)
		return NULL;
	table->capacity = capacity;
	for (uint32_t id = 1; old && id < old->capacity; id++)
		place(table, oa_load_relaxed(&old->slots[id]));
	oa_store_release(&current_table, table);
	if (old) {
		oa_synchronize();
		free(old);
	}
	return table;
}

static struct oa_entry *add(const void *bytes, size_t length, uint32_t hash)
{
	struct table *table = table_with_room();
	struct oa_entry *entry = table ? malloc(sizeof(*entry) + length) : NULL;

	if (!entry)
		return NULL;
	*entry = (struct oa_entry){ .id = next_id, .hash = hash, .length = (uint32_t)length };
	memcpy(entry->bytes, bytes, length);
	place(table, entry);
	return entry;
}

static void enter_table(void)
{
	for (oa_read_lock(); oa_unlikely(oa_load_acquire(&paused)); oa_read_lock()) {
		oa_read_unlock();
		oa_wait_for_lock();
	}
}

struct oa_entry *oa_intern(const void *bytes, size_t length)
{
	uint32_t hash = hash_bytes(bytes, length);
	struct oa_entry *entry;

	enter_table();
	entry = find(bytes, length, hash);
	if (entry)
		entry->uses++;
	oa_read_unlock();
	if (entry)
		return entry;

	oa_lock();
	entry = find(bytes, length, hash) ?: add(bytes, length, hash);
	if (entry)
		entry->uses++;
	oa_unlock();
	return entry;
}

struct oa_entry *oa_interned(uint32_t id)
{
	struct oa_entry *entry = NULL;
	struct table *table;

	enter_table();
	table = oa_load_acquire(&current_table);
	if (table && id < table->capacity)
		entry = oa_load_acquire(&table->slots[id]);
	oa_read_unlock();
	return entry;
}

void oa_intern_use(struct oa_entry *entry)
{
	enter_table();
	entry->uses++;
	oa_read_unlock();
}

void oa_intern_pause(void)
{
	paused = true;
	oa_synchronize();
}

size_t oa_intern_filter(bool (*keep)(struct oa_entry *entry))
{
	struct table *table = oa_load_relaxed(&current_table);
	uint32_t capacity = table ? table->capacity : 0;
	size_t left = 0;

	for (uint32_t probe = 0; probe < 2 * capacity; probe++)
		oa_store_relaxed(bucket(table, probe), NULL);
	for (uint32_t id = 1; id < capacity; id++) {
		struct oa_entry *entry = oa_load_relaxed(&table->slots[id]);

		if (entry && keep(entry)) {
			place(table, entry);
			left++;
		} else {
			oa_store_relaxed(&table->slots[id], NULL);
			free(entry);
		}
	}
	next_id = 1;
	paused = false;
	return left;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stores each distinct string of bytes once, under a small number that is reused after it ends. */
#ifndef OA_INTERN_H
#define OA_INTERN_H

#include <stddef.h>
#include <stdint.h>

#include "sync.h"

/* Once @uses is 0 in a pause of the table, neither count rises until that ends. */
struct oa_entry {
	atomic_size_t names; /* the program's structs that have @id */
	atomic_size_t uses; /* the threads that used it last, and the heaps that have bins for it */
	bool was_forgotten, came_back; /* lock; see sweep.h */
	uint32_t id; /* counts from 1 */
	uint32_t hash;
	uint32_t length;
	char bytes[];
};

/* Returns the entry with one more use, or NULL for want of memory. Locks only for a new one. */
struct oa_entry *oa_intern(const void *bytes, size_t length);

/* The entry of @id, which the caller must keep from ending, or NULL. */
struct oa_entry *oa_interned(uint32_t id);

/* Gives such an entry one more use. */
void oa_intern_use(struct oa_entry *entry);

/* Makes the calls above wait, until oa_intern_filter(). Both are under one hold of the lock. */
void oa_intern_pause(void);

/* Frees the entries that @keep refuses, ends the pause, and returns how many are left. */
size_t oa_intern_filter(bool (*keep)(struct oa_entry *entry));

#endif

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads memory that the GIL does not guard, through pointers that may be none. Nothing faults. */
#ifndef HEAP_KEEPERS_NATIVE_H
#define HEAP_KEEPERS_NATIVE_H

#include "../table.h"

static inline bool may_be_pointer(uintptr_t word)
{
	return word >= 1 << 16 && !(word >> 56) && !(word % sizeof(void *));
}

/* Returns how many words could be read. The others become 0. */
size_t native_read(uintptr_t address, uintptr_t *words, size_t count);

/* The words of the block at @address, if glibc's malloc() seems to have made it, and else 0. */
size_t native_block_words(uintptr_t address);

/*
 * The class of the C++ object whose first word is @vtable, by its run-time type information: the
 * index in @names of the mangled name of its class or nearest base. @names[0] is unused, and the
 * result is 0 if none fits. @cache starts empty, and serves one list of names.
 */
unsigned int native_class(struct index *cache, uintptr_t vtable, const char *const *names,
			  unsigned int count);

#endif

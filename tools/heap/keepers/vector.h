/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Arrays that grow, in the sampler's private memory. */
#ifndef HEAP_KEEPERS_VECTOR_H
#define HEAP_KEEPERS_VECTOR_H

#include "../table.h"

#define VECTOR_FIRST_BYTES 16384

/* Empty when zeroed. The items move as it grows. */
#define VECTOR(type)                 \
	struct {                     \
		type *items;         \
		size_t count, bytes; \
	}

static inline bool vector_reserve(void *items, size_t *bytes, size_t needed)
{
	size_t larger = *bytes ?: VECTOR_FIRST_BYTES;

	if (needed <= *bytes)
		return true;
	while (larger < needed)
		larger *= 2;
	if (!table_grow(items, *bytes, larger))
		return false;
	*bytes = larger;
	return true;
}

/* Appends a zeroed item and returns it, or NULL if there is no memory. */
#define vector_add(vector)                                                  \
	(vector_reserve(&(vector)->items, &(vector)->bytes,                 \
			((vector)->count + 1) * sizeof(*(vector)->items)) ? \
		 &(vector)->items[(vector)->count++] :                      \
		 NULL)

#define vector_for_each(item, vector)                            \
	for (typeof(*(vector)->items) *(item) = (vector)->items; \
	     (item) && (item) < (vector)->items + (vector)->count; (item)++)

#define vector_free(vector) table_free((vector)->items, (vector)->bytes)

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* A snapshot, or a part of a summary, as bytes, in the wire format of Protocol Buffers. */
#ifndef ARENACTL_WATCH_WIRE_H
#define ARENACTL_WATCH_WIRE_H

#include "watch/schema.h"

/* With these, no file can make its reader take more than a few hundred MiB. */
#define WIRE_MOST_BYTES (32 << 20)
#define WIRE_MOST_ITEMS 500000

/* Far above anything real, and low enough that sums and small multiples cannot overflow. */
#define WIRE_LARGEST_NUMBER (UINT64_C(1) << 56)
#define WIRE_LONGEST_MS (UINT64_C(1) << 42)

/* Empty when zeroed. Its owner frees @bytes. */
struct wire {
	unsigned char *bytes;
	size_t length, capacity;
	size_t items; /* in all the lists that were encoded */
};

void wire_reserve(struct wire *wire, size_t capacity);

/* Replaces what @wire had. Of each list it takes the first @most. */
void wire_encode(struct wire *wire, const struct snapshot *snapshot, size_t most);

/* Returns false if the bytes are malformed. Stores of an unknown kind are left out. */
bool wire_decode(const struct wire *wire, struct pool *pool, struct snapshot *snapshot);

/* The same for any message. */
void wire_encode_as(struct wire *wire, const struct schema *schema, const void *message,
		    size_t most);
bool wire_decode_as(const struct wire *wire, struct pool *pool, const struct schema *schema,
		    void *message);

/* Whether a decoded store is of a known kind. Clears a limit that is not. */
bool wire_knows_store(struct store *store);

#endif

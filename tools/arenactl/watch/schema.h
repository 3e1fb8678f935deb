/* SPDX-License-Identifier: GPL-2.0 */
/* A description of the structs of snapshot.h and summary.h. It drives their copying, encoding and decoding. */
#ifndef ARENACTL_WATCH_SCHEMA_H
#define ARENACTL_WATCH_SCHEMA_H

#include "watch/snapshot.h"

enum member_type {
	MEMBER_NUMBER, /* unsigned, of 1, 4 or 8 bytes; also a bool or an enum */
	MEMBER_TIME, /* nanoseconds, of which a recording keeps the milliseconds */
	MEMBER_NUMBERS, /* a struct numbers, which is never copied */
	MEMBER_TEXT,
	MEMBER_TEXTS, /* a list of them */
	MEMBER_STRUCT,
	MEMBER_LIST,
};

struct numbers {
	uint64_t *items;
	size_t count;
};

struct schema_member {
	unsigned int id; /* in recordings, so never changed or reused */
	enum member_type type;
	size_t offset, size;
	const struct schema *schema; /* of a struct, or of a list's items */
};

struct schema {
	size_t size;
	const struct schema_member *members;
	size_t count;
};

extern const struct schema snapshot_schema, store_schema, tally_schema, summary_part_schema;

#define schema_for_each(member, schema)                                \
	for (const struct schema_member *(member) = (schema)->members; \
	     (member) < (schema)->members + (schema)->count; (member)++)

/* Copies all that the schema describes into @pool. Other pointers become NULL. */
void *schema_copy(struct pool *pool, const struct schema *schema, const void *object);

#endif

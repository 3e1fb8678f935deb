// SPDX-License-Identifier: GPL-2.0
#include "watch/schema.h"

#include <string.h>

#include "watch/summary.h"

#define MEMBER(id, type, name, schema)                                              \
	{                                                                           \
		id, type, offsetof(OWNER, name), sizeof(((OWNER *)0)->name), schema \
	}
#define NUMBER(id, name) MEMBER(id, MEMBER_NUMBER, name, NULL)
#define NUMBERS(id, name) MEMBER(id, MEMBER_NUMBERS, name, NULL)
#define TIME(id, name) MEMBER(id, MEMBER_TIME, name, NULL)
#define TEXT(id, name) MEMBER(id, MEMBER_TEXT, name, NULL)
#define TEXTS(id, name) MEMBER(id, MEMBER_TEXTS, name, NULL)
#define STRUCT(id, name, type) MEMBER(id, MEMBER_STRUCT, name, &type##_schema)
#define LIST(id, name, type) MEMBER(id, MEMBER_LIST, name, &type##_schema)

#define SCHEMA(...)                                                                 \
	{                                                                           \
		sizeof(OWNER), (const struct schema_member[]){ __VA_ARGS__ },       \
			ARRAY_SIZE(((const struct schema_member[]){ __VA_ARGS__ })) \
	}

/* clang-format off */
#define OWNER struct site
static const struct schema site_schema = SCHEMA(
	TEXT(1, file), NUMBER(2, line), TEXT(3, function), TEXT(4, tag), TEXT(5, stack),
	NUMBER(6, not_user));
#undef OWNER

#define OWNER struct limit
static const struct schema limit_schema = SCHEMA(
	NUMBER(1, kind), NUMBER(2, allowed), NUMBER(3, used));
#undef OWNER

#define OWNER struct party
static const struct schema party_schema = SCHEMA(
	NUMBER(1, id), NUMBER(2, pid), TEXT(3, name), TEXT(4, cgroup), NUMBER(5, gone),
	NUMBER(6, exited), NUMBER(7, count), NUMBER(8, bytes), NUMBER(9, freed_old),
	TIME(10, longest_life_ns), TIME(11, oldest_ns), TIME(12, age_ns), NUMBER(13, freed_at_exit));
#undef OWNER

#define OWNER struct keeper
static const struct schema keeper_schema = SCHEMA(
	NUMBER(1, kind), TEXT(2, name), TEXT(3, type), NUMBER(4, pid), NUMBER(5, processes),
	NUMBER(6, gone), STRUCT(7, site, site), NUMBER(8, bound), NUMBER(9, count),
	NUMBER(10, bytes), TIME(11, oldest_ns), TEXT(12, consumer), TIME(13, stale_ns));
#undef OWNER

#define OWNER struct branch
static const struct schema branch_schema = SCHEMA(TEXT(1, stack), NUMBER(2, bytes));
#undef OWNER

#define OWNER struct usage
static const struct schema usage_schema = SCHEMA(
	NUMBER(1, regions), NUMBER(2, reused), NUMBER(3, untouched), NUMBER(4, orphaned),
	NUMBER(5, queued), TIME(6, unused_ns), TIME(7, median_age_ns), TIME(8, newest_ns),
	TIME(9, client_age_ns));
#undef OWNER

#define OWNER struct tally
const struct schema tally_schema = SCHEMA(
	STRUCT(1, site, site), NUMBER(2, native), NUMBER(3, count), NUMBER(4, bytes),
	NUMBER(5, spilled), NUMBER(6, pinned), TIME(7, oldest_ns), STRUCT(8, usage, usage),
	LIST(9, owners, party), LIST(10, keepers, keeper), LIST(11, branches, branch),
	NUMBER(12, importing), TEXT(13, made_by));
#undef OWNER

#define OWNER struct queue_state
static const struct schema queue_schema = SCHEMA(
	TEXT(1, name), NUMBER(2, max_items), NUMBER(3, max_bytes), NUMBER(4, items),
	NUMBER(5, bytes), NUMBER(6, sent), NUMBER(7, received), NUMBER(8, dropped),
	NUMBER(9, send_rate), NUMBER(10, receive_rate), TIME(11, send_wait_ns),
	TIME(12, receive_wait_ns), LIST(13, producers, party), LIST(14, consumers, party));
#undef OWNER

#define OWNER struct store
const struct schema store_schema = SCHEMA(
	NUMBER(1, kind), NUMBER(2, id), TEXT(3, name), NUMBER(4, ended), NUMBER(5, can_spill),
	NUMBER(6, sample_bytes), NUMBER(7, bytes), NUMBER(8, spilled), NUMBER(9, peak),
	STRUCT(10, limit, limit), NUMBER(11, refusals), NUMBER(12, waiters),
	LIST(13, processes, party), LIST(14, tallies, tally), LIST(15, queues, queue),
	TEXTS(16, unseen));
#undef OWNER

#define OWNER struct snapshot
const struct schema snapshot_schema = SCHEMA(
	TIME(1, wall_ns), TIME(2, clock_ns), LIST(3, stores, store), TEXTS(4, unseen));
#undef OWNER

#define OWNER struct saved_series
static const struct schema series_schema = SCHEMA(NUMBER(1, first), NUMBERS(2, points));
#undef OWNER

#define OWNER struct highs
static const struct schema highs_schema = SCHEMA(
	NUMBER(1, bytes), NUMBER(2, score), NUMBER(3, in_span));
#undef OWNER

#define OWNER struct saved_head
static const struct schema head_schema = SCHEMA(
	TIME(1, start_wall_ns), TIME(2, start_clock_ns), NUMBER(3, snapshots), NUMBER(4, span_ns),
	NUMBER(5, least_priority), NUMBERS(6, times_ms));
#undef OWNER

#define OWNER struct saved_store
static const struct schema saved_store_schema = SCHEMA(
	STRUCT(1, store, store), NUMBER(2, present), STRUCT(3, series, series));
#undef OWNER

#define OWNER struct saved_track
static const struct schema track_schema = SCHEMA(
	NUMBER(1, store_kind), NUMBER(2, store_id), LIST(3, tallies, tally), NUMBER(4, present),
	STRUCT(5, series, series), TIME(6, forerunner_ns), NUMBER(7, most_owners),
	STRUCT(8, highs, highs));
#undef OWNER

#define OWNER struct saved_strand
static const struct schema strand_schema = SCHEMA(
	STRUCT(1, strand.owner, party), STRUCT(2, strand.crest, party), NUMBER(3, strand.ended),
	NUMBER(4, strand.ended_at_limit), TIME(5, strand.forerunner_ns), NUMBER(6, strand.seen),
	STRUCT(7, strand.highs, highs), STRUCT(8, series, series));
#undef OWNER

#define OWNER struct candidate
static const struct schema candidate_schema = SCHEMA(NUMBER(1, key), STRUCT(2, highs, highs));
#undef OWNER

#define OWNER struct summary_part
const struct schema summary_part_schema = SCHEMA(
	STRUCT(1, head, head), LIST(2, stores, saved_store), LIST(3, tracks, track),
	LIST(4, strands, strand), LIST(5, candidates, candidate), TEXTS(6, unseen));
#undef OWNER
/* clang-format on */

static void copy_members(struct pool *pool, const struct schema *schema, char *copy,
			 const char *object)
{
	schema_for_each(member, schema)
	{
		const void *from = object + member->offset, *item;
		void *to = copy + member->offset;

		if (member->type == MEMBER_TEXT) {
			const char *text = *(const char *const *)from ?: "";

			*(const char **)to = *text ? pool_strdup(pool, text) : "";
		} else if (member->type == MEMBER_TEXTS) {
			list_for_each(item, (const struct list *)from)
				list_append(pool, to, pool_strdup(pool, item));
		} else if (member->type == MEMBER_STRUCT) {
			copy_members(pool, member->schema, to, from);
		} else if (member->type == MEMBER_LIST) {
			list_for_each(item, (const struct list *)from)
				list_append(pool, to, schema_copy(pool, member->schema, item));
		} else {
			memcpy(to, from, member->size);
		}
	}
}

void *schema_copy(struct pool *pool, const struct schema *schema, const void *object)
{
	void *copy = pool_alloc(pool, schema->size);

	copy_members(pool, schema, copy, object);
	return copy;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * A recording, through to its verdicts and its report. A chunk's payload is two bytes and then a
 * snapshot, which is compressed here. So that a short input can have a long history, the bytes say
 * how often it is repeated, and how its sites change each time.
 */
#include "watch/recording.h"

#include <limits.h>
#include <string.h>
#include <zstd.h>

#include "base/clock.h"
#include "support/chunks.h"
#include "support/verdicts.h"
#include "tests/arenactl/views/support/story.h"
#include "watch/recording_format.h"
#include "watch/summary.h"
#include "watch/wire.h"

#define UNCOMPRESSED 0x80 /* among the flags: the payload goes to the reader as it is */
#define NEW_STORES 0x40 /* likewise: each repeat is of other stores */
#define MOST_REPEATS (HISTORY_POINTS + 16)
#define MOST_REPEATED_BYTES (192 << 10)
#define STEP_NS (2 * NS_PER_SECOND)
#define STEP_BYTES (256 << 10)

struct writer {
	FILE *file;
	struct wire wire, previous;
	size_t repeats, bytes;
};

static void seed_snapshot(const struct wire *wire, unsigned char flags, unsigned char repeats,
			  signed char growth)
{
	seed_chunk(RECORDING_WHOLE, flags, 0);
	seed_append(&repeats, 1);
	seed_append(&growth, 1);
	seed_append(wire->bytes, wire->length);
}

/* Each whole snapshot of the sample is a seed: it grows, stands, and falls. */
static void seed_from_sample(const struct chunk *chunk, const char *payload)
{
	static unsigned char bytes[1 << 16];
	struct wire wire = { .bytes = bytes };

	if (chunk->type != RECORDING_WHOLE)
		return;
	wire.length = ZSTD_decompress(bytes, sizeof(bytes), payload, chunk->length);
	PROPERTY(!ZSTD_isError(wire.length));
	for (int growth = -4; growth <= 4; growth += 4) {
		seed_begin();
		seed_file_header(RECORDING_MAGIC);
		seed_snapshot(&wire, 0, 12, growth);
		seed_chunk(RECORDING_END, 0, 0);
	}
}

/* Its two largest sites, which grow. The longest seeds outlast what a history has room for. */
static void seed_store(struct store *store, unsigned char repeats, unsigned char flags)
{
	const struct snapshot snapshot = { .stores = { .items = (void *[]){ store }, .count = 1 } };
	struct wire wire = { 0 };

	wire_encode(&wire, &snapshot, 2);
	seed_begin();
	seed_file_header(RECORDING_MAGIC);
	seed_snapshot(&wire, flags, repeats, 8);
	if (repeats == UCHAR_MAX)
		seed_snapshot(&wire, flags, 8, 0);
	free(wire.bytes);
}

/* The story's arena is healthy. Here one site lies unused, and the other waits for a consumer. */
static void spoil_arena(struct pool *pool, struct store *arena)
{
	struct tally *unused = arena->tallies.items[0], *queued = arena->tallies.items[1];
	struct queue_state *queue = arena->queues.items[0];

	unused->usage = (struct usage){ .regions = 50,
					.untouched = 50,
					.unused_ns = 50 * NS_PER_SECOND,
					.median_age_ns = 100 * NS_PER_SECOND };
	list_append(pool, &queue->producers, queued->owners.items[0]);
	list_append(pool, &queue->consumers, queued->owners.items[0]);
}

/* The second owner of a heap's site has been killed at the limit. */
static void add_dead_owner(struct pool *pool, struct store *heap)
{
	struct tally *tally = heap->tallies.items[0];
	struct party *owner = pool_new(pool, struct party);

	*owner = *(struct party *)tally->owners.items[0];
	owner->id++;
	owner->gone = true;
	heap->limit.used = heap->limit.allowed;
	list_append(pool, &tally->owners, owner);
}

static int seed_part(void *wire, struct summary_part *part)
{
	wire_encode_as(wire, &summary_part_schema, part, 2);
	seed_chunk(RECORDING_SUMMARY, 0, 0);
	seed_append("\0", 2);
	seed_append(((struct wire *)wire)->bytes, ((struct wire *)wire)->length);
	return 0;
}

/* A summary of the story's start, and snapshots that go on from it. */
static void seed_summary(struct pool *pool)
{
	struct history history = { 0 };
	struct wire wire = { 0 };
	struct snapshot story;

	for (int step = 0; step < 8; step++) {
		story = story_at(pool, step * STORY_STEP, "");
		story.stores.count = 1;
		history_add(&history, &story);
	}
	seed_begin();
	seed_file_header(RECORDING_MAGIC);
	summary_save(&history, seed_part, &wire);
	wire_encode(&wire, &story, 2);
	seed_snapshot(&wire, 0, 4, 8);
	free(wire.bytes);
	history_free(&history);
}

/* The sample has an arena alone, and the story a heap, an arena and Ray's store. */
void write_seeds(void)
{
	struct pool pool = { 0 };
	struct snapshot story = story_at(&pool, 100, HOSTILE);
	struct store *store;

	visit_sample("tests/leaks/sample-v1.recording", seed_from_sample);
	list_for_each(store, &story.stores)
		seed_store(store, 30, 0);
	add_dead_owner(&pool, story.stores.items[0]);
	seed_store(story.stores.items[0], 30, 0);
	spoil_arena(&pool, story.stores.items[1]);
	seed_store(story.stores.items[1], 30, 0);
	seed_store(story.stores.items[2], UCHAR_MAX, 0);
	seed_store(story.stores.items[2], UCHAR_MAX, NEW_STORES);
	seed_summary(&pool);
	pool_free(&pool);
}

static void write_snapshot(struct writer *writer, struct chunk_plan plan)
{
	static ZSTD_CCtx *compressor;
	const struct wire wire = writer->wire;
	size_t room = ZSTD_compressBound(wire.length);
	unsigned char *frame = must(malloc(room));

	compressor = compressor ?: must(ZSTD_createCCtx());
	ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, -1);
	ZSTD_CCtx_refPrefix(compressor, writer->previous.bytes,
			    plan.type == RECORDING_CHANGE ? writer->previous.length : 0);
	plan.payload.bytes = frame;
	plan.payload.length = ZSTD_compress2(compressor, frame, room, wire.bytes, wire.length);
	PROPERTY(!ZSTD_isError(plan.payload.length));
	write_chunk(writer->file, &plan);
	free(frame);
	writer->wire = writer->previous;
	writer->previous = wire;
	writer->bytes += wire.length;
}

static void change(uint64_t *bytes, int64_t by)
{
	*bytes = by < 0 && *bytes < (uint64_t)-by ? 0 : *bytes + by;
}

/* Where the @growth is odd, old blocks give way to new ones. */
static void advance(struct snapshot *snapshot, signed char growth, bool new_stores)
{
	uint64_t ageing_ns = growth % 2 ? 0 : STEP_NS;
	struct keeper *keeper;
	struct store *store;
	struct tally *tally;
	struct party *owner;

	snapshot->clock_ns += STEP_NS;
	list_for_each(store, &snapshot->stores) {
		store->id += new_stores;
		list_for_each(tally, &store->tallies) {
			change(&tally->bytes, (int64_t)growth * STEP_BYTES);
			tally->oldest_ns += ageing_ns;
			list_for_each(keeper, &tally->keepers)
				change(&keeper->bytes, (int64_t)growth * STEP_BYTES);
			list_for_each(owner, &tally->owners) {
				change(&owner->bytes, (int64_t)growth * STEP_BYTES);
				owner->oldest_ns += ageing_ns;
			}
		}
	}
}

static void write_snapshots(struct pool *pool, struct writer *writer, struct chunk_plan plan)
{
	unsigned char repeats = take_byte(&plan.payload);
	signed char growth = (signed char)take_byte(&plan.payload);
	struct snapshot snapshot;
	bool sound;

	wire_reserve(&writer->wire, plan.payload.length + 1);
	memcpy(writer->wire.bytes, plan.payload.bytes, plan.payload.length);
	writer->wire.length = plan.payload.length;
	sound = wire_decode(&writer->wire, pool, &snapshot);
	write_snapshot(writer, plan);

	for (; sound && repeats; repeats--) {
		if (writer->repeats++ >= MOST_REPEATS || writer->bytes > MOST_REPEATED_BYTES)
			return;
		advance(&snapshot, growth, plan.flags & NEW_STORES);
		wire_encode(&writer->wire, &snapshot, SIZE_MAX);
		write_snapshot(writer, (struct chunk_plan){ .type = RECORDING_CHANGE });
	}
}

void fuzz_one(struct pool *pool, struct piece input)
{
	unsigned char choice = input.length;
	struct writer writer = { .file = chunks_begin(&input) };
	struct history history = { 0 };
	struct chunk_plan plan;

	while (take_chunk_plan(&input, &plan)) {
		if (plan.flags & UNCOMPRESSED)
			write_chunk(writer.file, &plan);
		else
			write_snapshots(pool, &writer, plan);
	}
	fclose(writer.file);
	free(writer.wire.bytes);
	free(writer.previous.bytes);

	if (recording_read(CHUNKS_FILE, &history) != STATUS_FAILED)
		check_verdicts(pool, &history, choice);
	history_free(&history);
}

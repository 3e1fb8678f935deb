// SPDX-License-Identifier: GPL-2.0
#include "stage.h"

#include <stdlib.h>

#include "print/verdicts.h"
#include "test.h"

struct stage *stage_new(enum store_kind kind)
{
	struct stage *stage = must(calloc(1, sizeof(*stage)));

	stage->store = (struct store){
		.kind = kind,
		.id = 7,
		.name = "train",
		.can_spill = kind == STORE_ARENA,
		.limit = { LIMIT_BUDGET, MEBI << 20, 0 },
	};
	stage->tally.site =
		(struct site){ "train.py", "collect", "", "train.py:90 main", 41, false };
	stage->owner = (struct party){ .id = 1, .pid = 41, .name = "sampler", .cgroup = "/job" };
	list_append(&stage->pool, &stage->snapshot.stores, &stage->store);
	list_append(&stage->pool, &stage->store.tallies, &stage->tally);
	list_append(&stage->pool, &stage->tally.owners, &stage->owner);
	if (kind != STORE_ARENA)
		list_append(&stage->pool, &stage->store.processes, &stage->owner);
	return stage;
}

void stage_free(struct stage *stage)
{
	history_free(&stage->history);
	pool_free(&stage->pool);
	free(stage);
}

void stage_keep(struct stage *stage, enum keeper_kind kind)
{
	bool object = kind == KEEPER_OBJECT || kind == KEEPER_OBJECT_QUEUE;

	stage->keeper = (struct keeper){
		.kind = kind,
		.name = object ? "Env.history" : "learner",
		.type = object ? "list" : "",
		.consumer = "",
		.pid = 42,
		.processes = 1,
		.site = { object ? "" : "learn.py", "", "", "", 88, false },
	};
	list_append(&stage->pool, &stage->tally.keepers, &stage->keeper);
}

struct tally *stage_add_tally(struct stage *stage, uint32_t line, uint64_t bytes)
{
	struct tally *tally = pool_new(&stage->pool, struct tally);
	struct party *owner = pool_new(&stage->pool, struct party);

	*owner = stage->owner;
	owner->bytes = bytes;
	owner->count = 1;
	tally->site = stage->tally.site;
	tally->site.line = line;
	list_append(&stage->pool, &tally->owners, owner);
	list_append(&stage->pool, &stage->store.tallies, tally);
	return tally;
}

struct party *stage_add_owner(struct stage *stage, uint32_t pid)
{
	struct party *owner = pool_new(&stage->pool, struct party);

	*owner = (struct party){ .id = pid, .pid = pid, .name = "worker", .cgroup = "/job" };
	list_append(&stage->pool, &stage->tally.owners, owner);
	list_append(&stage->pool, &stage->store.processes, owner);
	return owner;
}

void stage_hoard(struct stage *stage, double seconds, uint64_t bytes)
{
	uint64_t count = (bytes + MEBI - 1) / MEBI, age = SECONDS(seconds);

	stage->owner.bytes = stage->keeper.bytes = bytes;
	stage->owner.count = stage->keeper.count = count;
	stage->owner.age_ns = stage->owner.oldest_ns = stage->tally.oldest_ns = age;
	if (stage->store.kind == STORE_ARENA)
		stage->tally.usage = (struct usage){
			.regions = count / 2,
			.untouched = count / 2,
			.unused_ns = age / 2,
			.median_age_ns = age / 2,
			.client_age_ns = age,
		};
}

void stage_shoot(struct stage *stage, double seconds)
{
	const struct party *owner;
	struct tally *tally;

	stage->store.bytes = 0;
	list_for_each(tally, &stage->store.tallies) {
		tally->store = &stage->store;
		tally->bytes = tally->count = 0;
		list_for_each(owner, &tally->owners) {
			tally->bytes += owner->bytes;
			tally->count += owner->count;
		}
		stage->store.bytes += tally->bytes;
	}
	stage->store.limit.used = stage->store.bytes;
	if (stage->store.bytes > stage->store.peak)
		stage->store.peak = stage->store.bytes;
	stage->snapshot.clock_ns = SECONDS(seconds + 1000);
	stage->snapshot.wall_ns = SECONDS(seconds) + SECONDS(1700000000);
	history_add(&stage->history, &stage->snapshot);
	if (stage->recorder)
		recorder_add(stage->recorder, &stage->history, &stage->snapshot);
}

void stage_grow(struct stage *stage, double from, double to, uint64_t rate)
{
	for (int quarter = (int)(4 * from); quarter <= 4 * to; quarter++) {
		stage_hoard(stage, quarter / 4.0, quarter * rate / 4);
		stage_shoot(stage, quarter / 4.0);
	}
}

char *verdicts_of(const struct history *history)
{
	struct pool pool = { 0 };
	struct list verdicts = judge(&pool, history, &(struct rules){ 0 });
	char *text;
	size_t length;
	FILE *stream = open_memstream(&text, &length);

	print_verdicts_json(stream, history, &verdicts);
	print_verdicts(&(struct screen){ stream, 80, 24, false }, history, &verdicts, UNLIMITED);
	fclose(stream);
	pool_free(&pool);
	return text;
}

const struct verdict *stage_verdict(struct stage *stage)
{
	struct list verdicts = judge(&stage->pool, &stage->history, &stage->rules);

	ck_assert_uint_gt(verdicts.count, 0);
	return verdicts.items[0];
}

// SPDX-License-Identifier: GPL-2.0
/* The history of a killed run: its journal, and then the counters that its processes have left. */
#include <search.h>
#include <sys/param.h>

#include "base/clock.h"
#include "killed/journal.h"
#include "killed/killed.h"
#include "model/group.h"
#include "watch/sources.h"

static struct store *heap_of(const struct snapshot *snapshot)
{
	struct store *store;

	list_for_each(store, &snapshot->stores)
		if (store->kind == STORE_HEAP)
			return store;
	return NULL;
}

static int compare_tallies(const void *a, const void *b)
{
	return compare_sites(&((const struct tally *)a)->site, &((const struct tally *)b)->site);
}

static bool has_process(const struct store *store, uint64_t id)
{
	const struct party *process;

	list_for_each(process, &store->processes)
		if (process->id == id)
			return true;
	return false;
}

/* Counters may be gone, and lack the pages of mappings. So each site keeps its larger figure. */
static void fill_in(struct pool *pool, struct store *counted, const struct store *seen)
{
	struct tally *tally, **found;
	const struct party *process;
	void *by_site = NULL;

	list_for_each(tally, &counted->tallies)
		must(tsearch(tally, &by_site, compare_tallies));
	list_for_each(tally, &seen->tallies) {
		found = tfind(tally, &by_site, compare_tallies);
		if (!found)
			list_append(pool, &counted->tallies, tally);
		else if ((*found)->bytes <= tally->bytes)
			**found = *tally;
		else if (!(*found)->keepers.count)
			(*found)->keepers = tally->keepers;
	}
	tdestroy(by_site, leave_to_pool);
	list_for_each(process, &seen->processes)
		if (!has_process(counted, process->id))
			list_append(pool, &counted->processes, process);
	counted->limit = seen->limit;
	counted->id = seen->id;
	counted->name = seen->name;
}

static void end_parties(const struct list *parties)
{
	struct party *party;

	list_for_each(party, parties)
		party->gone = true;
}

static void end_store(struct pool *pool, struct store *store, struct snapshot *snapshot)
{
	struct tally *tally;

	if (store->kind != STORE_ARENA) {
		store->ended = true;
		end_parties(&store->processes);
		list_for_each(tally, &store->tallies)
			end_parties(&tally->owners);
	}
	store->bytes = store->spilled = 0;
	finish_store(pool, store, snapshot);
}

/* The heap as the counters have it, as of @end. */
static struct store *read_counters(struct pool *pool, const struct run_place *place,
				   const struct snapshot *end)
{
	uint64_t since_ns = wall_clock_ns() - MIN(wall_clock_ns(), end->wall_ns);
	struct heap_reader *reader = heap_reader_of(place, end->clock_ns);
	struct snapshot snapshot = { 0 };
	struct list runs = { 0 };
	const struct tally *tally;
	struct keeper *keeper;
	struct store *store;

	heap_read(reader, pool, &runs);
	heap_reader_free(reader);
	add_runs(pool, &(struct scope){ .runs = &runs }, &snapshot);
	store = heap_of(&snapshot);
	store->limit = (struct limit){ 0 };
	list_for_each(tally, &store->tallies)
		list_for_each(keeper, &tally->keepers)
			keeper->stale_ns -= MIN(keeper->stale_ns, since_ns);
	return store;
}

/* @last is the journal's, or empty. */
static void add_end(struct pool *pool, struct killed_run *run, const struct snapshot *last)
{
	const struct run_place *place = run->places.items[0];
	struct snapshot end = {
		.clock_ns = MAX(last->clock_ns + NS_PER_MS, heap_last_activity(place)),
		.wall_ns = run->place->born_ns,
	};
	struct store *heap, *store;

	if (last->wall_ns)
		end.wall_ns = last->wall_ns + (end.clock_ns - last->clock_ns);
	heap = read_counters(pool, place, &end);
	list_for_each(store, &last->stores) {
		if (store->kind == STORE_HEAP)
			fill_in(pool, heap, store);
		else
			end_store(pool, store, &end);
	}
	end_store(pool, heap, &end);
	history_add(&run->history, &end);
	run->end_wall_ns = end.wall_ns;
	run->limit = heap->limit;
}

void killed_run_judge(struct pool *pool, struct killed_run *run, const struct rules *rules)
{
	struct list names = journal_names(pool, &run->places);
	struct snapshot last = { 0 }, next;
	struct pool last_pool = { 0 };
	const char *name;

	list_for_each(name, &names) {
		struct pool next_pool = { 0 };

		if (!journal_read(&next_pool, &run->places, name, &next)) {
			pool_free(&next_pool);
			continue;
		}
		history_add(&run->history, &next);
		pool_free(&last_pool);
		last_pool = next_pool;
		last = next;
	}
	add_end(&last_pool, run, &last);
	pool_free(&last_pool);
	history_miss(&run->history, "the run was killed before it could report");
	run->verdicts = judge(pool, &run->history, rules);
}

void killed_runs_judge(struct pool *pool, const struct list *runs, const struct rules *rules)
{
	struct killed_run *run;

	list_for_each(run, runs)
		killed_run_judge(pool, run, rules);
}

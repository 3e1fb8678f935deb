// SPDX-License-Identifier: LGPL-2.1-or-later
#include "search.h"

#include "json.h"

#define BLOCKS_PER_SITE 2048

/* A site for which no keeper was found gets so many times as long, once it has doubled. */
#define SECOND_TRY 4

struct site_record {
	uint32_t id;
	struct index sizes;
	uint64_t missed_weight; /* when a full search last found no keeper, or 0 */
	uint64_t found_weight; /* when one was last found */
	bool has_keeper;
	bool refuted; /* the last keeper does not hold what the site has gained since */
	struct keeper keeper;
};

struct site_records {
	VECTOR(struct site_record) all;
};

/* What searches pass on to later ones. A forked child starts without it. */
struct keeper_memory {
	struct site_records of_heap, of_callers;
	struct index file_owners;
};

/* NULL if there can be no search. During the interpreter's teardown, its roots may be gone. */
static struct keeper_memory *keeper_memory(void)
{
	struct keeper_memory **memory = &tracker.walks.memory;

	if (!py.Py_IsInitialized())
		return NULL;
	if (!*memory && layout_is_known())
		table_grow(memory, 0, sizeof(**memory));
	return *memory;
}

static struct site_record *record_of(struct site_records *records, uint32_t id)
{
	struct site_record *added;

	vector_for_each(record, &records->all)
		if (record->id == id)
			return record;
	added = vector_add(&records->all);
	if (added)
		added->id = id;
	return added;
}

/* Returns whether a site is due for a second try. Until then, a missed one is not wanted. */
static bool choose_wanted(struct site_records *records, struct targets *targets)
{
	bool again = false;

	vector_for_each(site, &targets->sites) {
		const struct site_record *record = record_of(records, site->id);

		if (record && record->missed_weight) {
			site->wanted = site->weight > 2 * record->missed_weight;
			again |= site->wanted;
		}
	}
	return again;
}

static void search(struct walk *walk, struct site_records *records, uint64_t limit_ns, bool final)
{
	bool again = choose_wanted(records, &walk->targets);

	walk_run(walk, again ? SECOND_TRY * limit_ns : limit_ns);
	vector_for_each(site, &walk->targets.sites) {
		struct site_record *record = record_of(records, site->id);
		uint64_t weight = walk->exhaustive ? site->found_weight : site->weight;
		bool found;

		if (!record)
			continue;
		found = choose_keeper(walk, site - walk->targets.sites.items, weight,
				      &record->sizes, &record->keeper);
		record->has_keeper = found || (final && record->has_keeper);
		if (found) {
			record->found_weight = site->weight;
			record->refuted = false;
		} else if (!final && walk_is_complete(walk) && record->found_weight) {
			record->refuted |= site->weight > 2 * record->found_weight;
		}
		if (found || site->wanted)
			record->missed_weight = found ? 0 : site->weight;
	}
}

static void publish(const struct site_records *records)
{
	struct json json = { 0 };

	json_begin(&json);
	vector_for_each(record, &records->all)
		if (record->has_keeper)
			json_add_keeper(&json, &record->keeper);
		else if (record->refuted)
			json_add_no_keeper(&json, record->id);
	json_end(&json);
	if (!json.failed)
		agent_publish("keepers", json.text.items, json.text.count);
	vector_free(&json.text);
}

static bool target_sites(struct targets *targets, const uint32_t *sites, size_t count)
{
	struct site_block *blocks = NULL;
	size_t bytes = count * BLOCKS_PER_SITE * sizeof(*blocks), used = 0;
	bool done;

	if (!table_grow(&blocks, 0, bytes))
		return false;
	for (size_t i = 0; i < count; i++)
		used += agent_blocks(sites[i], blocks + used, BLOCKS_PER_SITE);
	done = targets_set(targets, blocks, used);
	table_free(blocks, bytes);
	return done && used;
}

void search_heap(const uint32_t *sites, size_t count, bool final)
{
	struct keeper_memory *memory = count ? keeper_memory() : NULL;
	struct walk *walk = memory ? walk_new(&memory->file_owners) : NULL;

	if (!walk)
		return;
	if (target_sites(&walk->targets, sites, count))
		search(walk, &memory->of_heap, SEARCH_NS, final);
	walk_free(walk);
	publish(&memory->of_heap);
}

void search_blocks(const struct site_block *blocks, size_t count, bool all_alive, uint64_t limit_ns,
		   struct keepers *keepers)
{
	struct keeper_memory *memory = count ? keeper_memory() : NULL;
	struct walk *walk = memory ? walk_new(&memory->file_owners) : NULL;

	if (walk && targets_set(&walk->targets, blocks, count)) {
		walk->exhaustive = !all_alive;
		search(walk, &memory->of_callers, limit_ns, false);
		vector_for_each(site, &walk->targets.sites) {
			const struct site_record *record = record_of(&memory->of_callers, site->id);
			struct keeper *copy = record && record->has_keeper ?
						      vector_add(&keepers->all) :
						      NULL;

			if (copy)
				*copy = record->keeper;
		}
	}
	walk_free(walk);
}

bool search_instances(const py_object *type, py_object *list)
{
	struct keeper_memory *memory = keeper_memory();
	struct walk *walk = memory ? walk_new(&memory->file_owners) : NULL;
	bool failed = false;

	if (!walk)
		return true;
	walk->wanted_type = type;
	walk->exhaustive = true;
	walk_run(walk, SEARCH_NS);
	vector_for_each(instance, &walk->instances)
		failed = failed || py.PyList_Append(list, *instance);
	walk_free(walk);
	return !failed;
}

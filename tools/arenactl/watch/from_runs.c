// SPDX-License-Identifier: GPL-2.0
/* The part of a snapshot that comes from `arenactl run`: heaps and Ray's store. */
#include <search.h>
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

#include "model/group.h"
#include "watch/sources.h"

/* A store as it is being filled. */
struct filling {
	struct pool *pool;
	struct store *store;
	void *tallies;
};

static const struct site no_site = { "", "", "", "", 0, false };

static int compare_tallies(const void *a, const void *b)
{
	return compare_sites(&((const struct tally *)a)->site, &((const struct tally *)b)->site);
}

static struct tally *tally_at(struct filling *filling, const struct site *site)
{
	struct tally key = { .store = filling->store, .site = *site, .made_by = "" }, *tally;
	struct tally **found = tfind(&key, &filling->tallies, compare_tallies);

	if (found)
		return *found;
	tally = pool_new(filling->pool, struct tally);
	*tally = key;
	must(tsearch(tally, &filling->tallies, compare_tallies));
	list_append(filling->pool, &filling->store->tallies, tally);
	return tally;
}

static struct party party_of(const struct heap_process *process)
{
	return (struct party){
		.id = (uint32_t)XXH3_64bits(process->id, strlen(process->id)),
		.pid = process->pid,
		.name = process->comm,
		.cgroup = process->cgroup,
		.gone = !process->alive,
		.exited = process->state == HEAP_EXITED,
		.age_ns = process->age_ns,
	};
}

/* One line may both put objects and call tasks. A heap's sites come process by process. */
static struct party *find_owner(const struct tally *tally, uint64_t id)
{
	for (size_t i = tally->owners.count; i-- > 0;) {
		struct party *owner = tally->owners.items[i];

		if (owner->id == id)
			return owner;
		if (tally->store->kind == STORE_HEAP)
			break;
	}
	return NULL;
}

static void add_owner(struct pool *pool, struct tally *tally, const struct party *part)
{
	struct party *owner;

	tally->count += part->count;
	tally->bytes += part->bytes;
	tally->oldest_ns = MAX(tally->oldest_ns, part->oldest_ns);

	owner = find_owner(tally, part->id);
	if (owner) {
		owner->count += part->count;
		owner->bytes += part->bytes;
		owner->freed_old += part->freed_old;
		owner->oldest_ns = MAX(owner->oldest_ns, part->oldest_ns);
		owner->longest_life_ns = MAX(owner->longest_life_ns, part->longest_life_ns);
		return;
	}
	list_append(pool, &tally->owners,
		    memcpy(pool_new(pool, struct party), part, sizeof(*part)));
}

static void add_keeper(struct pool *pool, struct tally *tally, struct keeper part)
{
	struct keeper *keeper;

	list_for_each(keeper, &tally->keepers) {
		if (keeper->kind != part.kind || strcmp(keeper->name, part.name) != 0 ||
		    strcmp(keeper->type, part.type) != 0)
			continue;
		keeper->processes += keeper->pid != part.pid;
		keeper->gone &= part.gone;
		keeper->count += part.count;
		keeper->bytes += part.bytes;
		keeper->bound += part.bound;
		keeper->stale_ns = MAX(keeper->stale_ns, part.stale_ns);
		return;
	}
	part.processes = 1;
	part.consumer = part.consumer ?: "";
	part.site = no_site;
	keeper = pool_new(pool, struct keeper);
	*keeper = part;
	list_append(pool, &tally->keepers, keeper);
}

static void add_object(struct pool *pool, struct tally *tally, const struct heap_keeper *object,
		       const struct party *owner)
{
	if (object)
		add_keeper(pool, tally,
			   (struct keeper){
				   .kind = object->queue ? KEEPER_OBJECT_QUEUE : KEEPER_OBJECT,
				   .name = object->path,
				   .type = object->type,
				   .consumer = object->consumer,
				   .pid = owner->pid,
				   .gone = owner->gone,
				   .count = object->items,
				   .bytes = (uint64_t)(object->share * (double)owner->bytes),
				   .stale_ns = object->age_ns,
				   .bound = object->bound,
			   });
}

static void add_heap_site(struct filling *filling, const struct heap_process *process,
			  const struct heap_site *site)
{
	struct tally *tally = tally_at(filling, &site->site);
	struct party owner = party_of(process);
	const struct heap_stack *stack;

	owner.count = site->blocks;
	owner.bytes = site->bytes;
	owner.oldest_ns = site->oldest_ns;
	owner.longest_life_ns = site->longest_life_ns;
	owner.freed_old = site->freed_old_bytes;
	owner.freed_at_exit = site->torn_down_bytes > site->bytes / 2;
	tally->native = site->native;
	tally->importing |= site->importing;
	add_owner(filling->pool, tally, &owner);
	add_object(filling->pool, tally, site->keeper, &owner);
	list_for_each(stack, &site->stacks)
		add_branch(filling->pool, tally, stack->stack, stack->bytes);
}

static void add_ray_site(struct filling *filling, const struct heap_ray_site *site)
{
	struct party owner = { .id = site->pid, .pid = site->pid, .name = "", .cgroup = "" };
	struct tally *tally = tally_at(filling, &site->site);
	const struct heap_ray_holder *holder;
	const struct party *process;

	list_for_each(process, &filling->store->processes)
		if (process->pid == site->pid && (!*owner.name || !process->gone))
			owner = *process;
	if (!*tally->made_by)
		tally->made_by = site->made_by;
	owner.count = site->objects;
	owner.bytes = site->bytes;
	owner.oldest_ns = site->oldest_ns;
	owner.longest_life_ns = site->longest_life_ns;
	owner.freed_old = site->objects ? site->freed_objects * (site->bytes / site->objects) : 0;
	add_owner(filling->pool, tally, &owner);
	add_object(filling->pool, tally, site->keeper, &owner);
	add_branch(filling->pool, tally, site->site.stack, site->bytes);
	list_for_each(holder, &site->holders)
		add_keeper(filling->pool, tally,
			   (struct keeper){
				   .kind = holder->pending ? KEEPER_PENDING_TASK : KEEPER_REFERENCE,
				   .name = holder->name,
				   .type = holder->how,
				   .pid = holder->pid,
				   .count = holder->objects,
				   .bytes = holder->bytes,
			   });
}

static struct filling begin_store(struct pool *pool, const struct heap_run *run,
				  enum store_kind kind)
{
	struct store *store = pool_new(pool, struct store);
	const struct heap_process *process;

	*store = (struct store){ .kind = kind, .id = run->pid, .name = run->command };
	store->ended = run->processes.count;
	list_for_each(process, &run->processes) {
		struct party *party = pool_new(pool, struct party);

		*party = party_of(process);
		party->bytes = kind == STORE_HEAP ? process->bytes : 0;
		store->ended &= party->gone;
		list_append(pool, &store->processes, party);
	}
	return (struct filling){ .pool = pool, .store = store };
}

static void add_heap(struct pool *pool, const struct heap_run *run, struct snapshot *snapshot)
{
	struct filling filling = begin_store(pool, run, STORE_HEAP);
	const struct heap_process *process;
	const struct heap_site *site;
	const char *cgroup = "";

	filling.store->sample_bytes = run->sample_bytes;
	filling.store->unseen = run->unseen;
	tighten_by_host(pool, &filling.store->limit);
	list_for_each(process, &run->processes) {
		if (strcmp(cgroup, process->cgroup) != 0)
			tighten_by_cgroup(pool, &filling.store->limit, process->cgroup);
		cgroup = process->cgroup;
		list_for_each(site, &process->sites)
			add_heap_site(&filling, process, site);
	}
	tdestroy(filling.tallies, leave_to_pool);
	finish_store(pool, filling.store, snapshot);
}

static void add_ray_store(struct pool *pool, const struct heap_run *run, struct snapshot *snapshot)
{
	struct filling filling = begin_store(pool, run, STORE_RAY);
	const struct heap_ray_site *site;

	list_for_each(site, &run->ray_sites)
		add_ray_site(&filling, site);
	tdestroy(filling.tallies, leave_to_pool);
	finish_store(pool, filling.store, snapshot);
	tighten(&filling.store->limit,
		(struct limit){ LIMIT_RAY_STORE, run->ray_capacity, filling.store->bytes });
}

void add_runs(struct pool *pool, const struct scope *scope, struct snapshot *snapshot)
{
	static struct heap_reader *reader;
	const struct heap_run *run;
	struct list runs = { 0 };

	if (scope->runs) {
		runs = *scope->runs;
	} else {
		reader = reader ?: heap_reader_new(NULL);
		heap_read(reader, pool, &runs);
	}
	list_for_each(run, &runs) {
		if (scope->run && scope->run != run->pid)
			continue;
		add_heap(pool, run, snapshot);
		if (run->ray_sites.count || run->ray_capacity)
			add_ray_store(pool, run, snapshot);
	}
}

// SPDX-License-Identifier: GPL-2.0
/* The arenas' part of a snapshot. */
#include <errno.h>
#include <search.h>
#include <string.h>
#include <sys/param.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "kernel/query.h"
#include "model/crowd.h"
#include "model/group.h"
#include "print/describe.h"
#include "print/text.h"
#include "watch/sources.h"

struct site_regions {
	struct site site; /* first, so that compare_sites() orders these */
	struct list regions;
};

static void add_party(struct pool *pool, struct list *parties, const struct holder *client,
		      uint64_t count, uint64_t bytes)
{
	struct party *party = pool_new(pool, struct party);

	*party = (struct party){
		.id = client->id,
		.pid = client->pid,
		.name = client_name(client),
		.cgroup = client->cgroup->path,
		.gone = client->gone,
		.age_ns = client->age_ns,
		.count = count,
		.bytes = bytes,
	};
	list_append(pool, parties, party);
}

static enum keeper_kind kind_of_keeper(enum objarena_hold_kind kind)
{
	switch (kind) {
	case OBJARENA_HOLD_INHERITED:
		return KEEPER_INHERITED;
	case OBJARENA_HOLD_TICKET:
		return KEEPER_TICKET;
	case OBJARENA_HOLD_STANDING_TICKET:
		return KEEPER_STANDING_TICKET;
	case OBJARENA_HOLD_QUEUE:
		return KEEPER_QUEUE;
	case OBJARENA_HOLD_PIN:
		return KEEPER_PIN;
	default:
		return KEEPER_CLIENT;
	}
}

static void add_keeper(struct pool *pool, struct tally *tally, const struct crowd *crowd)
{
	const struct holder *first = crowd->sum.holder, *holder;
	struct keeper *keeper = pool_new(pool, struct keeper);

	*keeper = (struct keeper){
		.kind = kind_of_keeper(crowd->sum.kind),
		.name = first->queue ? first->queue->name : client_name(first),
		.type = "",
		.consumer = "",
		.pid = first->pid,
		.processes = first->queue ? 0 : crowd->holders.count,
		.gone = true,
		.site = *crowd->sum.site,
		.count = crowd->sum.count,
		.bytes = crowd->sum.bytes,
		.oldest_ns = crowd->sum.oldest_ns,
	};
	keeper->site.stack = "";
	list_for_each(holder, &crowd->holders) {
		keeper->gone &= holder->gone;
		if (!first->queue && strcmp(client_name(holder), keeper->name) != 0)
			keeper->name = first->comm;
		tally->usage.client_age_ns = MAX(tally->usage.client_age_ns, holder->age_ns);
	}
	tally->oldest_ns = MAX(tally->oldest_ns, keeper->oldest_ns);
	list_append(pool, &tally->keepers, keeper);
}

static uint64_t bytes_of(const struct totals *totals)
{
	return totals->resident + totals->spilled;
}

static struct tally *tally_of(struct pool *pool, const struct group *group)
{
	struct list owners = group_lines(pool, &group->lines, BY_OWNER);
	struct list crowds = crowds_of_holdings(pool, &group->holdings);
	struct tally *tally = pool_new(pool, struct tally);
	const struct group *owner;
	const struct crowd *crowd;
	const struct line *line;

	*tally = (struct tally){
		.site = *group->site,
		.made_by = "",
		.count = group->totals.regions,
		.bytes = bytes_of(&group->totals),
		.spilled = group->totals.spilled,
		.pinned = group->totals.pinned,
	};
	list_for_each(owner, &owners) {
		add_party(pool, &tally->owners, owner->holder, owner->totals.regions,
			  bytes_of(&owner->totals));
		tally->usage.client_age_ns = MAX(tally->usage.client_age_ns, owner->holder->age_ns);
	}
	list_for_each(crowd, &crowds)
		add_keeper(pool, tally, crowd);
	list_for_each(line, &group->lines)
		add_branch(pool, tally, line->site->stack, bytes_of(&line->totals));
	return tally;
}

static struct queue_state *state_of(struct pool *pool, const struct queue *queue)
{
	struct queue_state *state = pool_new(pool, struct queue_state);
	const struct member *member;

	*state = (struct queue_state){
		.name = queue->name,
		.items = queue->items,
		.bytes = queue->bytes,
		.max_items = queue->max_items,
		.max_bytes = queue->max_bytes,
		.sent = queue->sent,
		.received = queue->received,
		.dropped = queue->dropped,
		.send_rate = queue->send_rate,
		.receive_rate = queue->receive_rate,
		.send_wait_ns = queue->send_wait_ns,
		.receive_wait_ns = queue->receive_wait_ns,
	};
	list_for_each(member, &queue->members) {
		if (member->producer && !member->client->gone)
			add_party(pool, &state->producers, member->client, member->sent, 0);
		if (member->consumer && !member->client->gone)
			add_party(pool, &state->consumers, member->client, member->received, 0);
	}
	if (state->consumers.count)
		return state;
	/* To the module, it is backlog too if a client has it open and may yet receive. */
	list_for_each(member, &queue->members)
		if (!member->producer && !member->client->gone)
			add_party(pool, &state->consumers, member->client, 0, 0);
	return state;
}

/* An arena that spills by itself goes on until its spill file is full. */
static struct limit limit_with_spill(const struct arena *arena)
{
	uint64_t used = bytes_of(&arena->totals) - arena->warm, file = arena->spill_quota;
	struct statvfs disk;

	if (file == OBJARENA_IOC_QUOTA_AUTO) {
		/* A container's path may lead to another disk here. */
		if (arena->foreign || statvfs(arena->spill_dir, &disk))
			return (struct limit){ 0 };
		file = arena->stored +
		       (disk.f_bavail -
			MIN(disk.f_bavail, disk.f_blocks / OBJARENA_AUTO_QUOTA_DIVISOR)) *
			       disk.f_frsize;
	}
	return (struct limit){ LIMIT_SPILL, arena->budget + file, used };
}

static struct limit limit_of(struct pool *pool, const struct summary *summary)
{
	const struct arena *arena = &summary->arena;
	struct limit limit = { LIMIT_BUDGET, arena->budget, arena->totals.resident - arena->warm };
	const struct cgroup *cgroup;

	if (arena->when_full == OBJARENA_IOC_FULL_SPILL && arena->spill_dir)
		return limit_with_spill(arena);
	tighten_by_host(pool, &limit);
	list_for_each(cgroup, &summary->cgroups)
		tighten_by_cgroup(pool, &limit, cgroup->path);
	return limit;
}

static int compare_site_regions(const void *a, const void *b)
{
	return compare_sites(a, b);
}

static int study_arena(struct store *store, struct patience *patience)
{
	struct pool scratch = { 0 };
	const struct region *region;
	struct site_regions **found;
	struct list regions;
	struct tally *tally;
	void *tree = NULL;
	int err = query_regions(&scratch, store->id, patience, &(struct selector){ 0 }, false,
				&regions);

	list_for_each(region, &regions) {
		found = tfind(region->site, &tree, compare_site_regions);
		if (!found) {
			struct site_regions *new = pool_new(&scratch, struct site_regions);

			new->site = *region->site;
			found = must(tsearch(new, &tree, compare_site_regions));
		}
		list_append(&scratch, &(*found)->regions, region);
	}
	list_for_each(tally, &store->tallies) {
		found = tfind(&tally->site, &tree, compare_site_regions);
		if (found && !err)
			study_regions(tally, &(*found)->regions);
	}
	tdestroy(tree, leave_to_pool);
	pool_free(&scratch);
	return err;
}

static bool has_client_among(const struct summary *summary, const struct list *processes)
{
	const struct holder *client;
	const struct party *process;

	list_for_each(client, &summary->clients)
		list_for_each(process, processes)
			if (client->pid == process->pid)
				return true;
	return false;
}

/* describe_arena() escapes, and a snapshot has the user's own bytes. */
static const char *typed_name(struct pool *pool, const struct arena *arena)
{
	const char *name = describe_arena(arena);
	size_t length = strlen(name) - strlen(escaped(arena->name));

	if (!arena->unnamed && !arena->foreign)
		name = textf("%.*s%s", (int)length, name, arena->name);
	return pool_strdup(pool, name);
}

static int add_arena(struct pool *pool, const struct scope *scope, const struct store *users,
		     uint64_t id, struct patience *patience, struct snapshot *snapshot)
{
	struct summary *summary = pool_new(pool, struct summary);
	struct store *store = pool_new(pool, struct store);
	int err = query_summary(pool, id, patience, summary);
	const struct holder *queue;
	const struct group *group;
	struct list groups;

	if (err || (users && !has_client_among(summary, &users->processes)))
		return err;
	*store = (struct store){
		.kind = STORE_ARENA,
		.id = id,
		.name = typed_name(pool, &summary->arena),
		.can_spill = summary->arena.spill_dir,
		.peak = summary->arena.peak,
		.limit = limit_of(pool, summary),
		.refusals = summary->arena.refusals,
		.waiters = summary->arena.waiters,
		.summary = summary,
	};
	groups = group_summary(pool, summary, BY_SITE);
	list_for_each(group, &groups)
		list_append(pool, &store->tallies, tally_of(pool, group));
	list_for_each(queue, &summary->queues)
		if (!queue->gone)
			list_append(pool, &store->queues, state_of(pool, queue->queue));
	err = scope->totals_only ? 0 : study_arena(store, patience);
	if (err != -ESTALE)
		finish_store(pool, store, snapshot);
	return err;
}

/* Each request for a missing family makes the kernel run modprobe. */
static bool may_have_module(void)
{
	return !access("/sys/module/objarena", F_OK) || !access("/dev/objarena", F_OK);
}

enum status add_arenas(struct pool *pool, const struct scope *scope, const struct store *users,
		       struct snapshot *snapshot)
{
	static bool found_missing;
	struct patience *patience = patience_new(pool, scope->arena);
	enum status status = STATUS_DONE;
	const struct arena *arena;
	struct list arenas;
	int err;

	if (found_missing && !may_have_module())
		return STATUS_DONE;
	err = query_arenas(pool, &arenas);
	found_missing = err == -ENODEV || (err && !may_have_module());
	if (found_missing)
		return STATUS_DONE;
	if (err) {
		complain("cannot list arenas: %s", query_error(err));
		return STATUS_IN_PART;
	}
	list_for_each(arena, &arenas) {
		if (scope->arena && scope->arena != arena->id)
			continue;
		err = add_arena(pool, scope, users, arena->id, patience, snapshot);
		if (err && err != -ESTALE) {
			complain("cannot read arena '%s': %s", describe_arena(arena),
				 query_error(err));
			status = STATUS_IN_PART;
		}
	}
	return status;
}

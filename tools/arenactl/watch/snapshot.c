// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/param.h>

#include "base/cgroup.h"
#include "base/clock.h"
#include "base/kernel_file.h"
#include "model/group.h"
#include "watch/sources.h"

/* Further stacks of a site share one branch, which has no frames. */
#define MOST_BRANCHES 32

void tighten(struct limit *limit, struct limit other)
{
	if (other.allowed && (!limit->kind || limit_room(&other) < limit_room(limit)))
		*limit = other;
}

void tighten_by_host(struct pool *pool, struct limit *limit)
{
	const char *text = read_kernel_file(pool, "/proc/meminfo");
	uint64_t total, available;

	if (find_number(text, "MemTotal:", &total) &&
	    find_number(text, "MemAvailable:", &available))
		tighten(limit, (struct limit){ LIMIT_HOST, total, total - MIN(total, available) });
}

void tighten_by_cgroup(struct pool *pool, struct limit *limit, const char *path)
{
	struct cgroup_memory memory;

	if (*path && cgroup_read_tightest(pool, path, &memory) && memory.limit)
		tighten(limit, (struct limit){ LIMIT_CGROUP, memory.limit,
					       memory.limit - cgroup_room(&memory) });
}

void add_branch(struct pool *pool, struct tally *tally, const char *stack, uint64_t bytes)
{
	struct branch *branch;

	list_for_each(branch, &tally->branches) {
		if (!strcmp(branch->stack, stack)) {
			branch->bytes += bytes;
			return;
		}
	}
	if (*stack && tally->branches.count >= MOST_BRANCHES) {
		add_branch(pool, tally, "", bytes);
		return;
	}
	branch = pool_new(pool, struct branch);
	*branch = (struct branch){ stack, bytes };
	list_append(pool, &tally->branches, branch);
}

#define DEFINE_LARGEST_FIRST(type)                                       \
	static int largest_##type##_first(const void *a, const void *b)  \
	{                                                                \
		return compare_numbers(((const struct type *)b)->bytes,  \
				       ((const struct type *)a)->bytes); \
	}

DEFINE_LARGEST_FIRST(branch)
DEFINE_LARGEST_FIRST(keeper)
DEFINE_LARGEST_FIRST(party)
DEFINE_LARGEST_FIRST(queue_state)
DEFINE_LARGEST_FIRST(store)
DEFINE_LARGEST_FIRST(tally)

void finish_store(struct pool *pool, struct store *store, struct snapshot *snapshot)
{
	struct tally *tally;

	list_for_each(tally, &store->tallies) {
		list_sort(&tally->owners, largest_party_first);
		list_sort(&tally->keepers, largest_keeper_first);
		list_sort(&tally->branches, largest_branch_first);
		if (tally->branches.count)
			tally->site.stack = ((struct branch *)tally->branches.items[0])->stack;
		tally->store = store;
		store->bytes += tally->bytes;
		store->spilled += tally->spilled;
	}
	list_sort(&store->tallies, largest_tally_first);
	list_sort(&store->queues, largest_queue_state_first);
	list_sort(&store->processes, largest_party_first);
	list_append(pool, &snapshot->stores, store);
}

enum status snapshot_take(struct pool *pool, const struct scope *scope, struct snapshot *snapshot)
{
	enum status status = STATUS_DONE;

	*snapshot = (struct snapshot){ .wall_ns = wall_clock_ns(), .clock_ns = monotonic_ns() };
	if (!scope->arena)
		add_runs(pool, scope, snapshot);
	if (!scope->run)
		status = add_arenas(pool, scope, NULL, snapshot);
	else if (snapshot->stores.count)
		status = add_arenas(pool, scope, snapshot->stores.items[0], snapshot);
	if (status)
		list_append(pool, &snapshot->unseen, "an arena could not be read");
	list_sort(&snapshot->stores, largest_store_first);
	return status;
}

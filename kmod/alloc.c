// SPDX-License-Identifier: GPL-2.0
/* Allocation: admitting a request, or making it wait, and then giving its region every page. */

#include "alloc.h"
#include "arena.h"
#include "client.h"
#include "folio.h"
#include "hold.h"
#include "pagecache.h"
#include "region.h"
#include "room.h"
#include "wait.h"
#include "warm.h"

#include <linux/sched/signal.h>

/* Nothing tells the module when a cgroup has room again. */
#define MEMORY_POLL_NS (50 * NSEC_PER_MSEC)

struct request {
	struct objarena_ioc_alloc *call;
	struct oa_client *client;
	struct oa_arena *arena;
	struct oa_line *line;
	unsigned long pages;
	int zone;
	enum objarena_ioc_when_full when_full;
	struct oa_waiter waiter;
	struct oa_demand demand;
	unsigned int tries;
};

static int check_call(const struct objarena_ioc_alloc *call)
{
	bool slab = call->flags & OBJARENA_IOC_ALLOC_SLAB;

	if (call->when_full > OBJARENA_IOC_FULL_SPILL || (call->slot_size && !slab) ||
	    call->alignment & (call->alignment - 1) || call->block.reserved ||
	    call->refusal.reserved)
		return -EINVAL;
	if (call->alignment > (slab ? OBJARENA_SLAB_ALIGN : OBJARENA_ALIGN_MAX) ||
	    (slab && call->length > OBJARENA_SLAB_MAX))
		return -ERANGE;
	return 0;
}

static int choose_zone(const struct objarena_ioc_alloc *call, unsigned long pages)
{
	if (call->flags & OBJARENA_IOC_ALLOC_SLAB)
		return OA_ZONE_SLAB;
	return pages >= OA_CHUNK_PAGES || call->alignment > SZ_16K ? OA_ZONE_HUGE : OA_ZONE_SMALL;
}

static struct list_head *budget_line(const struct request *request)
{
	bool spills = request->when_full == OBJARENA_IOC_FULL_SPILL;

	return &request->arena->room_lines[spills ? OA_LINE_SPILL : OA_LINE_WAIT];
}

static struct oa_region *new_region(struct request *request)
{
	struct oa_arena *arena = request->arena;
	struct oa_region *region;

	region = oa_region_new(arena, request->zone, request->pages, request->line->cgroup);
	if (region == ERR_PTR(-ENOMEM))
		oa_blame_memory(request->line->cgroup->memcg, request->pages,
				&request->call->refusal);
	if (region != ERR_PTR(-ENOSPC))
		return region;
	if (oa_quarantine_review(arena) || oa_warm_evict(arena, NULL, ULONG_MAX))
		return ERR_PTR(oa_arena_yield_killable(arena) ?: -EAGAIN);
	oa_refuse(&request->call->refusal, OBJARENA_LIMIT_ADDRESS_SPACE,
		  arena->zones[request->zone].end - arena->zones[request->zone].start,
		  arena->totals.resident + arena->totals.spilled);
	return ERR_PTR(-ENOMEM);
}

/* Returns a region to fill, which may be warm. Errors are those of oa_room_make(). */
static struct oa_region *admit(struct request *request)
{
	struct objarena_ioc_refusal *refusal = &request->call->refusal;
	struct oa_cgroup *cgroup = request->line->cgroup;
	unsigned long pages = request->pages;
	struct oa_region *warm;
	int err;

	if (!oa_quota_fits(request->line, pages, refusal) ||
	    !oa_budget_fits(request->arena, pages, refusal))
		return ERR_PTR(-ENOMEM);
	/* A call that would rather fail than wait does not queue either. */
	if (request->when_full != OBJARENA_IOC_FULL_FAIL &&
	    !oa_waiter_is_next(&request->waiter, budget_line(request)))
		return ERR_PTR(-ENOMEM);

	warm = oa_warm_find(cgroup, request->zone, pages);
	err = oa_room_make(cgroup, pages - (warm ? min(pages, warm->pages) : 0), &request->tries,
			   refusal);
	if (err)
		return ERR_PTR(err);
	if (!warm)
		return new_region(request);
	oa_warm_take(request->arena, warm);
	return warm;
}

/* Drops the pages from @end up, and the rest of a folio that crosses it. Returns the new end. */
static pgoff_t cut_pages(struct address_space *mapping, struct oa_region *region, pgoff_t end)
{
	struct folio *folio;

	if (end >= oa_region_end(region))
		return oa_region_end(region);
	folio = oa_folio_get(mapping, end);
	if (folio) {
		end = folio->index;
		folio_put(folio);
	}
	oa_pagecache_discard(mapping, end, oa_region_end(region));
	return end;
}

/* Runs without the lock, and takes the pages that it charges off @promised. */
static int populate(struct address_space *mapping, struct oa_region *region, pgoff_t end,
		    unsigned long *promised, struct objarena_ioc_refusal *refusal)
{
	pgoff_t index = cut_pages(mapping, region, end);
	struct oa_cgroup *cgroup = region->cgroup;
	int err = 0;

	while (index < end && !err) {
		struct folio *folio = oa_folio_add(mapping, index, end, cgroup->memcg,
						   OA_EFFORT_POLITE, true, refusal);
		unsigned long kept;

		if (!folio) {
			err = -ENOMEM;
			break;
		}
		kept = min_t(unsigned long, *promised, folio_nr_pages(folio));
		*promised -= kept;
		atomic_long_sub(kept, &cgroup->promised);
		index = oa_folio_end(folio);
		folio_put(folio);
		err = fatal_signal_pending(current) ? -EINTR : 0;
		cond_resched();
	}
	/* A folio that waits in this CPU's batch would look busy from any other. */
	oa_folio_drain_local();
	return err;
}

/* For a region that has lost its pages again. */
static void cancel_fill(struct oa_arena *arena, void *object)
{
	struct oa_region *region = object;

	arena->reserved -= region->pages;
	oa_quota_add(region->line, -region->pages);
	oa_region_free(arena, region);
	oa_arena_wake(arena);
}

/* Drops the lock. Frees the region if it fails. */
static int fill(struct request *request, struct oa_region *region)
{
	unsigned long promised = request->pages - min(request->pages, region->pages);
	pgoff_t start = oa_region_start(region), end = start + request->pages;
	struct oa_arena *arena = request->arena;
	int err;

	region->line = request->line;
	arena->reserved += request->pages;
	atomic_long_add(promised, &region->cgroup->promised);
	oa_arena_unlock(arena);

	err = populate(arena->mapping, region, end, &promised, &request->call->refusal);
	atomic_long_sub(promised, &region->cgroup->promised);
	region->pages = request->pages;

	err = err ?: oa_arena_lock_killable(arena);
	if (!err && !request->client->holder.gone) {
		arena->reserved -= request->pages;
		return 0;
	}
	oa_arena_unlock_if_held(arena);
	oa_pagecache_discard(arena->mapping, start, end);
	err = oa_arena_lock_killable(arena) ?: err ?: -ENOTCONN;
	oa_errand_undo(arena, cancel_fill, region);
	return err;
}

static int hand_over(struct request *request, struct oa_region *region, bool zeroed)
{
	struct objarena_ioc_alloc *call = request->call;
	struct oa_line *line = request->line;
	struct oa_hold *hold;

	line->users++;
	oa_region_publish(request->arena, region, line, call->length, call->slot_size);
	hold = oa_hold_new(&region->whole, &request->client->holder, line->site,
			   OBJARENA_HOLD_CLIENT, true);
	if (IS_ERR(hold)) {
		oa_region_retire(request->arena, region);
		oa_blame_memory(line->cgroup->memcg, 1, &call->refusal);
		return PTR_ERR(hold);
	}
	oa_hold_describe(hold, &call->block);
	call->block.flags |= zeroed ? OBJARENA_IOC_BLOCK_ZEROED : 0;
	oa_autospill_grown(request->arena);
	return 0;
}

static int try_once(struct request *request)
{
	struct oa_region *region;
	bool zeroed;
	int err = 0;

	if (request->client->holder.gone)
		return -ENOTCONN;
	region = admit(request);
	if (IS_ERR(region))
		return PTR_ERR(region);
	oa_waiter_leave(&request->waiter);
	oa_demand_withdraw(&request->demand);
	oa_quota_add(request->line, request->pages);

	zeroed = !region->pages;
	if (region->pages != request->pages)
		err = fill(request, region);
	return err ?: hand_over(request, region, zeroed);
}

static bool is_quota(enum objarena_limit limit)
{
	return limit == OBJARENA_LIMIT_CLIENT_QUOTA || limit == OBJARENA_LIMIT_TAG_QUOTA;
}

/* Returns 0 when it is time to try again. */
static int wait_for_room(struct request *request)
{
	struct objarena_ioc_refusal *refusal = &request->call->refusal;
	bool spills = request->when_full == OBJARENA_IOC_FULL_SPILL;
	bool for_budget = refusal->limit == OBJARENA_LIMIT_BUDGET;
	struct list_head *line = &request->arena->room_lines[OA_LINE_OWN_LIMIT];

	if (request->client->holder.gone)
		return -ENOTCONN;
	if (request->when_full == OBJARENA_IOC_FULL_FAIL ||
	    request->pages > oa_pages(refusal->allowed))
		return -ENOMEM;
	/* Spilled pages count against these too. */
	if (spills && (is_quota(refusal->limit) || refusal->limit == OBJARENA_LIMIT_ADDRESS_SPACE))
		return -ENOMEM;
	if (request->demand.refusal.limit) {
		*refusal = request->demand.refusal;
		return -ENOMEM;
	}

	if (for_budget)
		line = budget_line(request);
	oa_waiter_join(&request->waiter, line);
	if (spills && (!for_budget || oa_waiter_is_next(&request->waiter, line)))
		oa_demand_post(&request->demand, request->arena, OA_DEMAND_BUDGET,
			       request->line->cgroup, request->pages);
	return oa_waiter_sleep(&request->waiter,
			       for_budget || is_quota(refusal->limit) ? U64_MAX : MEMORY_POLL_NS);
}

static void log_outcome(struct request *request, int err)
{
	bool refused = err == -ENOMEM || err == -ETIMEDOUT;

	if (!refused && err != -EINPROGRESS) {
		request->call->refusal = (struct objarena_ioc_refusal){};
		return;
	}
	if (refused && (request->call->flags & OBJARENA_IOC_ALLOC_TENTATIVE))
		return;
	request->arena->refusals += refused;
	oa_event_log(request->arena,
		     &(struct oa_event_facts){
			     .kind = refused ? OBJARENA_EVENT_REFUSED : OBJARENA_EVENT_LONG_WAIT,
			     .holder = &request->client->holder,
			     .site = request->line->site,
			     .bytes = request->call->length,
			     .count = 1,
			     .refusal = request->call->refusal,
		     });
}

static int serve(struct request *request)
{
	int err;

	do {
		err = try_once(request);
		if (err == -ENOMEM)
			err = wait_for_room(request) ?: -EAGAIN;
	} while (err == -EAGAIN);

	oa_waiter_leave(&request->waiter);
	oa_demand_withdraw(&request->demand);
	if (!oa_arena_held(request->arena))
		return err;
	request->arena->wait_ns += request->waiter.slept;
	log_outcome(request, err);
	return err;
}

static struct oa_line *line_of_caller(struct oa_client *client, struct oa_site *site)
{
	struct oa_cgroup *cgroup = oa_cgroup_current(client->holder.arena, client->cgroup);

	if (!cgroup)
		return NULL;
	oa_cgroup_put(client->cgroup);
	client->cgroup = cgroup;
	return oa_line_get(client, site, cgroup);
}

static void put_line(struct oa_arena *arena, void *line)
{
	oa_line_put(line);
}

long oa_ioctl_alloc(struct oa_client *client, void *argument)
{
	struct objarena_ioc_alloc *call = argument;
	struct oa_site *site = oa_client_site(client, call->site);
	struct oa_arena *arena = client->holder.arena;
	struct request request = { .call = call, .client = client, .arena = arena };
	int err = check_call(call);

	if (err)
		return err;
	if (call->wait.timeout_ms == OBJARENA_IOC_WAIT_DEFAULT)
		call->wait.timeout_ms = arena->wait_timeout_ms;
	err = oa_waiter_init(&request.waiter, arena, &call->wait);
	if (err)
		return err;
	err = site ? oa_account_check(&arena->account, OA_HOLDS) : -ESTALE;
	if (err)
		return err;

	request.pages = max(oa_pages(call->length), 1UL);
	request.zone = choose_zone(call, request.pages);
	request.when_full = call->when_full ?: arena->when_full;
	request.line = line_of_caller(client, site);
	if (!request.line) {
		oa_blame_memory(client->cgroup->memcg, request.pages, &call->refusal);
		return -ENOMEM;
	}
	err = serve(&request);
	oa_errand_undo(arena, put_line, request.line);
	return err;
}

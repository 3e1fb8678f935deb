// SPDX-License-Identifier: GPL-2.0
/*
 * The arena's own spiller. It serves first those who wait, then a cgroup that nears its limit, and
 * then works ahead: from seven eighths of the budget down to three quarters.
 */

#include "autospill.h"
#include "arena.h"
#include "cgroup.h"
#include "sweep.h"
#include "wait.h"
#include "warm.h"

#define REST_NS NSEC_PER_SEC
/* The spiller starts this far short of the point at which a cgroup refuses allocations. */
#define CGROUP_LEAD oa_pages(SZ_8M)
/* Of 50 ms each: for pages that are on their way in or out, and may then be spilled or free. */
#define MAX_WAITS_FOR_OTHERS 200

/* Of memory, or else of the budget, for which the shortfall has only its pages. */
struct need {
	struct oa_shortfall shortfall;
	bool spares_recent;
	bool for_touch;
	bool demanded; /* or else the spiller works ahead */
};

static bool is_of_memory(const struct need *need)
{
	return need->shortfall.refusal.limit;
}

static bool memory_need(struct oa_cgroup *cgroup, unsigned long pages, struct need *need)
{
	*need = (struct need){};
	return !oa_cgroup_has_room(cgroup, pages, &need->shortfall);
}

static bool demand_need(struct oa_arena *arena, const struct oa_demand *demand, struct need *need)
{
	long excess = oa_arena_excess(arena, demand->pages);

	if (demand->refusal.limit)
		return false;
	if (demand->kind == OA_DEMAND_BUDGET && excess > 0) {
		*need = (struct need){ .shortfall.pages = excess };
		return true;
	}
	if (!memory_need(demand->cgroup, demand->pages, need))
		return false;
	need->for_touch = demand->kind == OA_DEMAND_TOUCH;
	return true;
}

/* A working set that merely fills the budget is left alone, or it would go out and in for ever. */
static bool watermark_need(struct oa_arena *arena, struct need *need)
{
	unsigned long used = oa_arena_taken(arena), budget = arena->budget;

	if (used <= budget - budget / 8)
		return false;
	*need = (struct need){ .shortfall.pages = used - (budget - budget / 4),
			       .spares_recent = used <= budget && !arena->autospill.grown };
	return true;
}

static void get_limit(struct need *need)
{
	if (need->shortfall.memcg)
		css_get(&need->shortfall.memcg->css);
}

static bool find_demand_need(struct oa_arena *arena, struct need *need)
{
	struct oa_demand *demand;
	bool found = false;

	spin_lock(&arena->autospill.lock);
	list_for_each_entry(demand, &arena->autospill.demands, link) {
		found = demand_need(arena, demand, need);
		if (found) {
			need->demanded = true;
			get_limit(need);
			break;
		}
	}
	spin_unlock(&arena->autospill.lock);
	return found;
}

/* If there is one, the caller gets a reference to the cgroup of its shortfall. */
static bool find_need(struct oa_arena *arena, struct need *need)
{
	struct oa_cgroup *cgroup;
	unsigned long slot;

	if (arena->ended)
		return false;
	if (find_demand_need(arena, need))
		return true;
	if (arena->when_full != OBJARENA_IOC_FULL_SPILL || oa_now() < arena->autospill.rest_until)
		return false;
	xa_for_each(&arena->cgroups, slot, cgroup) {
		if (cgroup->charged && memory_need(cgroup, CGROUP_LEAD, need)) {
			get_limit(need);
			return true;
		}
	}
	return watermark_need(arena, need);
}

static void refuse_demands(struct oa_arena *arena, const struct need *unmet,
			   const struct oa_outcome *outcome)
{
	struct oa_demand *demand;
	struct need need;

	spin_lock(&arena->autospill.lock);
	list_for_each_entry(demand, &arena->autospill.demands, link) {
		if (!demand_need(arena, demand, &need) || need.for_touch != unmet->for_touch ||
		    is_of_memory(&need) != is_of_memory(unmet) ||
		    need.shortfall.memcg != unmet->shortfall.memcg)
			continue;
		if (outcome->refusal.limit)
			demand->refusal = outcome->refusal;
		else if (outcome->error)
			oa_refuse(&demand->refusal, OBJARENA_LIMIT_SPILL_ERROR, 0, 0);
		else if (is_of_memory(&need))
			demand->refusal = need.shortfall.refusal;
		else
			oa_refuse(&demand->refusal, OBJARENA_LIMIT_UNSPILLABLE, arena->budget,
				  oa_arena_taken(arena));
	}
	spin_unlock(&arena->autospill.lock);
	oa_arena_wake(arena);
}

/* Nobody need be waiting for this sweep, so the first one that finds no space says so itself. */
static void log_sweep(struct oa_arena *arena, const struct oa_sweep *sweep)
{
	const struct objarena_ioc_refusal *refusal = &sweep->outcome.refusal;
	bool lacks_space = oa_sweep_lacks_space(sweep);
	bool is_news = lacks_space && !arena->autospill.out_of_space;

	if (sweep->outcome.moved || is_news)
		oa_sweep_log(sweep, OBJARENA_EVENT_AUTO_SPILL);
	if (is_news && refusal->limit == OBJARENA_LIMIT_DISK)
		pr_notice_ratelimited(
			"arena " OA_TEXT
			" cannot spill: its disk has %llu MiB in use, of %llu that spill may fill\n",
			(int)strlen(arena->name), arena->name, refusal->used / SZ_1M,
			refusal->allowed / SZ_1M);
	if (lacks_space || sweep->outcome.written)
		arena->autospill.out_of_space = lacks_space;
}

/* Returns whether the arena is worth another look at once. */
static bool sweep_for(struct oa_arena *arena, const struct need *need, unsigned int *waits)
{
	struct oa_sweep sweep = {
		.arena = arena,
		.scope = { .kind = OBJARENA_JOB_SPILL,
			   .under = need->shortfall.memcg,
			   .spares_recent = need->spares_recent },
		.for_touch = need->for_touch,
		.spares_token = need->for_touch || !need->demanded,
		/* Each sweep walks every region, so it has to be worth it. */
		.goal = max(need->shortfall.pages,
			    min(arena->budget / 16, arena->totals.resident / 16UL)),
	};
	u64 last_id = arena->last_region_id, restored = arena->spill.restored;

	arena->autospill.grown = false;
	arena->autospill.sweep = &sweep;
	oa_sweep_run(&sweep);
	arena->autospill.sweep = NULL;
	log_sweep(arena, &sweep);
	if (sweep.outcome.moved) {
		*waits = 0;
		return true;
	}
	if (!oa_sweep_is_stopped(&sweep) && !sweep.outcome.error && !need->spares_recent &&
	    (arena->reserved || arena->spill.writers || arena->dying ||
	     arena->last_region_id != last_id || arena->spill.restored != restored) &&
	    ++*waits <= MAX_WAITS_FOR_OTHERS) {
		oa_arena_unlock(arena);
		schedule_timeout_idle(HZ / 20);
		oa_arena_lock(arena);
		return true;
	}
	/* A demand that came during work ahead gets a sweep of its own, which spares less. */
	if (need->demanded)
		refuse_demands(arena, need, &sweep.outcome);
	return false;
}

/* Warm pages go before any that are in use, also those of other arenas. May drop the lock. */
static bool evict_warm(struct oa_arena *arena, const struct need *need)
{
	const struct oa_shortfall *shortfall = &need->shortfall;

	return oa_warm_evict(arena, shortfall->memcg, shortfall->pages) ||
	       oa_warm_evict_everywhere(arena, shortfall) || arena->ended;
}

static void run_spiller(struct work_struct *work)
{
	struct oa_arena *arena = container_of(work, struct oa_arena, autospill.work);
	unsigned int waits = 0;
	struct need need;

	oa_arena_lock_in_worker(arena);
	while (find_need(arena, &need)) {
		if (!(is_of_memory(&need) && evict_warm(arena, &need)) &&
		    !sweep_for(arena, &need, &waits))
			arena->autospill.rest_until = oa_now() + REST_NS;
		mem_cgroup_put(need.shortfall.memcg);
		oa_arena_yield(arena);
	}
	WRITE_ONCE(arena->autospill.running, false);
	oa_arena_wake(arena);
	oa_arena_unlock_in_worker(arena);
}

void oa_autospill_init(struct oa_autospill *autospill)
{
	INIT_WORK(&autospill->work, run_spiller);
	spin_lock_init(&autospill->lock);
	INIT_LIST_HEAD(&autospill->demands);
}

/* Does not sleep. */
void oa_autospill_check(struct oa_arena *arena)
{
	struct need need;

	lockdep_assert_held(&arena->lock);
	if (arena->autospill.running || !find_need(arena, &need))
		return;
	mem_cgroup_put(need.shortfall.memcg);
	WRITE_ONCE(arena->autospill.running, true);
	queue_work(arena->workers, &arena->autospill.work);
}

void oa_autospill_grown(struct oa_arena *arena)
{
	if (arena->when_full != OBJARENA_IOC_FULL_SPILL)
		return;
	arena->autospill.grown = true;
	oa_autospill_check(arena);
}

void oa_autospill_cancel(struct oa_arena *arena)
{
	if (arena->autospill.sweep)
		WRITE_ONCE(arena->autospill.sweep->lease.cancelled, true);
}

/* The caller has the lock of @cgroup's arena. It may post again, to the same @arena. */
void oa_demand_post(struct oa_demand *demand, struct oa_arena *arena, enum oa_demand_kind kind,
		    struct oa_cgroup *cgroup, unsigned long pages)
{
	spin_lock(&arena->autospill.lock);
	if (!demand->arena)
		list_add_tail(&demand->link, &arena->autospill.demands);
	demand->arena = arena;
	demand->kind = kind;
	demand->cgroup = cgroup;
	demand->pages = pages;
	spin_unlock(&arena->autospill.lock);
	if (arena == cgroup->arena)
		oa_autospill_check(arena);
	else
		oa_errands_wake(arena);
}

/* Needs no arena's lock. */
void oa_demand_withdraw(struct oa_demand *demand)
{
	struct oa_arena *arena = demand->arena;

	if (!arena)
		return;
	spin_lock(&arena->autospill.lock);
	list_del(&demand->link);
	spin_unlock(&arena->autospill.lock);
	*demand = (struct oa_demand){};
}

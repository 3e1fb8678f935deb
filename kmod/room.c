// SPDX-License-Identifier: GPL-2.0
/* Whether more pages may become resident, and giving up warm pages so that they may. */

#include "room.h"
#include "arena.h"
#include "wait.h"
#include "warm.h"

/* Pages on their way out are worth a second's wait, but a write that is stuck can keep them. */
#define DYING_WAIT (HZ / 20)
#define DYING_TRIES 20

/* Whether @pages more would fit once the warm pages have gone. */
bool oa_budget_fits(const struct oa_arena *arena, unsigned long pages,
		    struct objarena_ioc_refusal *refusal)
{
	oa_refuse(refusal, OBJARENA_LIMIT_BUDGET, arena->budget, oa_arena_taken(arena));
	return oa_arena_excess(arena, pages) <= 0;
}

static int let_pages_go(struct oa_arena *arena, unsigned int *tries)
{
	unsigned long started = jiffies;
	int err;

	if (!list_empty(&arena->dead_regions))
		return oa_arena_yield_killable(arena) ?: -EAGAIN;
	if (!arena->dying || *tries >= DYING_TRIES)
		return -ENOMEM;
	err = oa_wait_for_pages(arena, DYING_WAIT);
	*tries += time_after(jiffies, started);
	return err ?: -EAGAIN;
}

static int make_headroom(struct oa_arena *arena, const struct oa_shortfall *shortfall,
			 unsigned int *tries)
{
	long evicted;

	if (oa_warm_evict(arena, shortfall->memcg, shortfall->pages) ||
	    (arena->dying && *tries < DYING_TRIES))
		return let_pages_go(arena, tries);
	evicted = oa_warm_evict_everywhere(arena, shortfall);
	if (evicted < 0)
		return evicted;
	return evicted ? -EAGAIN : -ENOMEM;
}

/*
 * Returns 0, without having dropped the lock, if @pages more fit the budget and the limits of
 * @cgroup and of the user. Else it may have dropped the lock, and returns -EAGAIN if that has made
 * room, -ENOMEM with a @refusal, or -EINTR. The caller starts with @tries at 0.
 */
int oa_room_make(struct oa_cgroup *cgroup, unsigned long pages, unsigned int *tries,
		 struct objarena_ioc_refusal *refusal)
{
	struct oa_arena *arena = cgroup->arena;
	struct oa_shortfall shortfall;

	if (!oa_budget_fits(arena, pages, refusal))
		return -ENOMEM;
	if (oa_arena_excess(arena, pages + arena->warm) > 0) {
		oa_warm_fit(arena, pages);
		return let_pages_go(arena, tries);
	}
	if (!pages)
		return 0;
	while (oa_cgroup_has_room(cgroup, pages, &shortfall))
		if (oa_account_try_resident(&arena->account, oa_arena_committed(arena) + pages))
			return 0;
	*refusal = shortfall.refusal;
	return make_headroom(arena, &shortfall, tries);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Room for a touch of a spilled page, near the limit of a cgroup, a user or the host. The arenas that
 * fill that limit take turns to spill for it, so that an idle one gives way to one that is in use.
 */

#include "relief.h"
#include "access.h"
#include "arena.h"
#include "cgroup.h"
#include "registry.h"
#include "wait.h"

/* A spill that frees nothing for this long may be waiting for the very task that waits for it. */
#define PATIENCE (5 * HZ)

#define TOKEN_NS (2 * NSEC_PER_SEC)
#define TOUCHES_A_TURN 16

/* Without the arena's lock: a record is freed only after it has left the table. */
static bool has_pages_under(struct oa_arena *arena, struct mem_cgroup *limit)
{
	struct oa_cgroup *cgroup;
	unsigned long slot;

	xa_lock(&arena->cgroups);
	xa_for_each(&arena->cgroups, slot, cgroup)
		if ((READ_ONCE(cgroup->charged) || READ_ONCE(cgroup->reads)) &&
		    (!limit || mem_cgroup_is_descendant(cgroup->memcg, limit)))
			break;
	xa_unlock(&arena->cgroups);
	return cgroup;
}

/* Nobody has a stranger's arena spilled, nor another container's unless they share the cgroup. */
static bool can_help(struct oa_arena *arena, const struct oa_arena *needy,
		     const struct oa_shortfall *shortfall)
{
	bool same_user = arena->account.user == needy->account.user;
	bool related = shortfall->memcg ? same_user || oa_is_owner(arena) :
					  same_user && arena->ipc_ns == needy->ipc_ns;

	return related && !READ_ONCE(arena->ended) && has_pages_under(arena, shortfall->memcg);
}

/* Returns a reference to the next arena of the round, or NULL at its end. */
static struct oa_arena *next_arena(struct oa_relief *relief)
{
	struct oa_arena *arena = oa_registry_next(relief->reached_id);

	if (!arena && !relief->wrapped) {
		relief->wrapped = true;
		arena = oa_registry_next(0);
	}
	if (!arena)
		return NULL;
	if (relief->wrapped && arena->id > relief->last_id) {
		oa_arena_put(arena);
		return NULL;
	}
	relief->reached_id = arena->id;
	return arena;
}

static void stop_asking(struct oa_relief *relief)
{
	oa_demand_withdraw(&relief->demand);
	if (relief->asked)
		oa_arena_put(relief->asked);
	relief->asked = NULL;
}

static void start_patience(struct oa_relief *relief)
{
	relief->evicted = READ_ONCE(relief->asked->spill.evicted);
	relief->deadline = jiffies + PATIENCE;
}

static bool is_worth_waiting(struct oa_relief *relief)
{
	if (READ_ONCE(relief->asked->spill.evicted) != relief->evicted)
		start_patience(relief);
	return !READ_ONCE(relief->demand.refusal.limit) && time_before(jiffies, relief->deadline);
}

/* Returns whether any arena is left to ask. */
static bool choose_arena(struct oa_relief *relief, struct oa_arena *needy,
			 const struct oa_shortfall *shortfall)
{
	if (!relief->begun) {
		relief->begun = true;
		relief->last_id = needy->last_asked_id;
		relief->reached_id = needy->last_asked_id;
	}
	while (!relief->asked || !can_help(relief->asked, needy, shortfall) ||
	       !is_worth_waiting(relief)) {
		stop_asking(relief);
		relief->asked = next_arena(relief);
		if (!relief->asked)
			return false;
		start_patience(relief);
		cond_resched();
	}
	needy->last_asked_id = relief->asked->id;
	return true;
}

/*
 * Has pages spilled, so that @payer gets room for @pages. Drops the lock of @payer's arena, and returns
 * -EAGAIN after a wait, or -EINTR. Returns -ENOMEM with the lock kept if no arena can spill any more.
 */
int oa_relief_wait(struct oa_relief *relief, struct oa_cgroup *payer, unsigned long pages,
		   const struct oa_shortfall *shortfall)
{
	DEFINE_WAIT_FUNC(entry, woken_wake_function);

	if (!choose_arena(relief, payer->arena, shortfall))
		return -ENOMEM;
	add_wait_queue(&relief->asked->page_wait, &entry);
	oa_demand_post(&relief->demand, relief->asked, OA_DEMAND_TOUCH, payer, pages);
	return oa_wait_on(payer->arena, &entry, &relief->asked->page_wait, HZ / 10) ?: -EAGAIN;
}

/* Needs no lock. The next wait begins a new round. */
void oa_relief_end(struct oa_relief *relief)
{
	stop_asking(relief);
	*relief = (struct oa_relief){};
}

static bool has_chunk(const struct oa_swap_token *token, pgoff_t index)
{
	int i;

	for (i = 0; i < OA_TOKEN_CHUNKS; i++)
		if (token->chunk_ends[i] == oa_chunk_end(index, ULONG_MAX))
			return true;
	return false;
}

/* For each touch of a page that is not resident. */
void oa_swap_token_touch(struct oa_swap_token *token, pgoff_t index)
{
	if (token->touches >= TOUCHES_A_TURN || oa_now() >= token->expiry) {
		token->holder = current->pid;
		token->touches = 0;
	}
	if (token->holder != current->pid)
		return;
	token->touches++;
	oa_swap_token_renew(token);
	if (has_chunk(token, index))
		return;
	token->chunk_ends[token->oldest] = oa_chunk_end(index, ULONG_MAX);
	token->oldest = (token->oldest + 1) % OA_TOKEN_CHUNKS;
}

/* A holder does not lose the token while it waits. */
void oa_swap_token_renew(struct oa_swap_token *token)
{
	if (token->holder == current->pid)
		token->expiry = oa_now() + TOKEN_NS;
}

/* Or an instruction that needs two pages could have each spilled for the other, for ever. */
bool oa_swap_token_spares(const struct oa_swap_token *token, pgoff_t index)
{
	return oa_now() < token->expiry && has_chunk(token, index);
}

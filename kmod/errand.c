// SPDX-License-Identifier: GPL-2.0
/*
 * Work under an arena's lock, for callers who must not wait for it. One thread does all of an arena's
 * errands, so an arena that stays locked cannot fill its user's workqueue.
 */

#include "errand.h"
#include "access.h"
#include "arena.h"
#include "oom.h"

struct undoing {
	struct oa_errand errand;
	struct oa_arena *arena;
	oa_undo_fn *undo;
	void *object;
};

static void run_errands(struct work_struct *work)
{
	struct oa_arena *arena = container_of(work, struct oa_arena, errands.work);
	struct llist_node *posted = llist_reverse_order(llist_del_all(&arena->errands.posted));
	struct oa_errand *errand, *next;

	/* If one of them ends the OOM killer's victim, the log must first say what it held. */
	oa_oom_flush();
	oa_arena_lock_in_worker(arena);
	oa_oom_catch_up(arena);
	llist_for_each_entry_safe(errand, next, posted, link) {
		errand->run(errand);
		oa_arena_yield(arena);
	}
	oa_autospill_check(arena); /* for the demand of a touch in another arena */
	oa_arena_unlock_in_worker(arena);
	oa_arena_put(arena);
}

void oa_errands_init(struct oa_errands *errands)
{
	init_llist_head(&errands->posted);
	INIT_WORK(&errands->work, run_errands);
}

/* These two do not sleep. */
void oa_errands_wake(struct oa_arena *arena)
{
	oa_arena_get(arena);
	if (!queue_work(arena->account.user->workqueue, &arena->errands.work))
		oa_arena_put(arena);
}

void oa_errand_post(struct oa_arena *arena, struct oa_errand *errand, oa_errand_fn *run)
{
	/* An errand can drop the caller's reference, and the worker may be running already. */
	oa_arena_get(arena);
	errand->run = run;
	llist_add(&errand->link, &arena->errands.posted);
	oa_errands_wake(arena);
	oa_arena_put(arena);
}

/*
 * The release of a file can fall to anybody: to a reader of /proc with the last reference to an address
 * space, or to the one worker that closes files for all kernel threads. Only the arena's owner waits
 * for its lock, and not while it exits, when no signal could end the wait. Drops the file's reference
 * to the arena.
 */
void oa_errand_for_close(struct oa_arena *arena, struct oa_errand *errand, oa_errand_fn *run)
{
	if (oa_is_owner(arena) && !(current->flags & (PF_KTHREAD | PF_EXITING)) &&
	    !oa_arena_lock_killable(arena)) {
		run(errand);
		oa_arena_unlock_if_held(arena);
	} else {
		oa_errand_post(arena, errand, run);
	}
	oa_arena_put(arena);
}

static void run_undoing(struct oa_errand *errand)
{
	struct undoing *undoing = container_of(errand, struct undoing, errand);

	undoing->undo(undoing->arena, undoing->object);
	kfree(undoing);
}

/*
 * Calls @undo under the lock: at once, or as an errand if a kill has left the caller without the lock.
 * Errands keep their order. @object must not be on the caller's stack.
 */
void oa_errand_undo(struct oa_arena *arena, oa_undo_fn *undo, void *object)
{
	struct undoing *undoing;

	if (oa_arena_held(arena)) {
		undo(arena, object);
		return;
	}
	undoing = kmalloc(sizeof(*undoing), GFP_KERNEL | __GFP_NOFAIL);
	*undoing = (struct undoing){ .arena = arena, .undo = undo, .object = object };
	oa_errand_post(arena, &undoing->errand, run_undoing);
}

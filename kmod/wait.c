// SPDX-License-Identifier: GPL-2.0
/* Waiting under the arena's lock: fair, resumable lines for callers, and a plain wait for I/O. */

#include "wait.h"
#include "arena.h"

#include <linux/sched/signal.h>
#include <linux/sched/task.h>

#define NOTICE_NS (10 * NSEC_PER_SEC)
#define LONGEST_TIMEOUT_MS (S64_MAX / NSEC_PER_MSEC / 2)
#define SHORTEST_PAUSE_NS (20 * NSEC_PER_USEC)
#define LONGEST_PAUSE_NS NSEC_PER_MSEC

/* Not on the waiter's stack, as one that is killed may exit before it can leave the line. */
struct oa_place {
	struct list_head link;
	struct list_head *line;
	struct oa_arena *arena;
	struct task_struct *task;
	u64 since;
	u64 slept;
	u64 asleep_since;
	bool woken;
};

int oa_waiter_init(struct oa_waiter *waiter, struct oa_arena *arena, struct objarena_ioc_wait *wait)
{
	if (wait->flags & ~OBJARENA_IOC_WAIT_NOTICED)
		return -EOPNOTSUPP;
	if (wait->reserved)
		return -EINVAL;
	if (wait->timeout_ms < OBJARENA_IOC_WAIT_FOREVER ||
	    (wait->since && wait->since > ktime_get_ns()))
		return -ERANGE;
	*waiter = (struct oa_waiter){ .arena = arena, .wait = wait };
	return 0;
}

/* Whether nobody in @line has waited longer. */
bool oa_waiter_is_next(const struct oa_waiter *waiter, const struct list_head *line)
{
	const struct oa_place *first = list_first_entry(line, struct oa_place, link);
	u64 since = waiter->wait->since;

	return list_empty(line) || first == waiter->place || (since && since < first->since);
}

void oa_waiter_join(struct oa_waiter *waiter, struct list_head *line)
{
	struct oa_place *place, *ahead;

	if (waiter->place && waiter->place->line == line)
		return;
	oa_waiter_leave(waiter);
	if (!waiter->wait->since)
		waiter->wait->since = ktime_get_ns();
	place = kmalloc(sizeof(*place), GFP_KERNEL | __GFP_NOFAIL);
	*place = (struct oa_place){ .line = line,
				    .arena = waiter->arena,
				    .task = get_task_struct(current),
				    .since = waiter->wait->since,
				    .slept = waiter->slept };
	list_for_each_entry_reverse(ahead, line, link)
		if (ahead->since <= place->since)
			break;
	list_add(&place->link, &ahead->link);
	waiter->place = place;
}

/* Only the first of a line is woken, so it passes the turn on. */
static void free_place(struct oa_arena *arena, void *object)
{
	struct oa_place *place = object;
	bool was_first = list_is_first(&place->link, place->line);

	list_del(&place->link);
	if (was_first)
		oa_wake_first(place->line);
	put_task_struct(place->task);
	kfree(place);
}

/* Also for a caller that has lost the lock. */
void oa_waiter_leave(struct oa_waiter *waiter)
{
	if (waiter->place)
		oa_errand_undo(waiter->arena, free_place, waiter->place);
	waiter->place = NULL;
}

/*
 * Drops the lock and sleeps, in the line that @waiter has joined, for at most @longest_ns. Returns 0
 * when the caller should look again, -EINPROGRESS once when the wait has become long, and -EINTR if the
 * caller was killed.
 */
int oa_waiter_sleep(struct oa_waiter *waiter, u64 longest_ns)
{
	struct objarena_ioc_wait *wait = waiter->wait;
	struct oa_arena *arena = waiter->arena;
	struct oa_place *place = waiter->place;
	u64 now = ktime_get_ns(), waited = now - wait->since;
	ktime_t timeout;

	if (wait->timeout_ms >= 0 && wait->timeout_ms < LONGEST_TIMEOUT_MS) {
		u64 allowed = wait->timeout_ms * NSEC_PER_MSEC;

		if (waited >= allowed)
			return -ETIMEDOUT;
		longest_ns = min(longest_ns, allowed - waited);
	}
	if (!waiter->quiet && !(wait->flags & OBJARENA_IOC_WAIT_NOTICED)) {
		if (waited >= NOTICE_NS) {
			wait->flags |= OBJARENA_IOC_WAIT_NOTICED;
			return -EINPROGRESS;
		}
		longest_ns = min_t(u64, longest_ns, NOTICE_NS - waited);
	}
	if (signal_pending(current))
		return -ERESTARTSYS;

	place->woken = false;
	place->asleep_since = now;
	oa_arena_unlock(arena);

	timeout = ns_to_ktime(min_t(u64, longest_ns, KTIME_MAX));
	set_current_state(TASK_INTERRUPTIBLE);
	if (!READ_ONCE(place->woken))
		schedule_hrtimeout_range(longest_ns == U64_MAX ? NULL : &timeout,
					 current->timer_slack_ns, HRTIMER_MODE_REL);
	__set_current_state(TASK_RUNNING);

	if (oa_arena_lock_killable(arena))
		return -EINTR;
	waiter->slept += ktime_get_ns() - now;
	place->slept = waiter->slept;
	place->asleep_since = 0;
	return 0;
}

/* How long those in @line have slept in their present calls. */
u64 oa_line_sleep_ns(const struct list_head *line)
{
	const struct oa_place *place;
	u64 now = ktime_get_ns(), total = 0;

	list_for_each_entry(place, line, link)
		total += place->slept + (place->asleep_since ? now - place->asleep_since : 0);
	return total;
}

static void wake(struct oa_place *place)
{
	if (place->woken)
		return;
	WRITE_ONCE(place->woken, true);
	if (place->arena->to_wake)
		wake_up_process(place->task);
	else
		place->arena->to_wake = get_task_struct(place->task);
}

void oa_wake_first(struct list_head *line)
{
	if (!list_empty(line))
		wake(list_first_entry(line, struct oa_place, link));
}

void oa_wake_all(struct list_head *line)
{
	struct oa_place *place;

	list_for_each_entry(place, line, link)
		wake(place);
}

/*
 * Drops the lock until @entry is woken, or for @timeout jiffies, and takes it off the @queue to which
 * the caller has added it. -EINTR if killed.
 */
int oa_wait_on(struct oa_arena *arena, struct wait_queue_entry *entry, wait_queue_head_t *queue,
	       long timeout)
{
	oa_arena_unlock(arena);
	wait_woken(entry, TASK_KILLABLE, timeout);
	remove_wait_queue(queue, entry);
	return fatal_signal_pending(current) ? -EINTR : oa_arena_lock_killable(arena);
}

/* The same, until pages of the arena change their state. */
int oa_wait_for_pages(struct oa_arena *arena, long timeout)
{
	DEFINE_WAIT_FUNC(entry, woken_wake_function);

	add_wait_queue(&arena->page_wait, &entry);
	return oa_wait_on(arena, &entry, &arena->page_wait, timeout);
}

/*
 * For a lock that its arena's clients can keep for as long as they like. A mutex has no timeout, so this
 * polls: briskly at first, as most holds last microseconds.
 */
int oa_wait_for_lock(struct oa_arena *arena, u64 deadline_ns)
{
	ktime_t pause = SHORTEST_PAUSE_NS;
	DEFINE_WAIT(entry);

	while (!oa_arena_trylock(arena)) {
		if (ktime_get_ns() >= deadline_ns)
			return -ETIMEDOUT;
		if (fatal_signal_pending(current))
			return -EINTR;
		prepare_to_wait(&arena->lock_pollers, &entry, TASK_IDLE);
		schedule_hrtimeout_range(&pause, pause, HRTIMER_MODE_REL);
		finish_wait(&arena->lock_pollers, &entry);
		pause = min_t(ktime_t, pause + pause / 8, LONGEST_PAUSE_NS);
	}
	return 0;
}

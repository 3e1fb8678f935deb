// SPDX-License-Identifier: GPL-2.0
#include "watching.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/interrupt.h"
#include "print/text.h"
#include "resolve.h"

#define SHORTEST_INTERVAL_NS (250 * NS_PER_MS)
#define LONGEST_INTERVAL_NS (10 * NS_PER_SECOND)

/* For a job that was started in the background a moment ago. */
#define GRACE_NS (2 * NS_PER_SECOND)

static bool run_appears(uint32_t pid)
{
	uint64_t deadline = monotonic_ns() + GRACE_NS;

	for (;; sleep_ns(SHORTEST_INTERVAL_NS)) {
		struct pool pool = { 0 };
		struct snapshot snapshot;

		snapshot_take(&pool, &(struct scope){ .run = pid, .totals_only = true }, &snapshot);
		pool_free(&pool);
		if (snapshot.stores.count || monotonic_ns() > deadline)
			return snapshot.stores.count;
	}
}

enum status resolve_scope(const struct arguments *arguments, const char *arena, struct scope *scope)
{
	const struct arena *found = NULL;
	enum status status;

	*scope = (struct scope){ .run = arguments->run.value };
	if (arena && scope->run)
		return bad_usage(arguments, "give an arena or --run, but not both");
	if (arena) {
		status = resolve_arena(arguments->pool, arena, &found);
		scope->arena = status ? 0 : found->id;
		return status;
	}
	if (scope->run && !run_appears(scope->run))
		return fail(
			"no 'arenactl run' of yours has the pid %u ('arenactl stat' lists them)",
			scope->run);
	return STATUS_DONE;
}

static bool has_ended(const struct history *history)
{
	const struct store_track *home;

	list_for_each(home, &history->stores)
		if (home->present)
			return false;
	return history->stores.count || history_length_ns(history) >= GRACE_NS;
}

static enum status take_one(const struct watch *watch)
{
	struct pool pool = { 0 };
	struct snapshot snapshot;
	enum status status;

	status = snapshot_take(&pool, &watch->scope, &snapshot);
	history_add(watch->history, &snapshot);
	if (watch->recorder)
		recorder_add(watch->recorder, watch->history, &snapshot);
	pool_free(&pool);
	text_forget();
	return status;
}

/* Listing a million regions takes time, and the job should have the processor. */
static uint64_t pause_after(const struct watch *watch, uint64_t elapsed_ns, uint64_t work_ns)
{
	uint64_t pause = MIN(MAX(elapsed_ns / 500, SHORTEST_INTERVAL_NS), LONGEST_INTERVAL_NS);

	if (watch->interval_ns)
		return watch->interval_ns;
	pause = MAX(pause, 10 * work_ns);
	return watch->length_ns ? MIN(pause, watch->length_ns / 16) : pause;
}

enum status watch_memory(const struct watch *watch)
{
	uint64_t start = monotonic_ns();
	enum status worst = STATUS_DONE;

	catch_interrupts();
	while (!interrupted()) {
		uint64_t began = monotonic_ns() - start, processor = processor_ns(), next;
		enum status status = take_one(watch);

		worst = worst ?: status;
		/* An arena that could not be read is missing from the snapshot, but has not ended. */
		if ((watch->length_ns && history_length_ns(watch->history) >= watch->length_ns) ||
		    (!watch->waits && status == STATUS_DONE && has_ended(watch->history)))
			break;
		next = began + pause_after(watch, began, processor_ns() - processor);
		if (watch->length_ns)
			next = MIN(next, watch->history->start_clock_ns - start + watch->length_ns);
		for (uint64_t now; !interrupted() && (now = monotonic_ns() - start) < next;)
			sleep_ns(next - now);
	}
	return worst;
}

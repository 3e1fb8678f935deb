// SPDX-License-Identifier: GPL-2.0
#include "watch/outcome.h"

#include <sys/param.h>

#include "print/text.h"
#include "watch/trend.h"

/* A site with less could not be called a leak, however long it was watched. */
#define LEAST_BYTES (1 << 20)

static bool could_be_leak(const struct verdict *verdict)
{
	return verdict->bytes >= LEAST_BYTES && !verdict->tally->importing;
}

/* A heap with no site has had too little for one sample. An empty arena is yet to be used. */
static bool saw_empty_heap(const struct history *history)
{
	const struct store_track *home;

	list_for_each(home, &history->stores)
		if (home->store->kind == STORE_HEAP &&
		    trend_of(history, &home->series, false, 0).shape != SHAPE_UNKNOWN)
			return true;
	return false;
}

static bool is_too_short(const struct history *history, const struct list *verdicts)
{
	uint64_t length_ns = history_length_ns(history);
	bool any_judged = !verdicts->count && saw_empty_heap(history);
	const struct verdict *verdict;

	list_for_each(verdict, verdicts) {
		/* A young site is a late phase of a long job, but may be all of a short one. */
		if (verdict->grounds & GROUND(SHORT_WATCH) && could_be_leak(verdict) &&
		    verdict->span_ns >= length_ns / 4)
			return true;
		any_judged |= verdict->kind != VERDICT_TOO_EARLY &&
			      MAX(length_ns, verdict->tally->oldest_ns) >= verdict->patience_ns;
	}
	return !any_judged;
}

struct outcome outcome_of(const struct history *history, const struct list *verdicts)
{
	struct outcome outcome = {
		.too_short = is_too_short(history, verdicts),
		.unseen = &history->unseen,
	};
	const struct verdict *verdict;
	uint64_t bytes = 0;

	list_for_each(verdict, verdicts)
		bytes += verdict->bytes;
	list_for_each(verdict, verdicts)
		if (verdict->kind != VERDICT_TOO_EARLY ||
		    (could_be_leak(verdict) && verdict->bytes >= bytes / 4))
			outcome.counts[verdict->kind]++;
	return outcome;
}

enum status check_outcome(const struct history *history, const struct list *verdicts,
			  enum verdict_kind least)
{
	struct outcome outcome = outcome_of(history, verdicts);

	for (enum verdict_kind kind = VERDICT_LEAK; kind <= least; kind++)
		if (outcome.counts[kind])
			return STATUS_FOUND;
	if (is_conclusive(&outcome))
		return STATUS_DONE;
	if (outcome.unseen->count)
		complain("--fail-on does not pass what was not seen whole: %s",
			 escaped(outcome.unseen->items[0]));
	else
		complain(
			"--fail-on does not pass what was not seen for long enough "
			"(let the job hold its memory for 10s, and for longer than any --patience)");
	return STATUS_INCONCLUSIVE;
}

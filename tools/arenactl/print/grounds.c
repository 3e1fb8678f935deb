// SPDX-License-Identifier: GPL-2.0
/* What a verdict rests on. */
#include "base/clock.h"
#include "print/text.h"
#include "print/verdicts.h"

static const char *per_second(uint64_t thousandths)
{
	return textf(thousandths < 10000 ? "%.1f/s" : "%.0f/s", (double)thousandths / 1000);
}

static const char *describe_queueing(const struct verdict *verdict)
{
	const struct queue_state *queue = verdict->queue;
	const char *consumer = verdict->keeper ? escaped(verdict->keeper->consumer) : "";
	const char *text;

	if (!queue)
		return *consumer ? textf("its consumer, %s, does not keep up", consumer) :
				   "it waits in a queue whose consumer does not keep up";
	text = textf("%s wait for %s, which takes %s", counted(queue->items, "message"),
		     describe_parties(&queue->consumers), per_second(queue->receive_rate));
	if (!queue->producers.count)
		return text;
	text = textf("%s; %s sends %s", text, describe_parties(&queue->producers),
		     per_second(queue->send_rate));
	if (queue->send_wait_ns >= NS_PER_SECOND)
		text = textf("%s, and has waited %s for room", text,
			     time_text(queue->send_wait_ns));
	return queue->dropped ? textf("%s; %s dropped", text, number_text(queue->dropped)) : text;
}

static const char *of_older(const struct usage *usage, uint64_t regions)
{
	if (usage->regions == 1)
		return "its oldest region";
	return textf("%s of its %s older regions", number_text(regions),
		     number_text(usage->regions));
}

static const char *describe_ground(const struct verdict *verdict, enum ground ground)
{
	const struct usage *usage = &verdict->tally->usage;
	const struct store *store = verdict->tally->store;
	const char *span = time_text(verdict->span_ns);

	switch (ground) {
	case GROUND_SHORT_WATCH:
		return textf("seen for only %s", span);
	case GROUND_ROSE_LATELY:
		return verdict->span_ns ? textf("last rose %s ago", span) : "has just risen";
	case GROUND_LEVEL:
		return textf("level for %s", span);
	case GROUND_FALLS_BACK:
		return textf("rose and fell back for %s", span);
	case GROUND_GROWS:
		return textf("grew for %s", span);
	case GROUND_GROWS_BY_AGES:
		return textf("grew for %s, by the ages of its regions", span);
	case GROUND_SLOWING:
		return "it is slowing down, as a cache or a warm-up does";
	case GROUND_STOPPED:
		return "it stopped a while before the end, as a finished load does";
	case GROUND_UNTOUCHED:
		return textf("%s lay untouched for %s or more", of_older(usage, usage->untouched),
			     time_text(usage->unused_ns));
	case GROUND_ORPHANED:
		return textf("%s had no live holder for %s or more",
			     of_older(usage, usage->orphaned), time_text(usage->unused_ns));
	case GROUND_REUSED:
		return textf("%s came into use again", of_older(usage, usage->reused));
	case GROUND_SELDOM_REUSED:
		return textf("only %s came into use again", of_older(usage, usage->reused));
	case GROUND_USE_UNKNOWN:
		return "its regions are too few or too young to tell whether they are used";
	case GROUND_NEVER_FREED:
		return "its old blocks are never freed";
	case GROUND_OLD_FREED:
		return "old blocks are freed too";
	case GROUND_UNBOUNDED:
		return "its keeper has no bound";
	case GROUND_BOUNDED:
		return "its keeper is bounded";
	case GROUND_NO_KEEPER:
		return "no keeper is known, so it may be a buffer that still fills";
	case GROUND_QUEUED:
		return describe_queueing(verdict);
	case GROUND_UNCLAIMED:
		return "its tickets are made faster than they are claimed";
	case GROUND_PENDING_TASKS:
		return "its objects wait for tasks that have yet to finish";
	case GROUND_YOUNG:
		return "it began lately, so it may be a phase of the job";
	case GROUND_IMPORT:
		return "this line imports a module, which it does only once";
	case GROUND_SLIGHT:
		return "it is too little to matter yet";
	case GROUND_PAST_PATIENCE:
		return textf("it has gone on past the patience of %s",
			     time_text(verdict->patience_ns));
	case GROUND_AT_LIMIT:
		return textf("it has filled %s, and allocations %s", describe_limit(&store->limit),
			     store->refusals ? "have failed" : "wait");
	case GROUND_KEPT_AT_EXIT:
		return "the program exited without freeing them";
	case GROUND_KILLED_AT_LIMIT:
		return "its process died as memory ran out";
	case GROUND_MANY_PROCESSES:
		return "its processes were judged as one";
	case GROUND_MANY_SITES:
		return "it is the sum of the sites that show no growth one by one";
	case GROUND_NEW_HIGHS:
		return "a process keeps passing its peak, but too many grow at once to follow each";
	default:
		return "";
	}
}

const char *describe_grounds(const struct verdict *verdict)
{
	const char *text = "";

	for (enum ground ground = 0; ground < GROUND_COUNT; ground++)
		if (verdict->grounds >> ground & 1)
			text = textf("%s%s%s", text, *text ? "; " : "",
				     describe_ground(verdict, ground));
	return text;
}

// SPDX-License-Identifier: GPL-2.0
/* What to do about a verdict: a sentence, and a command. */
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "model/address.h"
#include "print/shell.h"
#include "print/text.h"
#include "print/verdicts.h"

static const char *advise_on_backlog(const struct verdict *verdict)
{
	const struct queue_state *queue = verdict->queue;
	const struct keeper *keeper = verdict->keeper;

	if (verdict->grounds & GROUND(PENDING_TASKS))
		return "Keep fewer tasks in flight, with ray.wait().";
	if (verdict->grounds & GROUND(UNCLAIMED))
		return "Send these through a bounded queue, so that the producers wait.";
	if (verdict->grounds & GROUND(AT_LIMIT))
		return "Give the queue a bound in bytes that fits the limit.";
	if (queue ? queue->max_bytes || queue->max_items : keeper && keeper->bound)
		return "The queue is bounded. Speed up its consumer, or lower the bound.";
	return "Bound the queue, so that the producers wait, or speed up its consumer.";
}

static bool can_be_spilled(const struct verdict *verdict)
{
	const struct store *store = verdict->tally->store;

	return store->can_spill &&
	       !(store->limit.kind == LIMIT_SPILL && verdict->grounds & GROUND(AT_LIMIT));
}

static const char *advise_on_leak(const struct verdict *verdict)
{
	const struct store *store = verdict->tally->store;

	if (verdict->grounds & GROUND(UNBOUNDED))
		return "Bound or clear the keeper. Only the program can free this memory.";
	if (store->kind != STORE_ARENA)
		return "Free these blocks once they are used. Only the program can.";
	if (verdict->grounds & GROUND(ORPHANED))
		return can_be_spilled(verdict) || verdict->ended ?
			       "Claim or revoke these, or drop them with 'arenactl release'." :
			       "Claim or revoke these. They cannot be spilled. Without --dry-run, this drops those that are a minute old, for good:";
	if (verdict->keeper && verdict->keeper->kind == KEEPER_STANDING_TICKET)
		return "Revoke these tickets, or release their handles, once they are used.";
	if (verdict->keeper && verdict->keeper->kind == KEEPER_QUEUE)
		return "Start a consumer for the queue, or stop sending to it.";
	if (can_be_spilled(verdict))
		return "Release these blocks once they are used.";
	return textf("Release these blocks once they are used. To spill them, first set %s.",
		     store->can_spill ? "a larger --spill-quota" : "a --spill-dir");
}

const char *describe_advice(const struct verdict *verdict)
{
	if (verdict->kind == VERDICT_BACKLOG)
		return advise_on_backlog(verdict);
	if (verdict->kind == VERDICT_LEAK)
		return advise_on_leak(verdict);
	if (verdict->grounds & (GROUND(NO_KEEPER) | GROUND(YOUNG)))
		return "Watch for longer, or say with --patience how long healthy growth may last.";
	return verdict->grounds & GROUND(SHORT_WATCH) && !verdict->ended ? "Watch for longer." : "";
}

/* --site matches the end of a path, and takes no more than a file's name may have. */
static const char *site_selector(const struct site *site)
{
	const char *place = site->line ? textf("%s:%u", site->file, site->line) : site->file;
	size_t length = strlen(place);

	return place + (length - MIN(length, OBJARENA_FILE_SIZE - 1));
}

const char *describe_remedy(const struct verdict *verdict)
{
	const struct tally *tally = verdict->tally;
	const struct store *store = tally->store;
	uint64_t idle_seconds = MIN(tally->usage.unused_ns, verdict->patience_ns) / NS_PER_SECOND;
	const char *arena = shell_word(store->name), *site = site_selector(&tally->site);
	const char *idle = textf(" --idle %ss", number_text(MAX(idle_seconds, 1)));
	const char *selection;

	if (store->kind != STORE_ARENA || verdict->ended || !*site)
		return "";
	if (*store->name == '-')
		arena = textf(ID_PREFIX "%s", number_text(store->id));
	selection = textf("%s --site %s", arena, shell_word(site));
	/*
	 * The selectors may take in more than this site: its other tags, or a like path. With a
	 * shorter --idle they would also take tickets that are still on their way.
	 */
	if (verdict->kind == VERDICT_LEAK && !can_be_spilled(verdict))
		return verdict->grounds & GROUND(ORPHANED) ?
			       textf("arenactl release %s --leaked%s --dry-run", selection,
				     idle_seconds > OBJARENA_DEFAULT_IDLE_SECONDS ? idle : "") :
			       "";
	if (verdict->kind == VERDICT_LEAK)
		selection = textf("%s --leaked%s", selection, idle);
	else if (verdict->kind != VERDICT_BACKLOG || !verdict->rate || !can_be_spilled(verdict))
		return "";
	return textf("arenactl spill %s%s", selection, tally->pinned ? " --force" : "");
}

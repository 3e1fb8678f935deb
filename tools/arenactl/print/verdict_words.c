// SPDX-License-Identifier: GPL-2.0
/* Stores, processes, keepers and growth in words. */
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "print/describe.h"
#include "print/text.h"
#include "print/verdicts.h"

#define COMMAND_WIDTH 40
#define LEAST_NAME_WIDTH 12

const char *describe_verdict(enum verdict_kind kind)
{
	if (kind == VERDICT_IN_USE)
		return "growing, in use";
	return kind == VERDICT_TOO_EARLY ? "too early to say" : name_of(&verdict_names, kind);
}

static const char *describe_store_as(const struct store *store, const char *name)
{
	if (store->kind == STORE_ARENA)
		return textf("arena %s", name);
	return textf("%s of %s (run %s)", store->kind == STORE_HEAP ? "heap" : "Ray's store",
		     cut_end(name, COMMAND_WIDTH), number_text(store->id));
}

const char *describe_store(const struct store *store)
{
	return describe_store_as(store, escaped(store->name));
}

const char *describe_store_briefly(const struct store *store, size_t width)
{
	size_t rest = text_width(describe_store_as(store, ""));

	width = MAX(width, rest + LEAST_NAME_WIDTH) - rest;
	return describe_store_as(store, cut_end(escaped(store->name), width));
}

static const char *with_sites(const char *text, size_t count, const char *state)
{
	return count ? joined(text, textf("%s %s", counted(count, "site"), state)) : text;
}

const char *describe_outcome(const struct outcome *outcome)
{
	const size_t *counts = outcome->counts;
	const char *text = counts[VERDICT_LEAK] ? counted(counts[VERDICT_LEAK], "leak") : "";
	const char *clause;

	if (counts[VERDICT_BACKLOG])
		text = joined(text, counted(counts[VERDICT_BACKLOG], "backlog"));
	text = with_sites(text, counts[VERDICT_GROWING], "growing");
	if (!*text)
		text = with_sites(text, counts[VERDICT_IN_USE], "growing, in use");
	if (outcome->too_short && !counts[VERDICT_LEAK] && !outcome->unseen->count)
		text = joined(text, describe_verdict(VERDICT_TOO_EARLY));
	if (outcome->unseen->count)
		text = joined(text, "not seen whole");
	list_for_each(clause, outcome->unseen)
		text = textf("%s%s %s", text, clause_index ? ";" : ":", escaped(clause));
	if (!*text)
		text = with_sites(text, counts[VERDICT_TOO_EARLY], "too early to say");
	return *text ? text : "no leak found";
}

const char *describe_party(const struct party *party)
{
	struct holder client = {
		.pid = party->pid,
		.comm = *party->name ? party->name : "process",
		.label = "",
		.gone = party->gone && !party->exited,
	};

	return describe_holder(&client);
}

const char *describe_parties(const struct list *parties)
{
	const struct party *first, *party;

	if (!parties->count)
		return "nobody";
	first = parties->items[0];
	if (parties->count == 1)
		return describe_party(first);
	list_for_each(party, parties)
		if (strcmp(party->name, first->name) != 0)
			return textf("%zu processes", parties->count);
	return textf("%zu x %s", parties->count, escaped(first->name));
}

static const char *describe_object(const struct keeper *keeper)
{
	const char *facts = describe_container(keeper->type, keeper->count, keeper->bound);

	if (keeper->processes > 1)
		facts = textf("%s in %s processes", facts, number_text(keeper->processes));
	if (keeper->count && keeper->stale_ns > 5 * NS_PER_SECOND)
		facts = textf("%s (%s earlier)", facts, time_text(keeper->stale_ns));
	return textf("kept by %s: %s", escaped(keeper->name), facts);
}

static const char *describe_clients(const struct keeper *keeper)
{
	if (keeper->processes > 1)
		return textf("%s x %s%s", number_text(keeper->processes), escaped(keeper->name),
			     keeper->gone ? " (dead)" : "");
	return describe_party(
		&(struct party){ .pid = keeper->pid, .name = keeper->name, .gone = keeper->gone });
}

static const char *describe_reference(const struct keeper *keeper)
{
	const char *link = keeper->kind == KEEPER_REFERENCE ? " in " : " ";
	const char *name = *keeper->name ? textf("%s%s", link, escaped(keeper->name)) : "";
	const char *where = keeper->processes > 1 ?
				    textf(" (%s processes)", number_text(keeper->processes)) :
			    keeper->pid ? textf(" (pid %u)", keeper->pid) :
					  "";

	return textf("held by %s%s%s", escaped(keeper->type), name, where);
}

const char *describe_keeper(const struct keeper *keeper)
{
	static const char *const leads[] = {
		[KEEPER_CLIENT] = "held by",
		[KEEPER_INHERITED] = "inherited by",
		[KEEPER_TICKET] = "in tickets from",
		[KEEPER_STANDING_TICKET] = "in standing tickets from",
		[KEEPER_PIN] = "pinned by",
	};
	const char *place = describe_place(&keeper->site, UNLIMITED);

	if (keeper->kind == KEEPER_OBJECT || keeper->kind == KEEPER_OBJECT_QUEUE)
		return describe_object(keeper);
	if (keeper->kind == KEEPER_QUEUE)
		return textf("in queue %s, sent at %s", escaped(keeper->name), place);
	if (keeper->kind >= ARRAY_SIZE(leads))
		return describe_reference(keeper);
	return textf("%s %s at %s", leads[keeper->kind], describe_clients(keeper), place);
}

const char *describe_limit(const struct limit *limit)
{
	static const char *const words[LIMIT_KINDS] = {
		[LIMIT_NONE] = "no limit",
		[LIMIT_BUDGET] = "the budget",
		[LIMIT_CGROUP] = "the cgroup's limit",
		[LIMIT_HOST] = "the host's memory",
		[LIMIT_RAY_STORE] = "the size of Ray's store",
		[LIMIT_SPILL] = "the budget and the spill file",
	};

	return textf("%s (%s)", words[limit->kind], size_text(limit->allowed));
}

static const char *rate_text(uint64_t rate)
{
	if (rate < 16 << 10)
		return textf("+%s/h", size_text(rate * 3600));
	return textf("+%s/s", size_text(rate));
}

const char *describe_growth(const struct verdict *verdict)
{
	uint64_t full = verdict->full_bytes;
	const char *text;

	if (!verdict->rate)
		return "";
	text = rate_text(verdict->rate);
	if (full)
		text = joined(text, textf("will be full at about %s", size_text(full)));
	if (verdict->limit_in_ns)
		text = joined(text,
			      textf("fills %s in %s", describe_limit(&verdict->tally->store->limit),
				    time_text(verdict->limit_in_ns)));
	return text;
}

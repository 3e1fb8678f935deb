// SPDX-License-Identifier: GPL-2.0
#include "print/verdicts.h"

#include <string.h>
#include <sys/param.h>

#include "print/describe.h"
#include "print/text.h"
#include "print/wrap.h"

#define LABEL_WIDTH 10
#define MOST_OWNERS 4
#define MOST_HOLDERS 3

/* Prose is wrapped and never cut: a verdict is no use without its grounds. */
static void print_fact(const struct screen *screen, const char *label, const char *text)
{
	size_t width = MAX(screen->width, 40) - LABEL_WIDTH;

	for (; *text; label = "")
		fprintf(screen->stream, "  %-*s%s\n", LABEL_WIDTH - 2, label,
			take_words(&text, width));
}

static const char *amount(const struct store *store, uint64_t count, uint64_t bytes)
{
	if (store->kind != STORE_HEAP)
		return count ? textf("%s = %s", size_text(bytes), describe_count(count, bytes)) :
			       size_text(bytes);
	return count ? textf("~%s = %s x %s", size_text(bytes), number_text(count),
			     size_text(bytes / count)) :
		       size_text(bytes);
}

static const char *describe_size(const struct verdict *verdict)
{
	const struct tally *tally = verdict->tally;
	const char *text = amount(tally->store, verdict->count, verdict->bytes);

	if (verdict->ended)
		text = textf("%s at the end", text);
	if (verdict->kind == VERDICT_PLATEAU || verdict->peak > verdict->bytes)
		text = joined(text, textf("peak %s", size_text(verdict->peak)));
	if (verdict->bytes && tally->spilled)
		text = joined(text, textf("%s spilled", size_text(tally->spilled)));
	if (verdict->bytes && tally->pinned)
		text = joined(text, textf("%s pinned", size_text(tally->pinned)));
	return text;
}

static void print_owners(const struct screen *screen, const struct tally *tally, size_t most)
{
	uint64_t count = 0, bytes = 0;
	const struct party *owner;

	if (tally->owners.count == 1) {
		print_fact(screen, "owner", describe_party(tally->owners.items[0]));
		return;
	}
	if (tally->owners.count > most)
		most--;
	list_for_each(owner, &tally->owners) {
		if (owner_index < most) {
			print_fact(screen, owner_index ? "" : "owners",
				   textf("%s: %s", describe_party(owner),
					 amount(tally->store, owner->count, owner->bytes)));
		} else {
			count += owner->count;
			bytes += owner->bytes;
		}
	}
	if (tally->owners.count > most)
		print_fact(screen, "",
			   textf("%zu more: %s", tally->owners.count - most,
				 amount(tally->store, count, bytes)));
}

/* The one that matters most, and others that have a good part. */
static void print_holders(const struct screen *screen, const struct verdict *verdict)
{
	const struct keeper *keeper;

	print_fact(screen, "holder", describe_keeper(verdict->keeper));
	list_for_each(keeper, &verdict->tally->keepers)
		if (keeper != verdict->keeper && keeper_index < MOST_HOLDERS &&
		    keeper->bytes >= verdict->tally->bytes / 4)
			print_fact(screen, "", describe_keeper(keeper));
}

static void print_verdict(const struct screen *screen, const struct verdict *verdict,
			  bool with_store, size_t most_owners)
{
	const char *lead = textf("%s: ", describe_verdict(verdict->kind));
	const char *remedy = describe_remedy(verdict);
	const struct tally *tally = verdict->tally;
	size_t room = MAX(screen->width, 40) - strlen(lead);

	putc('\n', screen->stream);
	screen_line(screen, verdict->kind <= VERDICT_BACKLOG ? STYLE_ALERT : STYLE_BOLD,
		    textf("%s%s", lead, describe_site(&tally->site, room)));
	if (with_store)
		print_fact(screen, "in", describe_store(tally->store));
	print_fact(screen, "size", describe_size(verdict));
	print_fact(screen, "growth", describe_growth(verdict));
	if (verdict->bytes)
		print_owners(screen, tally, most_owners);
	print_fact(screen, "made by", escaped(tally->made_by));
	if (verdict->keeper)
		print_holders(screen, verdict);
	print_fact(screen, "why", describe_grounds(verdict));
	print_fact(screen, "next", describe_advice(verdict));
	if (*remedy)
		fprintf(screen->stream, "%*s%s\n", LABEL_WIDTH, "", remedy);
}

/* The outcome begins on the first line, however long the job's command is. */
static void print_heading(const struct screen *screen, const struct history *history,
			  const struct list *verdicts)
{
	const struct store_track *home = history->stores.count == 1 ? history->stores.items[0] :
								      NULL;
	struct outcome outcome = outcome_of(history, verdicts);
	const char *text = textf("for %s: %s.", time_text(history_length_ns(history)),
				 describe_outcome(&outcome));
	size_t width = MAX(screen->width, 40), taken = strlen("Watched  ") + text_width(text);

	text = textf("Watched %s %s",
		     home ? describe_store_briefly(home->store, width - MIN(width, taken)) :
			    counted(verdicts->count, "site"),
		     text);
	while (*text)
		fprintf(screen->stream, "%s\n", take_words(&text, width));
}

static const struct verdict *largest_of(const struct list *verdicts)
{
	const struct verdict *verdict, *largest = NULL;

	list_for_each(verdict, verdicts)
		if (!largest || verdict->peak > largest->peak)
			largest = verdict;
	return largest;
}

void print_verdicts(const struct screen *screen, const struct history *history,
		    const struct list *verdicts, size_t most)
{
	const struct verdict *verdict, *largest = largest_of(verdicts);
	bool all = most >= UNLIMITED;
	uint64_t left_bytes = 0;
	size_t shown = 0;

	print_heading(screen, history, verdicts);
	list_for_each(verdict, verdicts) {
		/* What has a hundredth of the largest site, and does not grow, is no news. */
		bool notable = verdict->rate || verdict->peak >= largest->peak / 100;

		if (all || verdict->kind <= VERDICT_BACKLOG || verdict == largest ||
		    (notable && shown < most)) {
			print_verdict(screen, verdict, history->stores.count > 1,
				      all ? UNLIMITED : MOST_OWNERS);
			shown++;
		} else {
			left_bytes += verdict->bytes;
		}
	}
	if (shown < verdicts->count)
		fprintf(screen->stream, "\n%s, with %s and no leak or backlog.\n",
			counted(verdicts->count - shown, "more site"), size_text(left_bytes));
}

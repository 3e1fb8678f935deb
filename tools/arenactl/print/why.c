// SPDX-License-Identifier: GPL-2.0
#include "print/why.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "model/address.h"
#include "print/describe.h"
#include "print/text.h"

#define PLAIN_IN_A_SHELL "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:"

/* A name that a shell or an option parser would change gives way to the id. */
static const char *arena_operand(const struct arena *arena)
{
	const char *name = describe_arena(arena);

	if (*name == '-' || name[strspn(name, PLAIN_IN_A_SHELL)])
		return textf(ID_PREFIX "%s", number_text(arena->id));
	return name;
}

struct why_commands commands_for(const struct why *why)
{
	const struct region *region = why->region;
	const char *arena = arena_operand(why->arena);
	const char *choice = textf("%s --region %s", arena, number_text(region->id));
	struct why_commands commands = { 0 };

	if (why->outlook == SPILL_NEEDS_FILE)
		commands.prepare = textf("arenactl set %s --spill-dir /var/tmp --spill-quota auto",
					 arena);
	if (why->outlook == SPILL_NEEDS_QUOTA)
		commands.prepare = textf("arenactl set %s --spill-quota auto", arena);
	if (why->outlook != SPILL_DONE)
		commands.spill = textf("arenactl spill %s%s", choice,
				       region->pinned ? " --force" : "");
	/* A younger one may just be on its way to a receiver. */
	if (region->orphan && region->orphan_ns >= OBJARENA_DEFAULT_IDLE_SECONDS * NS_PER_SECOND)
		commands.release = textf("arenactl release %s", choice);
	return commands;
}

const char *describe_ending(const struct reason *reason)
{
	const struct holding *sum = &reason->crowd->sum;
	const char *who = reason->actors.count ? describe_holders(&reason->actors) : NULL;
	const char *place = describe_place(sum->site, UNLIMITED);

	switch (sum->kind) {
	case OBJARENA_HOLD_INHERITED:
		return textf("%s must drop what came by fork (objarena_drop_inherited), or exit",
			     who);
	case OBJARENA_HOLD_TICKET:
		return textf("the ticket from %s must be revoked, or claimed and released", place);
	case OBJARENA_HOLD_STANDING_TICKET:
		return textf("the standing ticket from %s must be revoked", place);
	case OBJARENA_HOLD_QUEUE:
		return textf("%s must receive it from %s and release it", who ?: "a new consumer",
			     describe_holder(sum->holder));
	case OBJARENA_HOLD_PIN:
		return textf("%s must undo the pin from %s", who, place);
	default:
		return textf("%s must release the hold from %s, or exit", who, place);
	}
}

static void print_title(const struct screen *screen, const char *title)
{
	screen_line(screen, NULL, "");
	screen_line(screen, STYLE_KEY, title);
}

static void print_fact(const struct screen *screen, const char *fact)
{
	screen_line(screen, NULL, textf("  %s", fact));
}

static void print_stack(const struct screen *screen, const struct site *site)
{
	for (const char *frame = site->stack; *(frame += strspn(frame, "\n"));) {
		int length = (int)strcspn(frame, "\n");

		screen_line(screen, STYLE_DIM,
			    textf("    from %s", escaped(textf("%.*s", length, frame))));
		frame += length;
	}
}

static void print_heading(const struct screen *screen, const struct why *why)
{
	const struct region *region = why->region;
	const char *line = textf("region %s of %s: %s", number_text(region->id),
				 describe_arena(why->arena), size_text(region->bytes));

	if (region->slot_size)
		line = textf("%s in slots of %s", line, size_text(region->slot_size));
	line = textf("%s, %s resident", line, size_text(region->resident));
	if (region->spilled)
		line = textf("%s, %s spilled", line, size_text(region->spilled));
	screen_line(screen, STYLE_BOLD, line);
}

static void print_address(const struct screen *screen, const struct why *why)
{
	struct pool pool = { 0 };
	struct list crowds = crowds_of_holds(&pool, why->region, &why->block_holds);
	const struct mapping *mapping = why->mapping;
	const struct crowd *crowd;

	screen_line(screen, NULL,
		    textf("0x%" PRIx64 " of pid %u is at its byte %s%s", why->address, why->pid,
			  number_text(why->offset - why->region->offset),
			  !mapping->shared   ? ", in a private view" :
			  !mapping->writable ? ", read-only" :
					       ""));
	list_for_each(crowd, &crowds)
		print_fact(screen, textf("that slot's block of %s is %s",
					 size_text(crowd->sum.bytes / crowd->sum.count),
					 describe_cause(crowd, UNLIMITED)));
	if (!why->held_by_pid)
		screen_line(screen, STYLE_ALERT,
			    textf("pid %u has no hold on it, and must not use this pointer",
				  why->pid));
	pool_free(&pool);
}

static void print_making(const struct screen *screen, const struct region *region)
{
	print_title(screen, "Made");
	print_fact(screen, textf("%s ago by %s, in cgroup %s", time_text(region->age_ns),
				 describe_holder(region->owner), escaped(region->cgroup->path)));
	print_fact(screen, textf("at %s", describe_site(region->site, UNLIMITED)));
	print_stack(screen, region->site);
}

static void print_reasons(const struct screen *screen, const char *title,
			  const struct list *reasons)
{
	const struct reason *reason;

	if (reasons->count)
		print_title(screen, title);
	list_for_each(reason, reasons) {
		const struct holding *sum = &reason->crowd->sum;
		const char *fact = describe_cause(reason->crowd, UNLIMITED);

		if (sum->count > reason->crowd->holders.count)
			fact = textf("%s, %s times", fact, number_text(sum->count));
		if (sum->kind == OBJARENA_HOLD_PIN)
			fact = textf("%s, %s", fact, size_text(sum->bytes));
		print_fact(screen, textf("%s, for %s", fact, time_text(sum->oldest_ns)));
		print_stack(screen, sum->site);
	}
}

static void print_use(const struct screen *screen, const struct region *region)
{
	print_title(screen, "Last touched");
	print_fact(screen, region->idle_ns ? textf("at least %s ago", time_text(region->idle_ns)) :
					     "within the last few seconds");
	if (region->busy)
		print_fact(
			screen,
			textf("%s is busy: a device or the kernel uses it, so it cannot be spilled",
			      size_text(region->busy)));
	if (region->orphan)
		print_fact(screen, textf("an orphan for %s: no client holds it or waits for it",
					 time_text(region->orphan_ns)));
	if (region->backlog)
		print_fact(screen, "backlog: it waits for a live consumer");
}

static void print_remedies(const struct screen *screen, const struct why *why)
{
	struct why_commands commands = commands_for(why);
	const struct reason *reason;

	print_title(screen, "To free it");
	list_for_each(reason, &why->holds)
		print_fact(screen, describe_ending(reason));
	if (why->region->slot_size && !why->region->orphan)
		print_fact(screen,
			   "a process holds a slab until all its small blocks there are released");
	if (commands.release) {
		print_title(screen, "To destroy its data now");
		print_fact(screen, commands.release);
	}
	if (commands.spill) {
		print_title(screen, "To move it to disk, which loses nothing");
		if (commands.prepare)
			print_fact(screen, commands.prepare);
		print_fact(screen, commands.spill);
	}
}

void print_why(const struct screen *screen, const struct why *why)
{
	print_heading(screen, why);
	if (why->mapping)
		print_address(screen, why);
	print_making(screen, why->region);
	print_reasons(screen, "Held", &why->holds);
	print_reasons(screen, "Pinned", &why->pins);
	print_use(screen, why->region);
	print_remedies(screen, why);
}

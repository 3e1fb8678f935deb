// SPDX-License-Identifier: GPL-2.0
/* Shares the screen among the arenas: each gets a line, and then more in turn while there is room. */
#include <sys/param.h>

#include "print/reports.h"
#include "print/section.h"
#include "print/text.h"

/* One for the shell's next prompt, and one to say that something was left out. */
#define RESERVED_LINES 2

/* Beyond these, more sites tell more than more notes do. */
#define FIRST_NOTES 3
#define FIRST_QUEUES 2

static uint64_t arena_size(const struct section *section)
{
	return section->summary->arena.totals.resident + section->summary->arena.totals.spilled;
}

static int compare_sections(const void *a, const void *b)
{
	const struct section *left = a, *right = b;

	return compare_numbers(arena_size(right), arena_size(left)) ?:
		       compare_numbers(left->summary->arena.id, right->summary->arena.id);
}

/* With the blank line that follows a section of more than its totals. */
static size_t section_height(struct section *section)
{
	if (!section->detail.rows)
		return heading_height(section);
	return heading_height(section) + groups_height(section) + queues_height(section) + 1;
}

/* Adds one to @amount, a member of the section's detail, if the lines that it takes are @spare. */
static bool grow(struct section *section, size_t *amount, size_t most, size_t *spare)
{
	size_t before, after;

	if (*amount >= most)
		return false;
	before = section_height(section);
	++*amount;
	after = section_height(section);
	if (after > before + *spare) {
		--*amount;
		return false;
	}
	*spare = *spare + before - after;
	return true;
}

static void grow_in_turn(const struct list *sections, size_t notes, size_t queues, size_t *spare)
{
	struct section *section;
	bool grown;

	do {
		grown = false;
		list_for_each(section, sections) {
			struct detail *detail = &section->detail;

			grown |= grow(section, &detail->rows, MAX(section->groups.count, 1), spare);
			if (!detail->rows)
				continue;
			grown |= grow(section, &detail->queues, MIN(queues, section->queues.count),
				      spare);
			grown |= grow(section, &detail->notes, notes, spare);
		}
	} while (grown);
}

/* Sets the detail of each section, and returns how many of them are shown. */
static size_t fit(const struct list *sections, size_t height)
{
	size_t spare = MAX(height, RESERVED_LINES + 2) - RESERVED_LINES;
	struct section *section;

	if (height == UNLIMITED) {
		list_for_each(section, sections)
			section->detail = (struct detail){ UNLIMITED, UNLIMITED, UNLIMITED };
		return sections->count;
	}
	if (sections->count > spare)
		return spare - 1;
	spare -= sections->count;
	grow_in_turn(sections, FIRST_NOTES, FIRST_QUEUES, &spare);
	grow_in_turn(sections, height, height, &spare);
	return sections->count;
}

static bool is_cut(struct section *section)
{
	return !section->detail.rows || groups_are_cut(section) ||
	       section->detail.queues < section->queues.count;
}

static void print_other_arenas(const struct screen *screen, const struct list *sections,
			       size_t first)
{
	struct totals rest = { 0 };

	for (size_t i = first; i < sections->count; i++) {
		const struct section *section = sections->items[i];

		add_totals(&rest, &section->summary->arena.totals);
	}
	screen_line(screen, NULL,
		    textf("%s: %s resident, %s spilled",
			  counted(sections->count - first, "more arena"), size_text(rest.resident),
			  size_text(rest.spilled)));
}

static struct list make_sections(struct pool *pool, const struct list *summaries, enum grouping by)
{
	const struct summary *summary;
	struct list sections = { 0 };

	list_for_each(summary, summaries) {
		struct section *section = pool_new(pool, struct section);

		section->pool = pool;
		section->summary = summary;
		section->by = by;
		section->groups = group_summary(pool, summary, by);
		section->queues = queues_by_depth(pool, summary);
		section->detail.notes = 1;
		list_append(pool, &sections, section);
	}
	list_sort(&sections, compare_sections);
	return sections;
}

void print_stat(const struct screen *screen, const struct list *summaries, enum grouping by)
{
	struct pool pool = { 0 };
	struct list sections = make_sections(&pool, summaries, by);
	size_t shown = fit(&sections, screen->height);
	bool cut = false;

	for (size_t i = 0; i < shown; i++) {
		struct section *section = sections.items[i];

		cut |= is_cut(section);
		print_heading(screen, section);
		if (!section->detail.rows)
			continue;
		print_groups(screen, section);
		print_queues(screen, section);
		if (i + 1 < shown || cut)
			screen_line(screen, NULL, "");
	}
	if (shown < sections.count)
		print_other_arenas(screen, &sections, shown);
	if (cut)
		screen_line(screen, STYLE_DIM, "Add --all to see what did not fit.");
	if (!sections.count)
		screen_line(screen, NULL, "No arenas.");
	pool_free(&pool);
}

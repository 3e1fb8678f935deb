// SPDX-License-Identifier: GPL-2.0
/* An arena's queues: a row for each, and a note for each of its sides. */
#include <sys/param.h>

#include "print/describe.h"
#include "print/section.h"
#include "print/table.h"
#include "print/text.h"

#define LINES_PER_QUEUE 3

static int compare_depths(const void *a, const void *b)
{
	const struct holder *left = a, *right = b;

	return compare_numbers(right->queue->bytes, left->queue->bytes) ?:
		       compare_numbers(left->id, right->id);
}

struct list queues_by_depth(struct pool *pool, const struct summary *summary)
{
	const struct holder *holder;
	struct list queues = { 0 };

	list_for_each(holder, &summary->queues)
		if (!holder->gone)
			list_append(pool, &queues, holder);
	list_sort(&queues, compare_depths);
	return queues;
}

static size_t shown_queues(const struct section *section)
{
	return MIN(section->detail.queues, section->queues.count);
}

size_t queues_height(const struct section *section)
{
	size_t shown = shown_queues(section);

	return (shown ? 1 + LINES_PER_QUEUE * shown : 0) + (shown < section->queues.count);
}

static const char *rate_text(uint64_t thousandths)
{
	if (!thousandths)
		return NULL;
	return textf("%.*f/s", thousandths < 100000, (double)thousandths / 1000);
}

static const char *side_note(struct pool *pool, const struct queue *queue, bool consumers)
{
	uint64_t wait_ns = consumers ? queue->receive_wait_ns : queue->send_wait_ns;
	const char *note = textf(consumers ? "%s received" : "%s sent",
				 number_text(consumers ? queue->received : queue->sent));
	const struct member *member;
	struct list clients = { 0 };

	list_for_each(member, &queue->members)
		if (consumers ? member->consumer : member->producer)
			list_append(pool, &clients, member->client);
	if (clients.count)
		note = textf("%s by %s", note, describe_holders(&clients));
	else
		note = joined(note, consumers ? "no consumer" : "no producer");
	note = joined(note, wait_ns ? textf("waited %s", time_text(wait_ns)) : "never waited");
	return joined(note, !consumers && queue->ended ? "stream ended" : "");
}

static void add_queue(struct table *table, const struct queue *queue)
{
	struct row *row = table_add_row(table);

	row->style = STYLE_KEY;
	row->cells[0] = escaped(queue->name);
	row->cells[1] = number_text(queue->items);
	if (queue->max_items)
		row->cells[1] = textf("%s of %s", row->cells[1], number_text(queue->max_items));
	row->cells[2] = textf("%s of %s", size_text(queue->bytes), size_text(queue->max_bytes));
	row->cells[3] = rate_text(queue->send_rate);
	row->cells[4] = rate_text(queue->receive_rate);
	row->cells[5] = queue->drop_oldest ? number_text(queue->dropped) : NULL;
	table_add_note(table, row, side_note(&table->pool, queue, false));
	table_add_note(table, row, side_note(&table->pool, queue, true));
}

void print_queues(const struct screen *screen, const struct section *section)
{
	static const struct column columns[] = {
		{ .heading = "QUEUE" },
		{ .heading = "ITEMS", .right = true },
		{ .heading = "DEPTH", .right = true },
		{ .heading = "IN", .right = true },
		{ .heading = "OUT", .right = true },
		{ .heading = "DROPPED", .right = true, .optional = true },
		{ 0 },
	};
	size_t shown = shown_queues(section), room;
	struct table table = { .columns = columns };
	const struct holder *holder;
	uint64_t rest = 0;
	struct row *row;

	list_for_each(holder, &section->queues) {
		if (table.rows.count < shown)
			add_queue(&table, holder->queue);
		else
			rest += holder->queue->bytes;
	}
	room = table_room(&table, screen);
	list_for_each(row, &table.rows)
		row->cells[0] = cut_end(row->cells[0], room);
	table_print(&table, screen);

	if (shown < section->queues.count)
		screen_line(screen, NULL,
			    textf("%s, with %s",
				  counted(section->queues.count - shown,
					  shown ? "more queue" : "queue"),
				  size_text(rest)));
}

// SPDX-License-Identifier: GPL-2.0
#include "print/table.h"

#include <libsmartcols.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "print/text.h"

#define GAP "  "
#define LEAST_ROOM 16

struct row *table_add_row(struct table *table)
{
	struct row *row = pool_new(&table->pool, struct row);

	list_append(&table->pool, &table->rows, row);
	return row;
}

void table_add_note(struct table *table, struct row *row, const char *note)
{
	list_append(&table->pool, &row->notes, note);
}

const char *size_cell(uint64_t bytes)
{
	return bytes ? size_text(bytes) : NULL;
}

static bool is_shown(const struct table *table, size_t column)
{
	const struct row *row;

	list_for_each(row, &table->rows)
		if (row->cells[column])
			return true;
	return !table->columns[column].optional;
}

size_t table_room(const struct table *table, const struct screen *screen)
{
	size_t taken = 0;

	for (size_t i = 1; table->columns[i].heading; i++) {
		size_t width = text_width(table->columns[i].heading);
		const struct row *row;

		list_for_each(row, &table->rows)
			width = MAX(width, text_width(row->cells[i] ?: ""));
		if (is_shown(table, i))
			taken += strlen(GAP) + width;
	}
	return MAX(screen->width, taken + LEAST_ROOM) - taken;
}

/* Returns the heading and the rows, a line for each, to be freed. */
static char *align(const struct table *table)
{
	struct libscols_table *aligned = must(scols_new_table());
	const struct column *column;
	const struct row *row;
	char *text = NULL;

	scols_table_set_termforce(aligned, SCOLS_TERMFORCE_NEVER);
	scols_table_enable_noencoding(aligned, true);
	scols_table_set_column_separator(aligned, GAP);
	for (column = table->columns; column->heading; column++) {
		int flags = column->right ? SCOLS_FL_RIGHT : 0;

		if (!is_shown(table, column - table->columns))
			flags |= SCOLS_FL_HIDDEN;
		must(scols_table_new_column(aligned, column->heading, 0, flags));
	}
	list_for_each(row, &table->rows) {
		struct libscols_line *line = must(scols_table_new_line(aligned, NULL));

		for (size_t i = 0; table->columns[i].heading; i++)
			scols_line_set_data(line, i, row->cells[i] ?: "-");
	}
	scols_print_table_to_string(aligned, &text);
	scols_unref_table(aligned);
	return must(text);
}

static const char *next_line(char **text)
{
	char *line = strsep(text, "\n");
	size_t length;

	if (!line)
		return "";
	for (length = strlen(line); length && line[length - 1] == ' '; length--)
		line[length - 1] = '\0';
	return line;
}

void table_print(struct table *table, const struct screen *screen)
{
	char *text = table->rows.count ? align(table) : NULL, *rest = text;
	const struct row *row;
	const char *note;

	if (text)
		screen_line(screen, STYLE_DIM, next_line(&rest));
	list_for_each(row, &table->rows) {
		screen_line(screen, row->style, next_line(&rest));
		list_for_each(note, &row->notes)
			screen_line(screen, NULL, textf(NOTE_INDENT "%s", note));
	}
	free(text);
	pool_free(&table->pool);
}

/* SPDX-License-Identifier: GPL-2.0 */
/* Aligned rows, each of which may have lines of prose beneath it. All text is escaped already. */
#ifndef ARENACTL_PRINT_TABLE_H
#define ARENACTL_PRINT_TABLE_H

#include <stdint.h>

#include "base/pool.h"
#include "print/screen.h"

#define TABLE_COLUMNS 10
#define NOTE_INDENT "  "

struct column {
	const char *heading; /* NULL ends the array */
	bool right;
	bool optional; /* left out when every cell is "-" */
};

struct row {
	const char *cells[TABLE_COLUMNS]; /* NULL shows as "-" */
	const char *style;
	struct list notes;
};

/* Start with only @columns set. Text is not copied. */
struct table {
	const struct column *columns;
	struct list rows;
	struct pool pool;
};

struct row *table_add_row(struct table *table);
void table_add_note(struct table *table, struct row *row, const char *note);

/* How wide the first column may be, beside the others as they are now. */
size_t table_room(const struct table *table, const struct screen *screen);

/* Prints the table, unless it has no rows, and frees it. */
void table_print(struct table *table, const struct screen *screen);

/* A size, or NULL for 0: the eye finds the numbers among dashes. */
const char *size_cell(uint64_t bytes);

#endif

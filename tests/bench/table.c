// SPDX-License-Identifier: GPL-2.0
/* Prints the results as a table, which is also Markdown. */
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "results.h"

enum column {
	WORK,
	WHERE,
	OURS,
	PEER,
	THEIRS,
	RATIO,
	SPREAD,
	TARGET,
	NR_COLUMNS
};

#define CELL_SIZE 80

struct row {
	char cells[NR_COLUMNS][CELL_SIZE];
};

static const struct row headings = {
	{ "work", "run", "objarena", "peer", "its cost", "ratio", "quartiles", "target" },
};

static void write_cost(char *cell, json_object *result, const char *pointer)
{
	static const char *const times[] = { "ns", "us", "ms", "s" };
	static const char *const sizes[] = { "B", "KiB", "MiB", "GiB" };
	bool is_time = !strcmp(text_at(result, "/unit"), "ns");
	double cost = number_at(result, pointer);
	int step;

	for (step = 0; step < 3 && cost >= 999.5; step++)
		cost /= is_time ? 1000 : 1024;
	snprintf(cell, CELL_SIZE, "%.3g %s", cost, is_time ? times[step] : sizes[step]);
}

static void write_target(char *cell, json_object *result)
{
	json_object *holds;

	if (!field_at(result, "/target"))
		return;
	holds = field_at(result, "/target/holds");
	snprintf(cell, CELL_SIZE, "%s %g: %s", text_at(result, "/target/relation"),
		 number_at(result, "/target/ratio"),
		 !holds				? "not judged" :
		 json_object_get_boolean(holds) ? "holds" :
						  "MISSED");
}

static struct row describe(json_object *result)
{
	bool is_time = !strcmp(text_at(result, "/unit"), "ns");
	double ratio = number_at(result, "/ratio/median");
	int decimals = ratio < 0.1 ? 4 : 2;
	struct row row = { 0 };

	snprintf(row.cells[WORK], CELL_SIZE, "%s", text_at(result, "/work"));
	snprintf(row.cells[WHERE], CELL_SIZE, "%s", place_of(result));
	write_cost(row.cells[OURS], result, "/subject/median");
	snprintf(row.cells[PEER], CELL_SIZE, "%s", text_at(result, "/peer/name"));
	write_cost(row.cells[THEIRS], result, "/peer/median");
	snprintf(row.cells[RATIO], CELL_SIZE, "%.*f x %s", decimals, ratio,
		 is_ratio_of_speed(result) ? "speed" :
		 is_time		   ? "time" :
					     "size");
	snprintf(row.cells[SPREAD], CELL_SIZE, "%.*f-%.*f", decimals,
		 number_at(result, "/ratio/q1"), decimals, number_at(result, "/ratio/q3"));
	write_target(row.cells[TARGET], result);
	return row;
}

static void widen(int *widths, struct row row)
{
	for (int i = 0; i < NR_COLUMNS; i++)
		widths[i] = MAX(widths[i], (int)strlen(row.cells[i]));
}

static void print_row(const int *widths, struct row row)
{
	for (int i = 0; i < NR_COLUMNS; i++)
		printf("| %-*s ", widths[i], row.cells[i]);
	puts("|");
}

int main(int argc, char **argv)
{
	json_object *results = read_results(argc, argv);
	size_t count = json_object_array_length(results);
	int widths[NR_COLUMNS] = { 0 };
	struct row rule = { 0 };

	widen(widths, headings);
	for (size_t i = 0; i < count; i++)
		widen(widths, describe(json_object_array_get_idx(results, i)));
	for (int i = 0; i < NR_COLUMNS; i++)
		memset(rule.cells[i], '-', widths[i]);

	print_row(widths, headings);
	print_row(widths, rule);
	for (size_t i = 0; i < count; i++)
		print_row(widths, describe(json_object_array_get_idx(results, i)));
	return fflush(stdout) != 0;
}

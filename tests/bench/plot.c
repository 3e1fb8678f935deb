// SPDX-License-Identifier: GPL-2.0
/* Draws each timed result that has a target as SVG: objarena's speed over its peer's. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "results.h"

#define PEER_LEFT 450
#define LABEL_WIDTH (PEER_LEFT + 150)
#define DOUBLING_WIDTH 64
#define LEAST_POWER (-2)
#define GREATEST_POWER 4
#define WIDTH (LABEL_WIDTH + (GREATEST_POWER - LEAST_POWER) * DOUBLING_WIDTH + 30)
#define TOP 66
#define ROW_HEIGHT 18

static bool is_drawn(json_object *result)
{
	return field_at(result, "/target") && !strcmp(text_at(result, "/unit"), "ns");
}

/* What is off the scale is drawn at its end. */
static double x_of_power(double power)
{
	return LABEL_WIDTH +
	       (fmin(fmax(power, LEAST_POWER), GREATEST_POWER) - LEAST_POWER) * DOUBLING_WIDTH;
}

static double x_of(json_object *result, const char *pointer)
{
	double power = log2(number_at(result, pointer));

	return x_of_power(is_ratio_of_speed(result) ? power : -power);
}

static void draw_line(double x1, int y1, double x2, int y2, const char *colour, int width)
{
	printf("<path d='M%.1f %dL%.1f %d' stroke='%s' stroke-width='%d'/>\n", x1, y1, x2, y2,
	       colour, width);
}

static void draw_frame(int bottom)
{
	printf("<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' "
	       "font-family='sans-serif' font-size='12'>\n",
	       WIDTH, bottom + 10);
	puts("<rect width='100%' height='100%' fill='white'/>");
	puts("<text x='10' y='20' font-size='14' font-weight='bold'>"
	     "The speed of objarena over that of its peer</text>");
	puts("<text x='10' y='38'>Dot: median, red if it misses. Bar: quartiles. "
	     "Black mark: target. Further right is faster.</text>");
	for (int power = LEAST_POWER; power <= GREATEST_POWER; power++) {
		double x = x_of_power(power);

		draw_line(x, TOP, x, bottom, power ? "#ddd" : "#888", 1);
		printf("<text x='%.1f' y='%d' text-anchor='middle'>%gx</text>\n", x, TOP - 6,
		       exp2(power));
	}
}

static void draw_result(json_object *result, int y)
{
	json_object *holds = field_at(result, "/target/holds");
	const char *colour = !holds || json_object_get_boolean(holds) ? "#1f6fb4" : "#d62728";
	double target = x_of(result, "/target/ratio");

	printf("<text x='10' y='%d' fill='#666'>%s</text>\n", y + 4, place_of(result));
	printf("<text x='60' y='%d'>%s</text>\n", y + 4, text_at(result, "/work"));
	printf("<text x='%d' y='%d' fill='#666'>%s</text>\n", PEER_LEFT, y + 4,
	       text_at(result, "/peer/name"));
	draw_line(target, y - 7, target, y + 7, "black", 2);
	draw_line(x_of(result, "/ratio/q1"), y, x_of(result, "/ratio/q3"), y, colour, 3);
	printf("<circle cx='%.1f' cy='%d' r='4' fill='%s'/>\n", x_of(result, "/ratio/median"), y,
	       colour);
}

int main(int argc, char **argv)
{
	json_object *results = read_results(argc, argv);
	size_t count = json_object_array_length(results);
	int rows = 0, y = TOP - ROW_HEIGHT / 2;

	for (size_t i = 0; i < count; i++)
		rows += is_drawn(json_object_array_get_idx(results, i));
	draw_frame(TOP + rows * ROW_HEIGHT);
	for (size_t i = 0; i < count; i++) {
		json_object *result = json_object_array_get_idx(results, i);

		if (is_drawn(result))
			draw_result(result, y += ROW_HEIGHT);
	}
	puts("</svg>");
	return fflush(stdout) != 0;
}

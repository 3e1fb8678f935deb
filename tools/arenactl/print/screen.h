/* SPDX-License-Identifier: GPL-2.0 */
#ifndef ARENACTL_PRINT_SCREEN_H
#define ARENACTL_PRINT_SCREEN_H

#include <stdbool.h>
#include <stdio.h>

/* As a width or a height: nothing is cut. */
#define UNLIMITED (1 << 30)

#define STYLE_BOLD "\033[1m"
#define STYLE_DIM "\033[2m"
#define STYLE_KEY "\033[36m"
#define STYLE_ALERT "\033[33m"

struct screen {
	FILE *stream;
	size_t width, height;
	bool colour;
};

/* Has the terminal's size, or else that in COLUMNS and LINES, or else 80 x 24. */
struct screen screen_of(FILE *stream);
struct screen unlimited_screen_of(FILE *stream);

/* Prints one line, cut to the width. @style may be NULL. */
void screen_line(const struct screen *screen, const char *style, const char *text);

#endif

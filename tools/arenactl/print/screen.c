// SPDX-License-Identifier: GPL-2.0
#include "print/screen.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "print/text.h"

static size_t size_from_environment(const char *name, size_t fallback)
{
	long size = strtol(getenv(name) ?: "", NULL, 10);

	return size > 0 && size < UNLIMITED ? (size_t)size : fallback;
}

struct screen unlimited_screen_of(FILE *stream)
{
	return (struct screen){
		.stream = stream,
		.width = UNLIMITED,
		.height = UNLIMITED,
		.colour = isatty(fileno(stream)) && !*(getenv("NO_COLOR") ?: "") &&
			  strcmp(getenv("TERM") ?: "dumb", "dumb") != 0,
	};
}

struct screen screen_of(FILE *stream)
{
	struct screen screen = unlimited_screen_of(stream);
	struct winsize window = { 0 };

	ioctl(fileno(stream), TIOCGWINSZ, &window);
	screen.width = window.ws_col ?: size_from_environment("COLUMNS", 80);
	screen.height = window.ws_row ?: size_from_environment("LINES", 24);
	return screen;
}

void screen_line(const struct screen *screen, const char *style, const char *text)
{
	text = cut_end(text, screen->width);
	if (style && screen->colour)
		fprintf(screen->stream, "%s%s\033[0m\n", style, text);
	else
		fprintf(screen->stream, "%s\n", text);
}

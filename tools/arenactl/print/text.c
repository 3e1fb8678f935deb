// SPDX-License-Identifier: GPL-2.0
#include "print/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <wchar.h>

#include "base/clock.h"
#include "base/pool.h"
#include "lib/text.h"
#include "lib/units.h"

#define ELLIPSIS "..."
#define ELLIPSIS_WIDTH (sizeof(ELLIPSIS) - 1)

static struct pool strings;

const char *textf(const char *format, ...)
{
	va_list args;
	size_t size;
	char *text;

	va_start(args, format);
	size = vsnprintf(NULL, 0, format, args) + 1;
	va_end(args);

	text = pool_alloc(&strings, size);
	va_start(args, format);
	vsnprintf(text, size, format, args);
	va_end(args);
	return text;
}

void text_forget(void)
{
	pool_free(&strings);
}

const char *escaped(const char *text)
{
	size_t size = OA_ESCAPED_SIZE(strlen(text) + 1);

	return oa_escape(pool_alloc(&strings, size), size, text);
}

const char *size_text(uint64_t bytes)
{
	return textf("%s", oa_format_size(bytes).text);
}

const char *time_text(uint64_t ns)
{
	return textf("%s", oa_format_time(ns).text);
}

const char *date_text(uint64_t ns_since_epoch)
{
	time_t time = (time_t)(ns_since_epoch / NS_PER_SECOND);
	struct tm local = { 0 };
	char date[32] = "";

	localtime_r(&time, &local);
	strftime(date, sizeof(date), "%F %T", &local);
	return textf("%s", date);
}

const char *number_text(uint64_t number)
{
	return textf("%" PRIu64, number);
}

const char *counted(uint64_t count, const char *noun)
{
	return textf("%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

const char *joined(const char *first, const char *second)
{
	if (*first && *second)
		return textf("%s, %s", first, second);
	return *first ? first : second;
}

/* Steps over one character, and returns its width. */
static size_t step(const char **text)
{
	uint32_t character = '?';
	int width;

	*text += oa_decode_utf8(*text, &character) ?: 1;
	width = wcwidth(character);
	return width < 0 ? 1 : width;
}

size_t text_width(const char *text)
{
	size_t width = 0;

	while (*text)
		width += step(&text);
	return width;
}

const char *cut_end(const char *text, size_t width)
{
	const char *end = text, *next = text;
	size_t used = ELLIPSIS_WIDTH;

	if (text_width(text) <= width)
		return text;
	if (width < ELLIPSIS_WIDTH)
		return "";
	while ((used += step(&next)) <= width)
		end = next;
	return textf("%.*s" ELLIPSIS, (int)(end - text), text);
}

const char *cut_path(const char *path, size_t width)
{
	size_t left = text_width(path);

	if (left <= width)
		return path;
	if (width < ELLIPSIS_WIDTH)
		return "";
	while (left + ELLIPSIS_WIDTH > width)
		left -= step(&path);
	/* Half of a directory's name says nothing. */
	return textf(ELLIPSIS "%s", strchr(path, '/') ?: path);
}

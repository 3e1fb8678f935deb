// SPDX-License-Identifier: GPL-2.0
#include "text.h"

#include <stdarg.h>

#include "system.h"

size_t count_occurrences(const char *text, const char *part)
{
	size_t count = 0;

	for (; (text = strstr(text, part)); text += strlen(part))
		count++;
	return count;
}

void assert_in_order(const char *text, ...)
{
	const char *rest = text, *part;
	va_list parts;

	va_start(parts, text);
	while ((part = va_arg(parts, const char *))) {
		rest = strstr(rest, part);
		REQUIRE(rest, "\"%s\" is missing or out of place in: %.3000s", part, text);
	}
	va_end(parts);
}

// SPDX-License-Identifier: GPL-2.0
#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>

void complain(const char *format, ...)
{
	va_list args;

	/* Keeps the order when both streams go to one file. */
	fflush(stdout);
	fputs("arenactl: ", stderr);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
}

// SPDX-License-Identifier: GPL-2.0
#include "base/status.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>

void complain(const char *format, ...)
{
	struct sigaction on_pipe;
	va_list args;

	/* Keeps the order when both streams go to one file. */
	fflush(stdout);
	/* A remark that nobody reads must not end a watch. */
	sigaction(SIGPIPE, &(struct sigaction){ .sa_handler = SIG_IGN }, &on_pipe);
	fputs("arenactl: ", stderr);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
	sigaction(SIGPIPE, &on_pipe, NULL);
}

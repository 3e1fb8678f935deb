// SPDX-License-Identifier: LGPL-2.1-or-later
#include "error.h"

#include <objarena.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "thread.h"

static const struct {
	int error;
	const char *meaning;
} meanings[] = {
	{ E2BIG, "a newer field is set than is known here (update the library and the module)" },
	{ EINTR, "a signal interrupted the call (call again)" },
	{ EMFILE, "the process has too many open files (close some, or raise 'ulimit -n')" },
	{ EMSGSIZE, "a struct's size field is too small (set it to the struct's sizeof)" },
	{ ENOMEM,
	  "there is no memory for the bookkeeping (free some, or raise the cgroup's limit)" },
	{ ENOTCONN,
	  "this process is not a client: the arena was closed, or a fork could not pass it on (open it again)" },
	{ ENOTTY, "the module is older than this library (update the module)" },
	{ EOPNOTSUPP,
	  "a flag is not known (check the flags, or update the library and the module)" },
	{ EPERM, "only the arena's owner and root may (ask one of them)" },
	{ EUSERS,
	  "a limit of the module is reached (see the kernel's log, and raise it in /sys/module/objarena/parameters)" },
};

static const char *meaning_of(int error)
{
	for (size_t i = 0; i < sizeof(meanings) / sizeof(*meanings); i++)
		if (meanings[i].error == error)
			return meanings[i].meaning;
	return strerror(error);
}

__attribute__((format(printf, 1, 0))) static void record(const char *format, va_list arguments,
							 const char *reason)
{
	char *sentence = oa_thread.last_error;
	int length;

	if (!sentence) {
		sentence = malloc(OA_ERROR_SIZE);
		if (!sentence)
			return;
		oa_thread.last_error = sentence;
		oa_thread_watch_exit();
	}
	length = vsnprintf(sentence, OA_ERROR_SIZE, format, arguments);
	if (reason && length >= 0 && length < OA_ERROR_SIZE)
		snprintf(sentence + length, OA_ERROR_SIZE - (size_t)length, ": %s", reason);
}

int oa_fail(int err, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	record(format, arguments, NULL);
	va_end(arguments);
	return err;
}

int oa_fail_because(int err, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	record(format, arguments, meaning_of(-err));
	va_end(arguments);
	return err;
}

const char *objarena_last_error(void)
{
	return oa_thread.last_error ? oa_thread.last_error : "no failure is recorded";
}

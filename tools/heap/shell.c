// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * system() and popen() start their shell past the hooks of exec, with an environment that lacks the
 * sampler's variables. So that shell is told to set them, and to replace itself with a second one.
 * wordexp() starts its shell in the same way, and the run is only told of that.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wordexp.h>

#include "environment.h"
#include "handover.h"
#include "module.h"
#include "scratch.h"
#include "tracker.h"

/* The kernel takes no longer argument. */
#define MOST_COMMAND_BYTES (128 << 10)

#define SECOND_SHELL "; exec " _PATH_BSHELL " -c --"

static struct {
	typeof(system) *system;
	typeof(wordexp) *wordexp;
	typeof(popen) *popen;
} real;

struct wrapping {
	char text[MOST_COMMAND_BYTES];
	size_t length; /* may exceed the text's size, and then that is of no use */
	struct program shell;
	char *room[];
};

__attribute__((constructor)) static void look_up(void)
{
	if (real.popen)
		return;
	real.system = dlsym(RTLD_NEXT, "system");
	real.wordexp = dlsym(RTLD_NEXT, "wordexp");
	real.popen = dlsym(RTLD_NEXT, "popen");
}

static void tell_run(const char *why)
{
	int saved_errno = errno;

	if (tracker_run())
		handover_untracked(_PATH_BSHELL, why);
	errno = saved_errno;
}

static void append_bytes(struct wrapping *wrapping, const char *bytes, size_t length)
{
	if (wrapping->length + length < sizeof(wrapping->text))
		*(char *)mempcpy(wrapping->text + wrapping->length, bytes, length) = '\0';
	wrapping->length += length;
}

static void append(struct wrapping *wrapping, const char *text)
{
	append_bytes(wrapping, text, strlen(text));
}

static void append_quoted(struct wrapping *wrapping, const char *word)
{
	append(wrapping, " '");
	for (const char *quote; (quote = strchr(word, '\'')); word = quote + 1) {
		append_bytes(wrapping, word, quote - word);
		append(wrapping, "'\\''");
	}
	append(wrapping, word);
	append(wrapping, "'");
}

/* Returns false if the command is to run as it is. */
static bool write_command(struct wrapping *wrapping, struct environment *old, const char *command)
{
	char *const *variables;

	environment_copy(old, wrapping->room);
	program_locate(&wrapping->shell, AT_FDCWD, _PATH_BSHELL);
	variables = environment_rewrite(old, &wrapping->shell, wrapping->room);
	wrapping->length = 0;
	for (size_t i = 0; variables[i]; i++) {
		if (i < old->count && variables[i] == old->variables[i])
			continue;
		append(wrapping, wrapping->length ? "" : "export");
		append_quoted(wrapping, variables[i]);
	}
	if (!wrapping->length)
		return false;
	append(wrapping, SECOND_SHELL);
	append_quoted(wrapping, command);
	append(wrapping, " sh");
	if (wrapping->length < sizeof(wrapping->text))
		return true;
	tell_run("was given too long a command");
	return false;
}

static struct wrapping *wrap(const char *command)
{
	struct environment old = environment_survey(environ);
	int saved_errno = errno;
	struct wrapping *wrapping =
		command ? scratch_take(sizeof(*wrapping) + environment_size(&old)) : NULL;

	if (wrapping && !write_command(wrapping, &old, command)) {
		scratch_give_back(wrapping);
		wrapping = NULL;
	}
	look_up();
	errno = saved_errno;
	return wrapping;
}

EXPORT int system(const char *command)
{
	struct wrapping *wrapping = wrap(command);
	int status = real.system(wrapping ? wrapping->text : command);

	if (wrapping)
		scratch_give_back(wrapping);
	return status;
}

EXPORT FILE *popen(const char *command, const char *modes)
{
	struct wrapping *wrapping = wrap(command);
	FILE *stream = real.popen(wrapping ? wrapping->text : command, modes);

	if (wrapping)
		scratch_give_back(wrapping);
	return stream;
}

/* Two parentheses begin arithmetic, which needs no shell. */
static bool has_command(const char *words)
{
	for (const char *next = words; (next = strstr(next, "$(")); next++)
		if (next[2] != '(')
			return true;
	return strchr(words, '`');
}

EXPORT int wordexp(const char *words, wordexp_t *pwordexp, int flags)
{
	look_up();
	if (!(flags & WRDE_NOCMD) && has_command(words))
		tell_run("was started by wordexp()");
	return real.wordexp(words, pwordexp, flags);
}

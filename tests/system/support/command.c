// SPDX-License-Identifier: GPL-2.0
#include <spawn.h>
#include <stdarg.h>
#include <sys/wait.h>
#include <wordexp.h>

#include "system.h"

static int capture(posix_spawn_file_actions_t *actions, int target)
{
	int fd = memfd_create("output", MFD_CLOEXEC);

	SYS(fd);
	posix_spawn_file_actions_adddup2(actions, fd, target);
	return fd;
}

struct command command_start(const char *line, ...)
{
	posix_spawn_file_actions_t actions;
	struct command command = { 0 };
	wordexp_t words;
	va_list args;
	int error;

	va_start(args, line);
	SYS(vasprintf(&command.line, line, args));
	va_end(args);
	REQUIRE(!wordexp(command.line, &words, WRDE_NOCMD), "cannot split: %s", command.line);

	posix_spawn_file_actions_init(&actions);
	command.out_fd = capture(&actions, STDOUT_FILENO);
	command.err_fd = capture(&actions, STDERR_FILENO);
	error = posix_spawnp(&command.pid, *words.we_wordv, &actions, NULL, words.we_wordv,
			     environ);
	REQUIRE(!error, "cannot run %s: %s", command.line, strerror(error));
	posix_spawn_file_actions_destroy(&actions);
	wordfree(&words);
	return command;
}

static char *collect(int fd)
{
	char *text;

	SYS(lseek(fd, 0, SEEK_SET));
	text = read_descriptor(fd);
	close(fd);
	return text;
}

struct command command_finish(struct command command)
{
	int status = child_wait(command.pid);

	command.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	command.out = collect(command.out_fd);
	command.err = collect(command.err_fd);
	return command;
}

char *command_expect(struct command command, int status)
{
	REQUIRE(command.status == status, "\"%s\" ended with %d, and not %d:\n%.1000s%.2000s",
		command.line, command.status, status, command.err, command.out);
	return command.out;
}

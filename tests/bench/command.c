// SPDX-License-Identifier: GPL-2.0
#include "command.h"

#include <err.h>
#include <errno.h>
#include <json.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "measure.h"

/* Returns a descriptor of what it printed. */
static int run(const char *const *command)
{
	int output = memfd_create("output", MFD_CLOEXEC), status;
	posix_spawn_file_actions_t actions;
	pid_t child;

	if (output < 0)
		err(1, "cannot keep the output of %s", *command);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	errno = posix_spawnp(&child, *command, &actions, NULL, (char *const *)command, environ);
	if (errno || waitpid(child, &status, 0) < 0)
		err(1, "cannot run %s", *command);
	if (status)
		errx(1, "'%s %s' failed with wait status %#x", command[0], command[1], status);
	posix_spawn_file_actions_destroy(&actions);
	lseek(output, 0, SEEK_SET);
	return output;
}

uint64_t time_command(const char *const *command)
{
	uint64_t start = now_ns();

	close(run(command));
	return now_ns() - start;
}

uint64_t stat_total(const char *arena, const char *key)
{
	int output = run(COMMAND("arenactl", "stat", arena, "--json"));
	json_object *report = json_object_from_fd(output), *field;
	uint64_t total;

	if (!report || json_pointer_getf(report, &field, "/arenas/0/%s", key))
		errx(1, "'arenactl stat --json' has no %s", key);
	total = json_object_get_uint64(field);
	json_object_put(report);
	close(output);
	return total;
}

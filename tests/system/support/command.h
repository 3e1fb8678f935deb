/* SPDX-License-Identifier: GPL-2.0 */
/* Other programs. A command line has the shell's quoting, but no pipes or redirection. */
#ifndef TESTS_SYSTEM_SUPPORT_COMMAND_H
#define TESTS_SYSTEM_SUPPORT_COMMAND_H

#include <json-c/json.h>
#include <sys/types.h>

struct command {
	char *line;
	pid_t pid;
	int out_fd, err_fd;

	/* Once it has finished */
	int status; /* 128 + N for signal N */
	char *out, *err;
};

/* The program inherits no arena, and no fork handler runs. */
__attribute__((format(printf, 1, 2))) struct command command_start(const char *line, ...);
struct command command_finish(struct command command);

/* Fails the case unless @command ended with @status, and returns its output. */
char *command_expect(struct command command, int status);

#define run_command(...) command_finish(command_start(__VA_ARGS__))
#define must_run(...) command_expect(run_command(__VA_ARGS__), 0)

/* Each takes the status that arenactl must have, and its arguments as for printf(). */
#define arenactl(status, ...) command_expect(run_command("arenactl " __VA_ARGS__), status)
#define arenactl_json(status, arguments, ...) \
	json_parse(arenactl(status, arguments " --json", ##__VA_ARGS__))

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Runs arenactl into a pipe or a terminal, so that its output can be binary and be read as it comes.
 * Arguments are a format, whose result is split as a shell would.
 */
#ifndef TESTS_ARENACTL_PROCESS_H
#define TESTS_ARENACTL_PROCESS_H

#include "print/text.h"
#include "tests/system/support/system.h"

struct process {
	const char *arguments;
	pid_t pid;
	int out_fd, err_fd;
	char *out, *err; /* on a terminal both streams are in @out, without the added '\r' */
	size_t out_length;
};

struct process *start_process(const char *arguments);
struct process *start_process_on_terminal(const char *arguments, int columns, int lines);
struct process *start_process_writing_to(const char *arguments, const char *path);

/* Reads its output until that matches the extended regular expression. */
void await_output(struct process *process, const char *pattern);

/* Reads the rest of its output, and requires this exit status, or minus this signal. */
struct process *finish(struct process *process, int status);

#define start(...) start_process(textf(__VA_ARGS__))
#define run(status, ...) finish(start(__VA_ARGS__), status)
#define run_on_terminal(status, ...) \
	finish(start_process_on_terminal(textf(__VA_ARGS__), 80, 24), status)

#endif

// SPDX-License-Identifier: GPL-2.0
#include "process.h"

#include <pty.h>
#include <spawn.h>
#include <sys/wait.h>
#include <wordexp.h>

#include "base/pool.h"
#include "expect.h"

#define READ_SIZE 65536

/* Not fork(), which would make the child a client of the test's arenas. Closes @stdout_fd. */
static struct process *spawn(const char *arguments, int out_fd, int stdout_fd, bool join_streams)
{
	struct process *process = must(calloc(1, sizeof(*process)));
	posix_spawn_file_actions_t actions;
	wordexp_t words;

	*process = (struct process){
		.arguments = arguments,
		.out_fd = out_fd,
		.err_fd = memfd_create("stderr", MFD_CLOEXEC),
		.out = must(calloc(1, 1)),
	};
	ck_assert_int_eq(wordexp(textf("arenactl %s", arguments), &words, WRDE_NOCMD), 0);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, stdout_fd, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, join_streams ? stdout_fd : process->err_fd,
					 STDERR_FILENO);
	ck_assert_int_eq(posix_spawnp(&process->pid, "arenactl", &actions, NULL, words.we_wordv,
				      environ),
			 0);
	posix_spawn_file_actions_destroy(&actions);
	wordfree(&words);
	close(stdout_fd);
	return process;
}

struct process *start_process(const char *arguments)
{
	int ends[2];

	ck_assert_int_eq(pipe2(ends, O_CLOEXEC), 0);
	return spawn(arguments, ends[0], ends[1], false);
}

struct process *start_process_on_terminal(const char *arguments, int columns, int lines)
{
	struct winsize size = { .ws_col = columns, .ws_row = lines };
	struct termios settings = { 0 };
	int master, slave;

	ck_assert_int_eq(openpty(&master, &slave, NULL, &settings, &size), 0);
	return spawn(arguments, master, slave, true);
}

struct process *start_process_writing_to(const char *arguments, const char *path)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	ck_assert_int_ge(fd, 0);
	return spawn(arguments, -1, fd, false);
}

static bool read_more(struct process *process)
{
	ssize_t length;

	process->out = must(realloc(process->out, process->out_length + READ_SIZE + 1));
	length = read(process->out_fd, process->out + process->out_length, READ_SIZE);
	if (length > 0)
		process->out_length += length;
	process->out[process->out_length] = '\0';
	return length > 0;
}

void await_output(struct process *process, const char *pattern)
{
	while (!count_matches(process->out, pattern) && read_more(process))
		;
	expect_match(process->out, "%s", pattern);
}

struct process *finish(struct process *process, int status)
{
	int result;

	while (read_more(process))
		;
	result = child_wait(process->pid);
	result = WIFEXITED(result) ? WEXITSTATUS(result) : -WTERMSIG(result);
	process->err = read_bytes_of(process->err_fd, NULL);
	close(process->out_fd);
	close(process->err_fd);
	ck_assert_msg(result == status, "'arenactl %s' gave %d, not %d:\n%.1000s%.2000s",
		      process->arguments, result, status, process->err, process->out);
	return process;
}

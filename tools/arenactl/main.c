// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/title.h"
#include "command.h"
#include "print/text.h"

static const struct command *const commands[] = {
	&stat_command,	  &why_command,	    &regions_command, &pages_command,
	&events_command,  &spill_command,   &restore_command, &release_command,
	&cat_command,	  &inspect_command, &create_command,  &set_command,
	&destroy_command, &leaks_command,   &record_command,  &run_program_command,
	&top_command,	  &report_command,  &metrics_command, &doctor_command,
};

static void print_help(FILE *stream)
{
	fputs("Usage: arenactl COMMAND [ARGUMENT...]\n"
	      "\n"
	      "Shows which line holds an arena's memory, and moves that memory to disk.\n"
	      "\n"
	      "Commands:\n",
	      stream);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(stream, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\n"
	      "ARENA is NAME (one of your own), USER/NAME or id:N.\n"
	      "Exit status: 0 done, 1 failed, 2 bad usage, 3 done in part; with --fail-on\n"
	      "4 found, 5 too short to judge or not seen whole.\n"
	      "See also 'arenactl COMMAND --help' and 'arenactl --version'.\n",
	      stream);
}

static enum status dispatch(int argc, char **argv)
{
	if (argc < 2) {
		print_help(stderr);
		return STATUS_USAGE;
	}
	if (!strcmp(argv[1], "help") && argc > 2)
		return dispatch(3, (char *[]){ argv[0], argv[2], "--help", NULL });
	if (!strcmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h")) {
		print_help(stdout);
		return STATUS_DONE;
	}
	if (!strcmp(argv[1], "--version")) {
		puts("arenactl " VERSION);
		return STATUS_DONE;
	}
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(argv[1], commands[i]->name))
			return run_command(commands[i], argc - 1, argv + 1);
	complain("unknown command '%s' (see 'arenactl --help')", escaped(argv[1]));
	return STATUS_USAGE;
}

static void do_nothing(int number)
{
	(void)number;
}

/* Makes an output that fails an ordinary error. The command of `run` inherits none of this. */
static void guard_outputs(void)
{
	if (signal(SIGXFSZ, do_nothing) == SIG_IGN)
		signal(SIGXFSZ, SIG_IGN);

	/* The next file to be opened would take a closed stream's number, and get its text. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/", O_PATH | O_CLOEXEC);
}

int main(int argc, char **argv)
{
	enum status status;

	/* The output is UTF-8 in any locale, and columns must be measured as such. */
	if (!setlocale(LC_CTYPE, "C.UTF-8"))
		setlocale(LC_CTYPE, "");

	guard_outputs();
	title_prepare(argc, argv);
	status = dispatch(argc, argv);
	if (fflush(stdout) || ferror(stdout))
		status = fail("cannot write the output: %s", strerror(errno));
	text_forget();
	return status;
}

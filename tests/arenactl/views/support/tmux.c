// SPDX-License-Identifier: GPL-2.0
#include "tmux.h"

#include <spawn.h>

#include "tests/system/support/system.h"

/* One client in control mode spares the guest a process for each look at the screen. */
static FILE *requests, *replies;

static const char *read_reply(void)
{
	const char *reply = NULL;
	char *line = NULL;
	size_t size = 0;

	while (getline(&line, &size, replies) > 0) {
		if (!reply) {
			reply = strncmp(line, "%begin ", strlen("%begin ")) ? NULL : "";
		} else if (!strncmp(line, "%end ", strlen("%end "))) {
			free(line);
			return reply;
		} else {
			REQUIRE(strncmp(line, "%error ", strlen("%error ")), "tmux: %s", reply);
			reply = textf("%s%s", reply, line);
		}
	}
	ck_abort_msg("tmux has ended");
	return NULL;
}

const char *tmux_command(const char *command)
{
	fprintf(requests, "%s\n", command);
	fflush(requests);
	return read_reply();
}

void tmux_start(const char *command, int columns, int lines)
{
	char *script = format("trap : INT; before=$(stty -g); %s; status=$?; "
			      "[ \"$before\" = \"$(stty -g)\" ] || echo changed modes; "
			      "echo status $status; read -r _",
			      command);
	char *width = format("-x%d", columns), *height = format("-y%d", lines);
	/*
	 * Output is off from the start. If it is switched off while some is pending, tmux 3.3 keeps
	 * that at the head of the client's queue, and never sends another reply.
	 */
	char *words[] = { "tmux", "-uC",  "-Ssocket", "-f/dev/null", "new-session", "-fno-output",
			  width,  height, "sh",	      "-c",	     script,	    NULL };
	posix_spawn_file_actions_t actions;
	int in[2], out[2];
	pid_t pid;

	SYS(pipe2(in, O_CLOEXEC));
	SYS(pipe2(out, O_CLOEXEC));
	unsetenv("TMUX");
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, in[0], STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, out[1], STDOUT_FILENO);
	ck_assert_int_eq(posix_spawnp(&pid, "tmux", &actions, NULL, words, environ), 0);
	posix_spawn_file_actions_destroy(&actions);
	close(in[0]);
	close(out[1]);
	requests = fdopen(in[1], "w");
	replies = fdopen(out[0], "r");

	read_reply();
	tmux("set-option -s exit-unattached on");
	tmux("resize-window -x %d -y %d", columns, lines);
}

const char *await_screen_matching(const char *pattern)
{
	int64_t start = now_ms();
	const char *screen;

	while (!count_matches(screen = tmux("capture-pane -p"), pattern) &&
	       now_ms() - start < PATIENCE_MS)
		sleep_ms(50);
	expect_match(screen, "%s", pattern);
	return screen;
}

void expect_clean_exit(int status)
{
	const char *screen = await_screen("status [0-9]+$");

	expect_match(screen, "status %d$", status);
	expect_no_match(screen, "changed modes");
	ck_assert_str_eq(tmux("display-message -p '#{alternate_on} #{cursor_flag}'"), "0 1\n");
}

// SPDX-License-Identifier: GPL-2.0
/* `top` in a real terminal, without the module. */
#include "support/tmux.h"
#include "support/tracked.h"
#include "tests/arenactl/support/process.h"

#define CASE(name) TEST(name, .setup = enter_without_runs)
#define TOP "arenactl top --interval 100ms"

TEST(the_terminal_answers_though_its_program_prints_at_once, .setup = enter_without_runs,
     .loops = 25)
{
	tmux_start("yes", 80, 24);
	await_screen("^y$");
}

CASE(a_job_comes_grows_and_goes_while_it_watches)
{
	pid_t pid;

	tmux_start(TOP " --patience 1s", 160, 30);
	await_screen("^arenactl top");
	pid = start_tracked_job("\xe6\x97\xa5\033]0;x\a\033[2J\n\xff");
	await_screen("^(leak|growing) +~.*B/s  [^ ]+ .* heap +run %d .* remember$", pid);
	ASSERT_CONTAINS(await_screen("~900 MiB .* heap .* load_weights$"),
			"heap of ./\xe6\x97\xa5\\x1b]0;x\\x07\\x1b[2J\\n\\xff (run");
	ck_assert_str_ne(tmux("display-message -p '#{pane_title}'"), "x\n");

	press("m Enter");
	await_screen("^CALLED FROM\n +~900 MiB  .*job.c:[0-9]+ main$");
	press("s");
	await_screen("this is a private heap");
	end_tracked_job(pid);
	await_screen("load_weights holds nothing now");
	press("q");
	expect_clean_exit(0);
}

CASE(it_follows_the_window_down_to_nothing_and_back)
{
	pid_t pid = start_tracked_job("job");

	tmux_start("COLUMNS=80 LINES=24 " TOP, 80, 24);
	expect_no_match(await_screen("load_weights"), "COUNT x SIZE");
	tmux("resize-window -x 140 -y 40");
	await_screen("COUNT x SIZE(.*\n){34,}\\? help");
	tmux("resize-window -x 30 -y 4");
	await_screen("\\` +SIZE  SITE\n.*job.c:[0-9]+.*\n.*\n\\? help");
	tmux("resize-window -x 1 -y 1");
	press("Down Enter Left");
	tmux("resize-window -x 80 -y 24");
	press("?");
	await_screen("^Space +Pause");
	press("C-c");
	expect_clean_exit(0);
	end_tracked_job(pid);
}

CASE(it_ends_with_its_terminal_even_if_it_ignores_the_hangup)
{
	pid_t pid;

	tmux_start("trap '' HUP; sh -c 'echo $$ >pid; exec " TOP "'", 80, 24);
	await_screen("^arenactl top");
	pid = atoi(read_file("pid"));
	tmux("new-window -d cat");
	tmux("kill-window");
	WAIT_UNTIL(access(format("/proc/%d/exe", pid), F_OK));
}

CASE(without_a_terminal_it_prints_plain_frames)
{
	pid_t pid = start_tracked_job("job");
	const char *text;

	WAIT_UNTIL(strstr(text = run(0, "top")->out, "load_weights"));
	expect_to_fit(text, 80, 24);
	expect_no_match(text, "q quit");
	text = run(0, "top --frames 3 --interval 10ms --sort size --run %d", pid)->out;
	ck_assert_int_eq(count_matches(text, "^arenactl top.* by size"), 3);

	/* TERM is dumb. */
	expect_match(run_on_terminal(0, "top")->out, "^arenactl top");
	expect_match(run(2, "top --sort colour")->err, "verdict, size, rate, count, site$");
	end_tracked_job(pid);
}

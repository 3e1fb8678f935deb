// SPDX-License-Identifier: GPL-2.0
/* An output that fails changes no job's status, and ends no job and no watch. */
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "support/stage.h"
#include "tests/arenactl/support/expect.h"
#include "tests/arenactl/support/report.h"
#include "tests/system/support/probe.h"

/* So that `record` sees none of the host's jobs. */
static void begin(void)
{
	enter_scratch_directory();
	SYS(mkdir("runs", 0700));
	SYS(setenv("OBJARENA_RUN_DIR", realpath("runs", NULL), 1));
}

/* Runs @script where "disk" is a private filesystem of 16 KiB. */
static struct command on_small_disk(const char *script)
{
	if (run_command("unshare --map-root-user --mount true").status)
		test_skip("needs a user namespace");
	SYS(mkdir("disk", 0700));
	script = format("mount -t tmpfs -o size=16k none disk\n%s", script);
	write_bytes("script", script, strlen(script));
	return run_command("unshare --map-root-user --mount sh script");
}

#define FILL "cat /dev/zero >disk/ballast 2>/dev/null"

TEST(a_job_runs_and_keeps_its_status_on_a_disk_that_was_full_already, .setup = begin)
{
	struct command result = on_small_disk(
		FILL "\narenactl run --record disk/job --output disk/report echo done");

	ck_assert_int_eq(result.status, 0);
	ck_assert_str_eq(result.out, "done\n");
	expect_match(result.err, "nothing was recorded in 'disk/job': No space left on device$");
	expect_match(result.err, "cannot write 'disk/report': No space left on device");
	expect_match(result.err, "^Watched ");
}

#define UNTIL_FULL "until grep -q \"for now\" err; do sleep 0.1; done"

TEST(a_job_keeps_its_status_when_the_disk_fills_and_the_recording_opens, .setup = begin)
{
	struct command result = on_small_disk(
		"arenactl run --record disk/job -- sh -c '" FILL "; " UNTIL_FULL "' 2>err\n"
		"echo status $?; cat err; arenactl leaks --from disk/job --fail-on leak");

	expect_match(result.out, "^status 0$");
	expect_match(result.out,
		     "'disk/job' has only the first .* of .*: No space left on device$");
	expect_match(result.out, ": not seen whole: the");
	ck_assert_int_eq(result.status, 5);
}

TEST(a_job_runs_and_keeps_its_status_where_no_file_can_be_written, .setup = begin)
{
	static const char script[] =
		"limited() { prlimit --fsize=0 arenactl run \"$@\"; echo status $?; }\n"
		"{ limited --record job echo done; limited --fail-on leak true; } 2>&1 | cat";

	write_bytes("script", script, strlen(script));
	expect_match(run_command("sh script").out,
		     "'echo' runs untracked.*: File too large.*\ndone\nstatus 0\n.*\nstatus 5$");
}

TEST(the_report_of_a_run_goes_nowhere_without_changing_its_status, .setup = begin)
{
	static const char script[] =
		"mkfifo pipe; exec 3<>pipe 4>pipe 3<&-\n"
		"arenactl run true 2>&4; echo $?\n"
		"arenactl run true 2>/dev/full; echo $?\n"
		"arenactl run --record job --output report --json true 2>&-; echo $?\n"
		"arenactl run --output /dev/full true; echo $?\n"
		"arenactl run --output /dev/full --fail-on leak true; echo $?\n"
		"arenactl report job >/dev/null; echo $?\n";

	write_bytes("script", script, strlen(script));
	ck_assert_str_eq(run_command("sh script").out, "0\n0\n0\n0\n5\n0\n");
}

TEST(a_page_that_passes_a_size_limit_is_an_error_and_spares_the_old_one, .setup = begin)
{
	struct command result;

	run(0, "record --output job --for 10ms");
	write_bytes("page", "old", 3);
	result = run_command("prlimit --fsize=4000 arenactl report job --output page");
	ck_assert_int_eq(result.status, 1);
	expect_match(result.err, "cannot write 'page': File too large$");
	ck_assert_str_eq(read_bytes("page", NULL), "old");
}

TEST(record_goes_on_past_a_size_limit, .setup = begin)
{
	struct command record =
		command_start("prlimit --fsize=2000 arenactl record --output job --interval 10ms");

	WAIT_UNTIL(strstr(peek_descriptor(record.err_fd), "for now: File too large"));
	SYS(kill(record.pid, SIGINT));
	record = command_finish(record);
	ck_assert_int_eq(record.status, 0);
	expect_match(record.err, "'job' has caught up");
	ck_assert_str_eq(run(0, "report job --folded")->err, "");
}

static void limit_files(rlim_t bytes)
{
	struct rlimit limit;

	signal(SIGXFSZ, SIG_IGN);
	SYS(getrlimit(RLIMIT_FSIZE, &limit));
	limit.rlim_cur = MIN(bytes, limit.rlim_max);
	SYS(setrlimit(RLIMIT_FSIZE, &limit));
}

TEST(a_recording_catches_up_once_there_is_room, .setup = begin)
{
	struct stage *stage = stage_new(STORE_ARENA);
	struct history history = { 0 };

	ck_assert_ptr_nonnull(freopen("/dev/null", "w", stderr));
	ck_assert_int_eq(recorder_open("job", false, &stage->recorder), STATUS_DONE);
	stage_grow(stage, 0, 10, MEBI);
	limit_files(0);
	stage_grow(stage, 10, 20, MEBI);
	limit_files(RLIM_INFINITY);
	expect_match(run(0, "leaks --from job")->out, " for 10s: .*not seen whole");
	stage_grow(stage, 20, 40, MEBI);
	ck_assert_int_eq(recording_read("job", &history), STATUS_DONE);
	ck_assert(!strcmp(verdicts_of(&history), verdicts_of(&stage->history)));
}

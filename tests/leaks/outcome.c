// SPDX-License-Identifier: GPL-2.0
/* The first line and the status of --fail-on never give a false all-clear. */
#include "support/stage.h"
#include "tests/arenactl/support/expect.h"
#include "tests/arenactl/support/report.h"

#define CHECK "leaks --from job --fail-on leak"

static struct stage *begin(void)
{
	struct stage *stage = stage_new(STORE_HEAP);

	enter_scratch_directory();
	unsetenv("COLUMNS");
	stage->store.name = "/usr/bin/python3 /srv/job/train.py --epochs 3 --batch-size 64";
	stage_keep(stage, KEEPER_OBJECT);
	ck_assert_int_eq(recorder_open("job", false, &stage->recorder), STATUS_DONE);
	return stage;
}

static void stand(struct stage *stage, int from, int to, uint64_t bytes)
{
	for (int quarter = 4 * from; quarter <= 4 * to; quarter++) {
		stage_hoard(stage, quarter / 4.0, bytes);
		stage_shoot(stage, quarter / 4.0);
	}
}

static void end(struct stage *stage)
{
	ck_assert_int_eq(recorder_close(stage->recorder), STATUS_DONE);
}

static const char *first_line(int status, const char *arguments)
{
	const char *text = run(status, "%s", arguments)->out;

	return format("%.*s", (int)strcspn(text, "\n"), text);
}

TEST(a_level_job_passes_unless_it_was_shorter_than_the_patience)
{
	struct stage *stage = begin();

	stand(stage, 0, 20, 50 * MEBI);
	end(stage);
	expect_match(first_line(0, CHECK), " \\(run 7\\) for 20s: no leak found\\.$");
	expect_fields(run_json(0, CHECK), "'too_short': false, 'unseen': []");
	expect_match(first_line(5, CHECK " --patience 2m"), ": too early to say\\.$");
}

TEST(a_heap_that_stayed_empty_passes)
{
	struct stage *stage = begin();

	stand(stage, 0, 20, 0);
	end(stage);
	expect_match(first_line(0, CHECK), ": no leak found\\.$");
}

TEST(a_small_level_site_does_not_vouch_for_a_job_that_was_too_short)
{
	struct stage *stage = begin();

	stage_add_tally(stage, 1, 2 * MEBI);
	stand(stage, 0, 1, 0);
	stage_grow(stage, 1.25, 4, 20 * MEBI);
	end(stage);
	expect_match(first_line(5, CHECK), ": too early to say\\.$");
	expect_fields(run_json(5, CHECK), "'too_short': true");
}

TEST(a_last_phase_of_a_long_job_passes_and_is_named)
{
	struct stage *stage = begin();

	stage_add_tally(stage, 1, 20 * MEBI);
	stand(stage, 0, 30, 0);
	stand(stage, 31, 32, 50 * MEBI);
	end(stage);
	expect_match(first_line(0, CHECK), ": 1 site too early to say\\.$");
}

TEST(growth_is_no_all_clear)
{
	struct stage *stage = begin();

	stage->tally.keepers.count = 0;
	stage_grow(stage, 0, 20, 10 * MEBI);
	end(stage);
	expect_match(first_line(0, CHECK), " for 20s: 1 site growing\\.$");
}

TEST(what_one_snapshot_missed_is_remembered_and_only_a_finding_outranks_it, .loops = 2)
{
	struct stage *stage = begin();

	list_append(&stage->pool, &stage->store.unseen, "a file was lost\033");
	stand(stage, 0, 0, MEBI);
	stage->store.unseen.count = 0;
	if (_i)
		stage_grow(stage, 1, 20, 10 * MEBI);
	else
		stand(stage, 1, 20, MEBI);
	end(stage);
	expect_match(first_line(_i ? 4 : 5, CHECK), "20s: %snot seen whole: a file was",
		     _i ? "1 leak, " : "");
	expect_no_match(run(0, "leaks --from job")->out, "no leak found|\033");
	expect_no_match(run(0, "report job")->out, "no leak found|\033");
	ck_assert_str_eq(json_text(run_json(0, "leaks --from job"), "unseen/0"),
			 "a file was lost\033");
}

TEST(a_recording_passes_while_it_is_written_but_not_once_it_is_cut_off)
{
	stand(begin(), 0, 20, 50 * MEBI);
	expect_match(run(0, CHECK)->err, "'job' is still being written");
	must_run("cp job copy");
	expect_match(first_line(5, "leaks --from copy --fail-on leak"),
		     ": not seen whole: the rec");
}

TEST(a_run_that_is_too_short_does_not_pass_and_its_own_failure_comes_first)
{
	expect_match(run(5, "run --fail-on leak -- true")->err, "not seen for long enough");
	expect_no_match(run(0, "run -- true")->err, "no leak found");
	run(1, "run --fail-on leak -- false");
}

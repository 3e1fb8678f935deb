// SPDX-License-Identifier: GPL-2.0
/* What `leaks` prints, and its status. */
#include <sys/stat.h>

#include "print/shell.h"
#include "print/verdicts.h"
#include "support/stage.h"
#include "tests/arenactl/support/expect.h"
#include "tests/arenactl/support/report.h"

#define HOSTILE "a'b\"$(id)`id`\\ \n\033[2J\a<b>\xff\u202e"
#define HOSTILE_JSON "a'b\"$(id)`id`\\ \n\033[2J\a<b>\ufffd\u202e"

static struct stage *begin(enum store_kind store, enum keeper_kind keeper)
{
	struct stage *stage = stage_new(store);

	enter_scratch_directory();
	unsetenv("COLUMNS");
	stage->store.limit.allowed = 1000 * MEBI;
	stage_keep(stage, keeper);
	ck_assert_int_eq(recorder_open("job", false, &stage->recorder), STATUS_DONE);
	return stage;
}

static void grow_and_end(struct stage *stage)
{
	stage_grow(stage, 0, 20, 10 * MEBI);
	ck_assert_int_eq(recorder_close(stage->recorder), STATUS_DONE);
}

TEST(a_leak_comes_first_with_its_evidence_and_the_command_that_takes_it_back)
{
	struct stage *stage = begin(STORE_ARENA, KEEPER_CLIENT);

	stage_add_tally(stage, 60, 600 * MEBI);
	stage_add_tally(stage, 70, MEBI);
	grow_and_end(stage);
	ck_assert_str_eq(
		run(0, "leaks --from job")->out,
		"Watched arena train for 20s: 1 leak.\n"
		"\n"
		"leak: train.py:41 collect\n"
		"  size    200 MiB = 200 x 1 MiB\n"
		"  growth  +10 MiB/s, fills the budget (1000 MiB) in 19s\n"
		"  owner   sampler (pid 41)\n"
		"  holder  held by learner (pid 42) at learn.py:88\n"
		"  why     grew for 19s; 100 of its 100 older regions lay untouched for 10s or\n"
		"          more\n"
		"  next    Release these blocks once they are used.\n"
		"          arenactl spill train --site train.py:41 --leaked --idle 10s\n"
		"\n"
		"plateau: train.py:60 collect\n"
		"  size    600 MiB = 1 x 600 MiB, peak 600 MiB\n"
		"  owner   sampler (pid 41)\n"
		"  why     level for 20s\n"
		"\n"
		"1 more site, with 1 MiB and no leak or backlog.\n");
	expect_match(run(0, "leaks --from job --all")->out, "^plateau: train.py:70 ");
}

TEST(only_orphans_that_cannot_be_spilled_get_a_command_that_destroys, .loops = 4)
{
	struct stage *stage = stage_new(STORE_ARENA);
	bool orphans = _i & 1;

	stage->store.can_spill = _i & 2;
	stage->tally.pinned = orphans ? 0 : MEBI;
	stage_grow(stage, 0, 20, 10 * MEBI);
	if (orphans) {
		stage->tally.usage.orphaned = stage->tally.usage.untouched;
		stage->tally.usage.untouched = 0;
		stage_shoot(stage, 20);
	}
	expect_match(textf("<%s>", describe_remedy(stage_verdict(stage))), "%s",
		     ((const char *[]){ "<>", "<arenactl release train .* --leaked --dry-run>",
					"<arenactl spill train .* 10s --force>",
					"<arenactl spill train .* 10s>" })[_i]);
}

TEST(json_has_the_same)
{
	grow_and_end(begin(STORE_HEAP, KEEPER_OBJECT));
	expect_fields(run_json(0, "leaks --from job"),
		      "'time': 1700000000.000, 'watched_seconds': 20.000, 'snapshots': 81,"
		      "'verdicts': [{'verdict': 'leak', 'estimated': true, 'ended': false,"
		      "'grounds': ['grows', 'never_freed', 'unbounded'], 'command': null,"
		      "'site': {'file': 'train.py', 'line': 41}, 'stack': ['train.py:90 main'],"
		      "'count': 200, 'bytes': 209715200, 'bytes_per_second': 10485760,"
		      "'seconds_to_limit': 80.000, 'owners': [{'pid': 41, 'count': 200}],"
		      "'holder': {'kind': 'object', 'name': 'Env.history', 'max_items': null}}]");
}

TEST(fail_on_fails_for_that_verdict_and_for_graver_ones)
{
	grow_and_end(begin(STORE_HEAP, KEEPER_OBJECT_QUEUE));
	run(0, "leaks --from job");
	run(0, "leaks --from job --fail-on leak");
	expect_match(run(4, "leaks --from job --fail-on backlog")->out, "^backlog: train.py:41 ");
	run_json(4, "leaks --from job --fail-on growing");
}

TEST(many_owners_are_summed_unless_all_are_asked_for)
{
	struct stage *stage = begin(STORE_ARENA, KEEPER_CLIENT);

	for (uint32_t pid = 100; pid < 159; pid++) {
		struct party *owner = stage_add_owner(stage, pid);

		owner->count = 2;
		owner->bytes = 4 * MEBI;
	}
	grow_and_end(stage);
	expect_match(run(0, "leaks --from job")->out, "^ +57 more: 228 MiB = 114 x 2 MiB$");
	ck_assert_int_eq(count_matches(run(0, "leaks --from job --all")->out, "4 MiB = 2 x 2 MiB$"),
			 59);
}

TEST(hostile_text_stays_text, .loops = KEEPER_KINDS)
{
	struct stage *stage = begin(_i < KEEPER_OBJECT ? STORE_ARENA : STORE_HEAP, _i);
	struct site site = { HOSTILE, HOSTILE, HOSTILE, HOSTILE, 41, false };
	struct queue_state queue = { .name = HOSTILE, .items = 2 };
	json_object *verdict;
	const char *text;

	stage->tally.site = stage->keeper.site = site;
	stage->tally.made_by = HOSTILE;
	stage->store.name = stage->owner.name = stage->owner.cgroup = HOSTILE;
	stage->keeper.name = stage->keeper.type = stage->keeper.consumer = HOSTILE;
	list_append(&stage->pool, &queue.consumers, &stage->owner);
	list_append(&stage->pool, &queue.producers, &stage->owner);
	list_append(&stage->pool, &stage->store.queues, &queue);
	grow_and_end(stage);

	text = run(0, "leaks --from job --all")->out;
	expect_to_fit(text, 1000, 12);
	expect_no_match(text, "[\033\a]|\u202e");
	expect_no_match(text, "^\\\\x1b");
	expect_match(text, "^[a-z]+: a'b\"\\$\\(id\\)`id`\\\\\\\\ \\\\n\\\\x1b\\[2J");
	verdict = json_at(run_json(0, "leaks --from job"), "verdicts/0");
	ck_assert_str_eq(json_text(verdict, "site/file"), HOSTILE_JSON);
	ck_assert_str_eq(json_text(verdict, "holders/0/name"), HOSTILE_JSON);
}

static const char *said_by(const char *shell, const char *word)
{
	const char *script = textf("printf '<%%s>' %s", word);

	write_bytes("script", script, strlen(script));
	return must_run("%s script", shell);
}

TEST(a_shell_reads_each_quoted_word_as_it_was_and_runs_none_of_it)
{
	static const char *const words[] = { "",  "a b",   "$(id)",   "it's", "'; id; '", "~",
					     "*", "a\\'b", "\xff\n1", "!!",   "é 字",	  HOSTILE };

	enter_scratch_directory();
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		const char *word = shell_word(words[i]);

		expect_no_match(word, "[\033\a\n]");
		ck_assert_str_eq(said_by("bash", word), textf("<%s>", words[i]));
		expect_no_match(said_by("sh", word), "uid=|><");
	}
}

TEST(a_check_that_saw_no_site_does_not_pass)
{
	struct stage *stage = begin(STORE_ARENA, KEEPER_OBJECT);

	stage_grow(stage, 0, 20, 0);
	ck_assert_int_eq(recorder_close(stage->recorder), STATUS_DONE);
	expect_match(run(5, "leaks --from job --fail-on leak")->err, "not seen for long enough");
}

TEST(no_output_replaces_a_recording_and_a_page_is_as_private_as_its_own)
{
	struct stat page;

	grow_and_end(begin(STORE_HEAP, KEEPER_OBJECT));
	ck_assert_int_eq(run_command("cp job other").status, 0);
	expect_match(run(2, "report job --output other")->err, "would replace a recording");
	expect_match(run(2, "metrics --output other")->err, "would replace a recording");
	expect_match(run(2, "run --output other true")->err, "would replace a recording");
	run(0, "leaks --from other");

	umask(022);
	run(0, "report job --output page");
	ck_assert_int_eq(stat("page", &page), 0);
	ck_assert_int_eq(page.st_mode & ACCESSPERMS, 0600);
}

TEST(bad_usage_says_what_is_wrong)
{
	expect_match(run(2, "leaks --for 0")->err, "--for '0': it must be more than 0$");
	expect_match(run(2, "leaks --patience soon")->err, "expected a time");
	expect_match(run(2, "leaks --fail-on plateau")->err, "one of leak, backlog, growing$");
	expect_match(run(2, "leaks train --from job")->err, "--from takes no arena");
	expect_match(run(2, "leaks train --run 7")->err, "an arena or --run, but not both");
	expect_match(run(2, "record")->err, "say where to record, with --output FILE");
	expect_match(run(2, "record --output job --interval 1ms")->err, "10ms or more");
}

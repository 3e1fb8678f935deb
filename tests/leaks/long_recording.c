// SPDX-License-Identifier: GPL-2.0
/* A recording of any length is small, and gives what the live watch gave. The clock is simulated. */
#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "print/text.h"
#include "support/crowd.h"
#include "tests/arenactl/support/expect.h"
#include "tests/arenactl/support/report.h"
#include "watch/recording_format.h"
#include "watch/summary.h"
#include "watch/wire.h"

#define WEEK (7 * 24 * 3600.0)

static void record(struct stage *stage)
{
	enter_scratch_directory();
	ck_assert_int_eq(recorder_open("job", false, &stage->recorder), STATUS_DONE);
}

static struct stat status_of(const char *path)
{
	struct stat status;

	SYS(stat(path, &status));
	return status;
}

static void expect_live_verdicts(const char *path, const struct stage *stage)
{
	struct history history = { 0 };
	char *live = verdicts_of(&stage->history), *recorded;

	ck_assert_int_eq(recording_read(path, &history), STATUS_DONE);
	recorded = verdicts_of(&history);
	ck_assert_msg(!strcmp(live, recorded), "the verdicts differ:\n%.1500s\n%.1500s", live,
		      recorded);
	free(live);
	free(recorded);
	history_free(&history);
	text_forget();
}

/* Until a summary has just replaced the snapshots. Returns the time by then. */
static double grow_until_summary(struct stage *stage, const char *path, double seconds)
{
	ino_t first = status_of(path).st_ino;

	for (int i = 0; status_of(path).st_ino == first; i++, seconds++) {
		ck_assert_int_le(i, TAIL_MOST_SNAPSHOTS);
		stage_grow(stage, seconds, seconds, MEBI);
	}
	return seconds;
}

/* Line 1 leaks, line 2 has one spike, and the others never rest. Worker 0 ends on the fifth day. */
static double busy_week(struct part part)
{
	unsigned int seed = (unsigned int)part.seconds * 7919 + part.worker * 104729 + part.line;

	if (!part.worker && part.seconds > WEEK * 2 / 3)
		return -1;
	if (part.line == 1)
		return part.seconds * 4096;
	if (part.line == 2)
		return (part.worker == 7 && part.seconds == 6000 ? 9000 : 1) * MIB;
	return 20 * MIB + rand_r(&seed) % (8 << 20);
}

TEST(a_week_of_64_busy_workers_stays_small_and_keeps_its_leak_and_its_peak, .timeout = 300)
{
	struct crowd_stage *crowd = crowd_new(64, 40, busy_week);
	struct stage *stage = crowd->stage;
	off_t largest = 0;

	record(stage);
	for (int i = 0; i * 1200 <= WEEK; i++) {
		crowd_shoot(crowd, i * 1200);
		largest = MAX(largest, status_of("job").st_size);
		if (i == 450)
			expect_live_verdicts("job", stage);
	}
	ck_assert_int_eq(recorder_close(stage->recorder), STATUS_DONE);
	test_note("at most %s", size_text(largest));
	ck_assert_int_lt(largest, 13 * MEBI);
	expect_live_verdicts("job", stage);
	expect_fields(json_at(run_json(0, "leaks --from job"), "verdicts/0"),
		      "'verdict': 'leak', 'site': {'line': 1}");
	expect_match(run(0, "report job --folded --peak")->out, "train.py:2 collect %" PRIu64 "$",
		     (9000 + 63) * MEBI);
}

TEST(a_recording_does_not_grow_with_its_length, .loops = STORE_KINDS)
{
	struct stage *stage = stage_new(_i);
	off_t largest[2] = { 0 };

	record(stage);
	stage_keep(stage, _i == STORE_ARENA ? KEEPER_CLIENT : KEEPER_OBJECT);
	list_append(&stage->pool, &stage->store.unseen, "a file was lost");
	for (int second = 0; second < 8 * TAIL_MOST_SNAPSHOTS; second++) {
		off_t *most = &largest[second >= 2 * TAIL_MOST_SNAPSHOTS];

		stage_grow(stage, second, second, MEBI);
		stage->store.unseen.count = 0;
		*most = MAX(*most, status_of("job").st_size);
	}
	ck_assert_int_lt(largest[1], largest[0] * 5 / 4);
	ck_assert_int_eq(recorder_close(stage->recorder), STATUS_DONE);
	expect_live_verdicts("job", stage);
	ck_assert_str_eq(list_directory("."), "job ");
}

/* More sites than are followed, and the last has a leak that earns it a place only late. */
static double late_leak(struct part part)
{
	return part.line < 2100 ? 1000 * MIB : MIB + part.seconds * 32768;
}

TEST(the_sites_that_are_followed_are_those_of_the_live_watch, .timeout = 300)
{
	struct crowd_stage *crowd = crowd_new(1, 2100, late_leak);
	struct recorder *recorder;

	/* A recording that starts to be written late starts with a summary. */
	enter_scratch_directory();
	crowd_watch(crowd, 2, 1);
	ck_assert_int_eq(recorder_open("job", false, &recorder), STATUS_DONE);
	crowd->stage->recorder = recorder;
	for (int second = 3; second < 30; second++)
		crowd_shoot(crowd, second);
	ck_assert_int_eq(recorder_close(recorder), STATUS_DONE);
	expect_live_verdicts("job", crowd->stage);
	ck_assert_uint_eq(stage_verdict(crowd->stage)->tally->site.line, 2100);
}

TEST(a_snapshot_too_large_to_record_is_not_seen_whole)
{
	struct stage *stage = stage_new(STORE_ARENA);
	struct branch branch = { "", 0 };

	record(stage);
	while (stage->tally.branches.count < WIRE_MOST_ITEMS)
		list_append(&stage->pool, &stage->tally.branches, &branch);
	stage_grow(stage, 1, 1, MEBI);
	ck_assert_int_eq(recorder_close(stage->recorder), STATUS_DONE);
	expect_match(run(0, "leaks --from job")->out, ": not seen whole: there were too many");
}

TEST(a_summary_follows_a_file_that_was_moved_and_keeps_its_mode)
{
	struct stage *stage = stage_new(STORE_ARENA);

	record(stage);
	SYS(rename("job", "moved"));
	SYS(chmod("moved", 0640));
	write_bytes("job", "mine", 4);
	grow_until_summary(stage, "moved", 0);
	expect_live_verdicts("moved", stage);
	ck_assert_int_eq(status_of("moved").st_mode & ACCESSPERMS, 0640);
	ck_assert_str_eq(read_bytes("job", NULL), "mine");
}

TEST(a_long_recording_that_is_cut_off_or_damaged_still_gives_its_leak)
{
	struct stage *stage = stage_new(STORE_ARENA);
	size_t summary, length;
	double seconds;
	char *bytes;

	record(stage);
	seconds = grow_until_summary(stage, "job", 0);
	summary = status_of("job").st_size;
	stage_grow(stage, seconds, seconds + 20, MEBI);
	bytes = read_bytes("job", &length);
	write_bytes("copy", bytes, summary + 5);
	expect_match(run(4, "leaks --from copy --fail-on leak")->out,
		     " for 1h8m: 1 leak, not seen");
	for (size_t at = sizeof(struct file_header); at < summary; at += summary / 8) {
		bytes[at] ^= 1;
		write_bytes("copy", bytes, length);
		expect_match(run(3, "leaks --from copy")->out, "^[a-z ]+: train.py:41 ");
		bytes[at] ^= 1;
	}
}

struct spoiler {
	struct summary_loader loader;
	unsigned int seed, loaded;
};

static int load_spoiled(void *to, struct summary_part *part)
{
	struct spoiler *spoiler = to;
	struct pool pool = { 0 };
	struct wire wire = { 0 };
	struct summary_part copy;

	wire_encode_as(&wire, &summary_part_schema, part, SIZE_MAX);
	if (rand_r(&spoiler->seed) % 3 == 0)
		wire.bytes[rand_r(&spoiler->seed) % wire.length] = rand_r(&spoiler->seed);
	if (wire_decode_as(&wire, &pool, &summary_part_schema, &copy))
		spoiler->loaded += summary_load(&spoiler->loader, &copy);
	free(wire.bytes);
	pool_free(&pool);
	return 0;
}

TEST(summaries_with_any_numbers_in_them_can_be_continued_and_judged)
{
	struct crowd_stage *crowd = crowd_new(2, 3, busy_week);
	struct spoiler spoiler = { .seed = 1 };

	crowd_watch(crowd, 6000, 600);
	for (int round = 0; round < 2000; round++) {
		struct history history = { 0 };

		spoiler.loader = (struct summary_loader){ .history = &history };
		summary_save(&crowd->stage->history, load_spoiled, &spoiler);
		if (round % 2)
			history_add(&history, &crowd->stage->snapshot);
		free(verdicts_of(&history));
		history_free(&history);
		text_forget();
	}
	ck_assert_uint_gt(spoiler.loaded, 10000);
}

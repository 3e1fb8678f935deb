// SPDX-License-Identifier: GPL-2.0
/* The format of recordings, whole, cut, damaged and hostile. */
#include <endian.h>
#include <sys/stat.h>
#include <zstd.h>

#include "print/text.h"
#include "support/stage.h"
#include "tests/arenactl/support/expect.h"
#include "tests/arenactl/support/report.h"
#include "watch/recording_format.h"
#include "watch/wire.h"

#define SAMPLE "tests/leaks/sample-v1.recording"
#define SNAPSHOTS 201

static struct stage *record_to(const char *path, enum store_kind kind)
{
	struct stage *stage = stage_new(kind);

	enter_scratch_directory();
	ck_assert_int_eq(recorder_open(path, false, &stage->recorder), STATUS_DONE);
	stage_keep(stage, kind == STORE_ARENA ? KEEPER_CLIENT : KEEPER_OBJECT);
	return stage;
}

/* A leak over 50 s, in the file "leak". */
static char *record_leak(size_t *length)
{
	struct stage *stage = record_to("leak", STORE_ARENA);

	stage_grow(stage, 0, 50, 4 * MEBI);
	ck_assert_int_eq(recorder_close(stage->recorder), STATUS_DONE);
	return read_bytes("leak", length);
}

/* Returns how many snapshots could be read. */
static uint64_t read_back(const char *bytes, size_t length, enum status *status)
{
	struct history history = { 0 };
	uint64_t snapshots;

	write_bytes("copy", bytes, length);
	*status = recording_read("copy", &history);
	snapshots = history.snapshots;
	history_free(&history);
	return snapshots;
}

static void silence_complaints(void)
{
	ck_assert_ptr_nonnull(freopen("/dev/null", "w", stderr));
}

TEST(a_recording_gives_the_verdicts_of_the_live_watch, .loops = STORE_KINDS)
{
	struct stage *stage = record_to("job", _i);
	struct history history = { 0 };

	stage->tally.site.file = "tr\xffin\n.py";
	stage_add_tally(stage, 50, 300 * MEBI);
	stage_grow(stage, 0, 100, 4 * MEBI);
	ck_assert_int_eq(recorder_close(stage->recorder), STATUS_DONE);
	ck_assert_int_eq(recording_read("job", &history), STATUS_DONE);
	ck_assert_uint_eq(history.snapshots, 401);
	ck_assert_int_eq(stage_verdict(stage)->kind, VERDICT_LEAK);
	ck_assert(!strcmp(verdicts_of(&history), verdicts_of(&stage->history)));
}

TEST(the_sample_of_version_1_is_still_read)
{
	struct process *process = run(0, "leaks --from " SAMPLE " --json");
	json_object *report = parse_report(process->out);

	ck_assert_str_eq(process->err, "");
	expect_fields(find_at(report, "verdicts", "'store': {'name': 'forgotten'}"),
		      "'verdict': 'leak', 'grounds': ['grows', 'untouched'],"
		      "'site': {'file': 'tests/leaks/jobs.c', 'function': 'forgotten'},"
		      "'store': {'kind': 'arena'}, 'holder': {'kind': 'hold', 'name': 'jobs'}");
	expect_fields(find_at(report, "verdicts", "'store': {'name': 'agents'}"),
		      "'verdict': 'backlog', 'queue': {'name': 'batches', 'max_bytes': 4194304,"
		      "'consumers': [{'name': 'learner'}]}");
	expect_fields(find_at(report, "verdicts", "'store': {'kind': 'heap'}"),
		      "'verdict': 'leak', 'estimated': true,"
		      "'holder': {'kind': 'object', 'name': 'Env.history', 'type': 'list'}");
}

TEST(a_recording_that_is_cut_anywhere_keeps_all_before_the_cut, .setup = silence_complaints)
{
	uint64_t before = 0;
	enum status status;
	size_t length;
	char *bytes = record_leak(&length);

	for (size_t cut = 0; cut < length; cut += cut < 400 ? 1 : 31) {
		uint64_t snapshots = read_back(bytes, cut, &status);

		ck_assert_int_eq(status, snapshots ? STATUS_DONE : STATUS_FAILED);
		ck_assert(snapshots == before || snapshots == before + 1);
		before = snapshots;
	}
	ck_assert_uint_eq(before, SNAPSHOTS);
	expect_match(run(0, "leaks --from copy")->err,
		     "'copy' was cut off.* 201 snapshots over 50s$");
}

TEST(damage_anywhere_is_noticed_and_reaches_only_to_the_next_whole_snapshot,
     .setup = silence_complaints)
{
	unsigned int seed = 1;
	enum status status;
	size_t length;
	char *bytes = record_leak(&length);

	for (int round = 0; round < 300; round++) {
		size_t at = sizeof(struct file_header) +
			    rand_r(&seed) % (length - sizeof(struct file_header));

		bytes[at] ^= 0x10;
		ck_assert_uint_ge(read_back(bytes, length, &status), SNAPSHOTS - MOST_CHANGES - 1);
		ck_assert_int_eq(status, STATUS_IN_PART);
		bytes[at] ^= 0x10;
	}
	memset(bytes + length / 2, 0, 1000);
	write_bytes("copy", bytes, length);
	expect_match(run(3, "leaks --from copy")->err,
		     "'copy' is damaged in [0-9]+ places?, first at ");
	expect_match(run(4, "leaks --from copy --fail-on leak")->out, "^leak: train.py:41 ");
}

static void append_chunk(FILE *file, unsigned int type, unsigned int flags, const void *bytes,
			 size_t length)
{
	static char payload[SAVED_PAYLOAD_MAX];
	uint64_t offset = ftell(file);
	struct chunk_header header;

	length = ZSTD_compress(payload, sizeof(payload), bytes, length, 1);
	length = seal_chunk(&header, type, payload, length, offset);
	header.flags = htole16(flags);
	header.header_sum =
		htole64(saved_checksum(&header, offsetof(struct chunk_header, header_sum), offset));
	fwrite(&header, sizeof(header), 1, file);
	fwrite(payload, length, 1, file);
	fflush(file);
}

static FILE *begin_by_hand(const char *path, char version)
{
	FILE *file = fopen(path, "w");

	fwrite(RECORDING_MAGIC, 8, 1, file);
	fwrite((char[8]){ version }, 8, 1, file);
	fflush(file);
	return file;
}

/* Written from the specification, with a field 99 of each type, and a store of a kind to come. */
#define UNKNOWN_FIELDS \
	"\x98\6\1"     \
	"\x9a\6\2hi"   \
	"\x99\6"       \
	"12345678"     \
	"\x9d\6"       \
	"1234"
#define BY_HAND                                      \
	"\x10\xe8\7" UNKNOWN_FIELDS "\x1a\2\x08\x63" \
	"\x1a\x1d\x10\7\x1a\5train\x72\x12\x0a\x08\x0a\4a.py\x10\x29\x18\2\x20\x80\x40\x98\6\1"

TEST(a_reader_skips_what_it_does_not_know_unless_that_is_required)
{
	FILE *file;

	enter_scratch_directory();
	file = begin_by_hand("newer", 1);
	append_chunk(file, 77, 0, "news", 4);
	append_chunk(file, RECORDING_WHOLE, 0, BY_HAND, sizeof(BY_HAND) - 1);
	expect_fields(
		run_json(0, "leaks --from newer"),
		"'verdicts': [{'verdict': 'too_early', 'count': 2, 'bytes': 8192,"
		"'site': {'file': 'a.py', 'line': 41}, 'store': {'id': 7, 'name': 'train'}}]");
	expect_match(run(5, "leaks --from newer --fail-on leak")->err, "was cut off$");
	append_chunk(file, 78, CHUNK_REQUIRED, "news", 4);
	expect_match(run(1, "leaks --from newer")->err, "it needs a newer arenactl$");
	begin_by_hand("newest", 2);
	expect_match(run(1, "leaks --from newest")->err, "of version 2, and needs a newer");
}

TEST(a_small_file_that_would_fill_the_memory_is_refused, .loops = 2)
{
	size_t length = _i ? WIRE_MOST_BYTES + 2 : 2 * WIRE_MOST_ITEMS + 2;
	char *stores = calloc(1, length);

	enter_scratch_directory();
	for (size_t i = 0; i < length; i += 2)
		stores[i] = _i ? 0x10 : 0x1a;
	append_chunk(begin_by_hand("bomb", 1), RECORDING_WHOLE, 0, stores, length);
	expect_match(run(1, "leaks --from bomb")->err, "all of it is damaged$");
	free(stores);
}

TEST(snapshots_with_any_numbers_in_them_can_be_judged_and_printed)
{
	unsigned int seed = 1, decoded = 0;
	struct wire wire = { 0 };

	for (int round = 0; round < 300; round++) {
		struct stage *stage = stage_new(round % STORE_KINDS);
		struct history history = { 0 };

		stage_keep(stage, rand_r(&seed) % (KEEPER_KINDS + 1));
		for (int second = 0; second < 12; second++) {
			struct snapshot snapshot;

			stage_grow(stage, second, second, MEBI << round % 40);
			wire_encode(&wire, &stage->snapshot, SIZE_MAX);
			wire.bytes[rand_r(&seed) % wire.length] = rand_r(&seed);
			if (wire_decode(&wire, &stage->pool, &snapshot) && ++decoded)
				history_add(&history, &snapshot);
		}
		for (char *text = verdicts_of(&history), *byte = text; *byte || (free(text), 0);
		     byte++)
			if ((unsigned char)*byte < ' ' && *byte != '\n')
				ck_abort_msg("a control character in round %d", round);
		history_free(&history);
		stage_free(stage);
		text_forget();
	}
	ck_assert_uint_gt(decoded, 1000);
}

TEST(an_hour_of_a_hundred_sites_takes_under_four_mebibytes)
{
	struct stage *stage = record_to("hour", STORE_HEAP);
	unsigned int seed = 1;
	struct tally *tally;
	struct stat status;

	for (uint32_t line = 100; line < 200; line++)
		stage_add_tally(stage, line, MEBI * line)->site.stack =
			textf("/home/alice/project/agents/trainer.py:%u update\nmain.py:9", line);

	/* As many snapshots as `record` takes in its first hour. A tenth of the sites move. */
	for (int i = 0; i < 2200; i++) {
		list_for_each(tally, &stage->store.tallies) {
			struct party *owner = tally->owners.items[0];

			owner->age_ns = SECONDS(i * 1.6);
			owner->oldest_ns = tally->oldest_ns = owner->age_ns +
							      tally_index * 777777777;
			if (tally_index % 10 == 0)
				owner->bytes = rand_r(&seed);
		}
		stage_shoot(stage, i * 1.6);
	}
	ck_assert_int_eq(recorder_close(stage->recorder), STATUS_DONE);
	SYS(stat("hour", &status));
	test_note("%s", size_text(status.st_size));
	ck_assert_int_lt(status.st_size, 4 * MEBI);
}

TEST(other_files_are_refused_with_the_reason)
{
	expect_match(run(1, "leaks --from tests/arenactl/sample-v1.regions")->err,
		     "no recording \\(try 'arenactl inspect'\\)$");
	expect_match(run(1, "leaks --from Makefile")->err, "it is not a recording");
	expect_match(run(1, "leaks --from tests")->err, "it is not a regular file$");
	expect_match(run(1, "leaks --from missing")->err, "No such file or directory$");
}

/* So that `record` sees none of the host's jobs. */
static void enter_directory_without_runs(void)
{
	enter_scratch_directory();
	SYS(setenv("OBJARENA_RUN_DIR", getcwd(NULL, 0), 1));
}

TEST(record_keeps_an_existing_file_and_makes_a_private_one)
{
	struct stat status;

	enter_directory_without_runs();
	write_bytes("taken", "mine", 4);
	expect_match(run(1, "record --output taken --for 10ms")->err, "'taken': it exists");
	ck_assert_str_eq(read_bytes("taken", NULL), "mine");
	expect_match(run(0, "record --output taken --for 10ms --force")->out, "^Recorded ");
	SYS(stat("taken", &status));
	ck_assert_int_eq(status.st_mode & 0777, 0600);
	ck_assert_str_eq(list_directory("."), "taken ");
	expect_match(run(1, "record --output no/such")->err, "No such file or directory$");
}

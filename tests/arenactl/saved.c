// SPDX-License-Identifier: GPL-2.0
/* The format of saved regions, and `inspect`. */
#include <sys/param.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "saved/reader.h"
#include "support/expect.h"
#include "support/report.h"
#include "support/sample.h"

#define SAMPLE "tests/arenactl/sample-v1.regions"
#define FILE_HEADER "\x89\x41RENA\r\n\1\0\0\0\0\0\0\0"

/* Regions 1, 2 and so on, of these sizes, in the file "saved". Returns its bytes. */
static char *save_sizes(const size_t *sizes, size_t count, size_t *length)
{
	struct region regions[count];

	for (size_t i = 0; i < count; i++)
		regions[i] = sample_region(i + 1, sizes[i]);
	enter_scratch_directory();
	save_sample("saved", "train", regions, count);
	return read_bytes("saved", length);
}

#define SAVE(length, ...) \
	save_sizes((size_t[]){ __VA_ARGS__ }, ARRAY_SIZE(((size_t[]){ __VA_ARGS__ })), length)

static void expect_extracted(const char *directory, uint64_t id, size_t size)
{
	size_t length;
	char *bytes = read_bytes(textf("%s/region-%s.bin", directory, number_text(id)), &length);

	ck_assert_int_eq(length, size);
	expect_filled(bytes, size);
	free(bytes);
}

TEST(regions_of_any_size_come_back_with_their_sites)
{
	static const size_t sizes[] = { 0, 1, 4097, SAVED_DATA_SIZE, 5439870 };
	struct process *process;
	json_object *report;

	free(save_sizes(sizes, ARRAY_SIZE(sizes), NULL));
	report = run_json(0, "inspect saved --extract out");
	expect_fields(report, "'intact': true, 'time': 1700000000.000,"
			      "'arena': {'id': 7, 'name': 'train', 'uid': 1000}");
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		expect_fields(
			json_at(report, textf("regions/%zu", i)),
			"'id': %zu, 'state': 'whole', 'requested_bytes': %zu, 'age_seconds': 90.000,"
			"'site': {'file': 'train.c', 'line': 41, 'function': 'collect', 'tag': 'replay'},"
			"'stack': ['train.c:90 step', 'main.c:7 main'],"
			"'owner': {'pid': 4242, 'label': 'sampler', 'cgroup': '/job', 'alive': true}",
			i + 1, sizes[i]);
		expect_extracted("out", i + 1, sizes[i]);

		process = run(0, "inspect saved %zu", i + 1);
		ck_assert_int_eq(process->out_length, sizes[i]);
		expect_filled(process->out, sizes[i]);
	}
	expect_match(run(1, "inspect saved 6")->err, "region 6: it is not in 'saved'");
}

TEST(the_sample_of_version_1_is_still_read)
{
	ck_assert_str_eq(
		run(0, "inspect " SAMPLE)->out,
		"REGION   SIZE  STATE    AGE  OWNER                 SITE\n"
		"3        28 B  whole  1m30s  sampler (pid 4242)    train.c:41 collect [replay]\n"
		"8         0 B  whole  1m30s  sampler (pid 4242)    train.c:41 collect [replay]\n"
		"21      512 B  whole   1.5s  train (pid 77, dead)  données/buffer.c:7 grow (no user frame)\n"
		"3 whole regions, 540 B, saved from arena train (uid 1000) at 2023-11-14 22:13:20\n");
	expect_fields(run_json(0, "inspect " SAMPLE),
		      "'regions': [{'spilled_bytes': 4096, 'slot_bytes': null}, {},"
		      "{'slot_bytes': 64, 'stack': [], 'owner': {'id': 6, 'uid': 1000}}]");
	ck_assert_str_eq(run(0, "inspect " SAMPLE " 3")->out, "observation 1\nobservation 2\n");
}

/* Returns how many regions are listed as whole, having checked that they are. */
static size_t count_whole_regions(const char *bytes, size_t length)
{
	const struct saved_region *saved;
	struct saved_file file;
	size_t whole = 0;
	int err;

	write_bytes("harmed", bytes, length);
	err = saved_open(&file, "harmed", 0);
	ck_assert(err || !saved_is_intact(&file));
	list_for_each(saved, &file.regions) {
		size_t copied;
		FILE *stream;
		char *copy;

		if (saved->state != SAVED_WHOLE)
			continue;
		stream = must(open_memstream(&copy, &copied));
		ck_assert_int_eq(saved_copy(&file, saved, stream) ?: fclose(stream), 0);
		ck_assert_int_eq(copied, 100 + saved->region.id);
		expect_filled(copy, copied);
		ck_assert_str_eq(saved->region.site->file, "train.c");
		free(copy);
		whole++;
	}
	saved_close(&file);
	return whole;
}

TEST(a_file_cut_at_any_byte_gives_the_regions_before_the_cut)
{
	size_t length, before = 0;
	char *bytes = SAVE(&length, 101, 102, 103);

	for (size_t cut = 0; cut < length; cut++) {
		size_t whole = count_whole_regions(bytes, cut);

		ck_assert_msg(whole == before || whole == before + 1, "at byte %zu", cut);
		before = whole;
	}
	ck_assert_int_eq(before, 3);
	free(bytes);
}

TEST(a_flipped_bit_in_any_byte_is_found_and_costs_at_most_one_region)
{
	size_t length;
	char *bytes = SAVE(&length, 101, 102, 103);

	for (size_t i = 0; i < length; i++) {
		bytes[i] ^= 1 << i % 8;
		ck_assert_msg(count_whole_regions(bytes, length) >= 2 ||
				      i < sizeof(struct file_header),
			      "at byte %zu", i);
		bytes[i] ^= 1 << i % 8;
	}
	free(bytes);
}

TEST(a_cut_file_is_done_in_part_and_says_where)
{
	free(SAVE(NULL, 1000, 3 * MIB));
	ck_assert_int_eq(truncate("saved", 2 * MIB), 0);

	expect_fields(run_json(3, "inspect saved"),
		      "'intact': false, 'regions': [{'state': 'whole'}, {'state': 'cut'}]");
	expect_match(run(3, "inspect saved --extract out")->err, "cut short at byte 2097152");
	ck_assert_str_eq(list_directory("out"), "region-1.bin ");
	ck_assert_int_eq(run(1, "inspect saved 2")->out_length, 0);

	ck_assert_int_eq(truncate("saved", 500), 0);
	expect_match(run(1, "inspect saved")->out, "^0 whole regions");
}

TEST(a_damaged_region_gives_no_bytes_and_spares_the_others)
{
	size_t length;
	char *bytes = SAVE(&length, 1000, 3 * MIB, 2000);
	struct process *process;

	memset(bytes + MIB, 0, 64 * KIB);
	write_bytes("saved", bytes, length);
	free(bytes);

	process = run(3, "inspect saved --extract out");
	expect_match(process->out, "^2 +3 MiB +damaged .* train.c:41");
	expect_match(process->out, "^Extracted 2 regions to out");
	expect_match(process->err, "'saved' is damaged");
	ck_assert_str_eq(list_directory("out"), "region-1.bin region-3.bin ");
	expect_extracted("out", 3, 2000);
	ck_assert_int_eq(run(1, "inspect saved 2")->out_length, 0);
	ck_assert_int_eq(run(0, "inspect saved 3")->out_length, 2000);
}

TEST(extracting_overwrites_nothing_and_follows_no_link)
{
	struct stat status;

	free(SAVE(NULL, 10, 20, 30));
	ck_assert_int_eq(mkdir("out", 0700), 0);
	write_bytes("out/region-1.bin", "mine", 4);
	ck_assert_int_eq(symlink("../elsewhere", "out/region-2.bin"), 0);

	ck_assert_int_eq(
		count_matches(run(3, "inspect saved --extract out")->err, "cannot extract"), 2);
	ck_assert_str_eq(read_bytes("out/region-1.bin", NULL), "mine");
	ck_assert_str_eq(list_directory("."), "out saved ");
	ck_assert_str_eq(list_directory("out"), "region-1.bin region-2.bin region-3.bin ");
	ck_assert_int_eq(stat("out/region-3.bin", &status), 0);
	ck_assert_int_eq(status.st_mode & 0777, 0600);
}

TEST(other_files_are_refused_by_their_kind, .setup = enter_scratch_directory)
{
	write_bytes("empty", "", 0);
	write_bytes("text", "This is some other file.\n", 25);
	write_bytes("newer", "\x89\x41RENA\r\n\2\0\0\0\0\0\0\0", 16);
	ck_assert_int_eq(mkfifo("pipe", 0600), 0);

	expect_match(run(1, "inspect empty")->err, "not a file of saved regions");
	expect_match(run(1, "inspect text")->err, "not a file of saved regions");
	expect_match(run(1, "inspect newer")->err, "version 2.*needs a newer arenactl");
	expect_match(run(1, "inspect pipe")->err, "not a regular file");
	expect_match(run(1, "inspect .")->err, "Is a directory");
	expect_match(run(1, "inspect missing")->err, "No such file");
}

/* From here on, files are written from the words of Documentation/formats.md alone. */
struct chunk_text {
	uint16_t type, flags;
	const char *payload;
	size_t length;
};

#define CHUNK(type, flags, payload)                       \
	{                                                 \
		type, flags, payload, sizeof(payload) - 1 \
	}
#define U32(byte) byte "\0\0\0"
#define U64(byte) U32(byte) "\0\0\0\0"
#define NUMBER(id, byte) U32(id) U32("\10") U64(byte)
#define REGION_9_OF_3_BYTES NUMBER("\1", "\11") NUMBER("\5", "\3")
#define DATA_OF_REGION_9 U64("\11") U64("\0") "abc"
#define END_AFTER_1_REGION CHUNK(5, 0, NUMBER("\26", "\1"))

static void write_chunks(const struct chunk_text *chunk)
{
	FILE *stream = must(fopen("saved", "w"));

	fwrite(FILE_HEADER, 16, 1, stream);
	for (; chunk->type; chunk++) {
		uint64_t words[32] = { 0 }, offset = ftell(stream);
		size_t padded = roundup(chunk->length, 8);

		memcpy(&words[4], chunk->payload, chunk->length);
		words[0] = htole64(0x6863414f | (uint64_t)chunk->type << 32 |
				   (uint64_t)chunk->flags << 48);
		words[1] = htole64(chunk->length);
		words[2] = htole64(XXH3_64bits_withSeed(&words[4], padded, offset));
		words[3] = htole64(XXH3_64bits_withSeed(words, 24, offset));
		fwrite(words, 32 + padded, 1, stream);
	}
	ck_assert_int_eq(fclose(stream), 0);
}

#define WRITE_CHUNKS(...) write_chunks((struct chunk_text[]){ CHUNK(1, 0, ""), __VA_ARGS__, { 0 } })

TEST(unknown_fields_and_chunks_are_skipped_unless_required, .setup = enter_scratch_directory)
{
	WRITE_CHUNKS(CHUNK(2, 0, NUMBER("\177", "\1") REGION_9_OF_3_BYTES), CHUNK(99, 0, "new"),
		     CHUNK(3, 0, DATA_OF_REGION_9), END_AFTER_1_REGION);
	run(0, "inspect saved");
	ck_assert_str_eq(run(0, "inspect saved 9")->out, "abc");

	WRITE_CHUNKS(CHUNK(99, 1, "new"));
	expect_match(run(1, "inspect saved")->err, "needs a newer arenactl");
}

TEST(a_region_that_could_not_be_read_is_listed_with_the_reason, .setup = enter_scratch_directory)
{
	WRITE_CHUNKS(CHUNK(2, 0, REGION_9_OF_3_BYTES),
		     CHUNK(4, 0, NUMBER("\1", "\11") U32("\25") U32("\4") "gone"),
		     END_AFTER_1_REGION);
	expect_fields(run_json(1, "inspect saved"),
		      "'regions': [{'id': 9, 'state': 'unread', 'reason': 'gone'}]");
}

TEST(good_checksums_do_not_excuse_bad_contents, .setup = enter_scratch_directory)
{
	static const struct chunk_text wrong[] = {
		CHUNK(3, 0, DATA_OF_REGION_9 "d"), /* too long */
		CHUNK(3, 0, U64("\10") U64("\0") "abc"), /* another region's */
		CHUNK(3, 0, U64("\11") U64("\1") "bc"), /* out of order */
		CHUNK(3, 0, "short"),
		CHUNK(2, 0, U32("\11") "\377\377\377\377"), /* a field past the end */
	};

	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++) {
		WRITE_CHUNKS(CHUNK(2, 0, REGION_9_OF_3_BYTES), wrong[i], END_AFTER_1_REGION);
		expect_fields(run_json(1, "inspect saved"),
			      "'intact': false, 'regions': [{'state': 'damaged'}]");
	}
}

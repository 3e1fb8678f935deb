// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>

#include "support/scene.h"

#define BATCH_SIZE 5439870

static void expect_bytes(const struct process *process, size_t size)
{
	ck_assert_int_eq(process->out_length, size);
	expect_filled(process->out, size);
}

SCENE(cat_gives_a_regions_bytes_and_makes_no_page_resident)
{
	long region;
	char *batch;

	open_train();
	batch = make(BATCH_SIZE, "train.c", 41);
	region = region_of("--all");
	expect_bytes(run(0, "cat train %ld", region), BATCH_SIZE);

	OK(objarena_pin(train, batch + 2 * MIB, 1));
	run(3, "spill train --all");
	expect_bytes(run(0, "cat train %ld", region), BATCH_SIZE);
	expect_fields(stat_of("train"), "'resident_bytes': %ld, 'restored_bytes': 0", 2 * MIB);

	run(0, "spill train --pinned");
	expect_bytes(run(0, "cat train %ld", region), BATCH_SIZE);
	expect_fields(stat_of("train"), "'resident_bytes': 0, 'restored_bytes': 0");

	expect_match(run_on_terminal(1, "cat train %ld", region)->out, "^arenactl: .*redirect it");
	expect_match(finish(start_process_writing_to(textf("cat train %ld", region), "/dev/full"),
			    1)
			     ->err,
		     "No space left");
	expect_match(run(1, "cat train 999999")->err, "no region 999999");
}

SCENE(saved_regions_outlive_their_arena_with_their_sites)
{
	json_object *report, *batch;
	struct stat status;

	open_train();
	make(BATCH_SIZE, "train.c", 41);
	make(MIB, "train.c", 52);
	make(MIB, "model.c", 7);
	run(0, "spill train --site train.c:41");
	ck_assert_str_eq(run(0, "cat train --output saved --site train.c")->out,
			 "train: saved 2 regions, 6.2 MiB, to saved\n");
	expect_fields(stat_of("train"), "'resident_bytes': %ld", 2 * MIB);
	expect_match(run(0, "cat train --output first --bytes 1")->out, "saved 1 region");
	objarena_close(train);

	ck_assert_int_eq(stat("saved", &status), 0);
	ck_assert_int_eq(status.st_mode & 0777, 0600);
	report = run_json(0, "inspect saved");
	expect_fields(report, "'intact': true, 'arena': {'name': 'train'}, 'regions': [{}, {}]");
	batch = find_at(report, "regions", "'site': {'file': 'train.c', 'line': 41}");
	expect_fields(batch, "'spilled_bytes': 5443584, 'owner': {'pid': %d, 'label': 'learner'}",
		      getpid());
	expect_bytes(run(0, "inspect saved %ld", json_int(batch, "id")), BATCH_SIZE);
}

SCENE(a_save_that_fails_leaves_the_directory_as_it_was)
{
	open_train();
	make(MIB, "train.c", 41);
	write_bytes("saved", "older", 5);
	ck_assert_int_eq(symlink("elsewhere", "link"), 0);

	expect_match(run(1, "cat train --output saved --pinned")->err, "no region matches");
	expect_match(run(1, "cat train --output link --all")->err, "not a regular file");
	expect_match(run(1, "cat train --output missing/saved --all")->err, "No such file");
	ck_assert_str_eq(list_directory("."), "link saved ");
	ck_assert_str_eq(read_bytes("saved", NULL), "older");
}

SCENE(a_corrupt_spilled_copy_is_reported_with_its_site_and_never_returned)
{
	struct process *process;
	json_object *region;
	int spill_file;

	open_train();
	spill_file = take_spill_file();
	make(MIB, "model.c", 7);
	make(4 * MIB, "train.c", 41);
	run(0, "spill train --all");
	run(0, "cat train --output saved --all");

	/* The spill file is laid out as the arena is. */
	region = json_at(run_json(0, "regions train --site train.c"), "regions/0");
	ck_assert_int_eq(pwrite(spill_file, "rot", 3, json_int(region, "offset") + 3 * MIB), 3);
	ck_assert_int_eq(fsync(spill_file), 0);

	process = run(3, "cat train %ld", json_int(region, "id"));
	expect_match(process->err, "made at train.c:41, past byte %zu: .* fails its checksum",
		     process->out_length);
	ck_assert_int_le(process->out_length, 3 * MIB);

	expect_match(run(3, "cat train --output saved --all")->out,
		     "1 region, 1 MiB, to saved.partial");
	run(0, "inspect saved");
	expect_match(run(3, "inspect saved.partial")->out,
		     " unread .* train.c:41 step\n.*checksum");

	expect_match(run(3, "restore train --all")->out, "^  left .* after an error: bad checksum");
	expect_match(run(0, "pages train")->out, "spilled .* damaged");
	expect_match(run(0, "events --no-follow")->out,
		     "read_error: .* made at train.c:41 step: bad checksum");
	expect_match(run(0, "stat")->out, "spill errors?, see 'arenactl events");
}

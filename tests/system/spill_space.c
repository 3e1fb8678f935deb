// SPDX-License-Identifier: GPL-2.0
/* How much of its disk the spill file takes, and how it is written and read. */
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/statvfs.h>

#include "support/disk.h"
#include "support/events.h"
#include "support/memory.h"
#include "support/pile.h"
#include "support/probe.h"
#include "support/system.h"

#define DISK_SIZE (32 * MIB)

/* For the filesystem's own records. */
#define SLACK (256 * KIB)

static struct objarena *arena;
static struct disk disk;

static void open_on_small_disk(void)
{
	disk = ext4_disk(DISK_SIZE);
	arena = open_arena(.budget = 2 * DISK_SIZE, .spill_dir = disk.dir);
}

/* Returns the arena's part of the report. */
static json_object *spill_in_part(const char *limit)
{
	json_object *job = json_at(arenactl_json(3, "spill %s --all", case_name()), "arenas/0");

	ck_assert_str_eq(json_text(job, "limit/name"), limit);
	ck_assert_int_gt(json_int(job, "moved_bytes"), 0);
	ck_assert_int_lt(json_int(job, "moved_bytes"), json_int(job, "selected_bytes"));
	ck_assert_int_eq(json_int(job, "moved_bytes"), info_of(arena).spilled);
	return job;
}

TEST(a_spill_stops_at_the_quota_and_goes_on_when_it_is_raised, .setup = open_on_small_disk)
{
	struct pile pile = pile_up(arena, "replay.py", 8, MIB);
	int64_t empty = disk_used(disk.dir);

	arenactl(0, "set %s --spill-quota 5M", case_name());
	ck_assert_int_eq(json_int(spill_in_part("spill_quota"), "moved_bytes"), 5 * MIB);
	ck_assert_int_le(disk_used(disk.dir) - empty, 5 * MIB + SLACK);
	ck_assert_str_eq(json_text(await_event(id_of(arena), "spill"), "limit/name"),
			 "spill_quota");

	arenactl(0, "set %s --spill-quota 8M", case_name());
	ck_assert_uint_eq(spill_all(id_of(arena)), 3 * MIB);
	pile_verify(&pile);
}

TEST(copies_of_restored_pages_give_way_at_the_quota)
{
	struct pile restored, fresh;

	arena = open_arena(.budget = 32 * MIB, .spill_quota = 4 * MIB);
	restored = pile_up(arena, "restored.py", 4, MIB);
	spill_all(id_of(arena));
	restore_all(id_of(arena));
	fresh = pile_up(arena, "fresh.py", 4, MIB);

	arenactl(0, "spill %s --site fresh.py", case_name());
	ck_assert_uint_le(figure_of(arena, OBJARENA_A_STORED), 4 * MIB);
	pile_verify(&restored);
	pile_verify(&fresh);
}

/* Its two folios are one batch, whose claim for the first comes to nothing each time. */
TEST(a_spill_ends_at_the_quota_though_all_that_fits_is_busy)
{
	json_object *job;

	arena = open_arena(.spill_quota = MIB);
	make_busy(alloc_filled(arena, MIB + MIB / 2, 1), PAGE);
	job = json_at(arenactl_json(3, "spill %s --all", case_name()), "arenas/0");
	ck_assert_str_eq(json_text(job, "limit/name"), "spill_quota");
}

TEST(the_automatic_quota_leaves_a_fifth_of_the_filesystem_free, .setup = open_on_small_disk)
{
	struct pile pile = pile_up(arena, "replay.py", DISK_SIZE / MIB, MIB);
	struct statvfs space;
	int64_t spare;

	spill_in_part("disk");
	SYS(statvfs(disk.dir, &space));
	spare = ((int64_t)space.f_bavail - (int64_t)space.f_blocks / 5) * space.f_frsize;
	ck_assert_int_ge(spare, -(int64_t)SLACK);
	ck_assert_int_le(spare, 2 * MIB);
	pile_verify(&pile);
}

/* With 18% free, it is not yet where the kubelet evicts. */
TEST(a_disk_too_full_for_the_automatic_quota_says_so_and_takes_a_quota_in_bytes,
     .setup = open_on_small_disk)
{
	struct pile pile = pile_up(arena, "replay.py", 4, 256 * KIB);
	int ballast = open(disk.dir, O_TMPFILE | O_RDWR, 0600);
	struct statvfs space;

	SYS(statvfs(disk.dir, &space));
	SYS(fallocate(ballast, 0, 0,
		      (space.f_bavail - space.f_blocks * 18 / 100) * space.f_frsize));
	arenactl(0, "set %s --budget 1M --when-full spill", case_name());

	ck_assert_str_eq(json_text(await_event(id_of(arena), "auto_spill"), "limit/name"), "disk");
	ASSERT_CONTAINS(must_run("dmesg"), format("arena %s cannot spill", case_name()));
	ck_assert_int_eq(try_alloc(arena, 256 * KIB, OBJARENA_FULL_SPILL, 0), ENOMEM);
	ASSERT_CONTAINS(objarena_last_error(), "arenactl set --spill-quota");
	ck_assert_uint_eq(info_of(arena).spilled, 0);
	ck_assert_uint_eq(json_count(events_of(id_of(arena), "auto_spill"), ""), 1);

	arenactl(0, "set %s --spill-quota 2M", case_name());
	ck_assert_int_eq(try_alloc(arena, 256 * KIB, OBJARENA_FULL_SPILL, 0), 0);
	pile_verify(&pile);
}

TEST(a_disk_that_fills_in_the_middle_of_a_spill_gives_a_partial_result, .setup = open_on_small_disk)
{
	struct pile pile = pile_up(arena, "replay.py", 4, 5439870);
	int ballast = open(disk.dir, O_TMPFILE | O_RDWR, 0600);

	SYS(fallocate(ballast, 0, 0, DISK_SIZE / 2));
	arenactl(0, "set %s --spill-quota 1T", case_name());
	spill_in_part("disk");
	ASSERT_CONTAINS(arenactl(3, "spill %s --all", case_name()), "disk has no room");
	pile_verify(&pile);

	close(ballast);
	arenactl(0, "spill %s --all", case_name());
	ck_assert_int_eq(json_int(books_of(id_of(arena)), "resident_bytes"), 0);
	pile_verify(&pile);
}

/* Together the rounds are far more than the disk, and their sizes give them other addresses. */
TEST(disk_space_returns_with_each_release_and_is_used_again, .setup = open_on_small_disk)
{
	static const size_t sizes[] = { 256 * KIB, MIB, 2 * MIB, 3 * MIB, 6 * MIB };
	const size_t round = 18 * MIB;
	int64_t empty = disk_used(disk.dir);

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct pile pile = pile_up(arena, "replay.py", round / sizes[i], sizes[i]);

		ck_assert_uint_eq(spill_all(id_of(arena)), round);
		ck_assert_int_ge(disk_used(disk.dir) - empty, round);
		/* A block that was restored has a copy on disk too. */
		if (i % 2)
			pile_verify(&pile);
		pile_release(&pile);
		WAIT_UNTIL(disk_used(disk.dir) - empty < (int64_t)SLACK);
		WAIT_UNTIL(!figure_of(arena, OBJARENA_A_STORED));
	}
}

/* Spills everything, and checks that the disk saw what the arena says that it wrote. */
static int64_t bytes_written_by_spill(void)
{
	int64_t by_disk = disk_bytes_written(&disk);
	int64_t by_arena = figure_of(arena, OBJARENA_A_WRITTEN);

	spill_all(id_of(arena));
	ck_assert_uint_eq(in_use(arena), 0);
	by_arena = figure_of(arena, OBJARENA_A_WRITTEN) - by_arena;
	ck_assert_int_le(llabs(disk_bytes_written(&disk) - by_disk - by_arena), SLACK);
	return by_arena;
}

TEST(a_page_that_cannot_have_changed_is_not_written_twice, .setup = open_on_small_disk)
{
	const size_t size = 8 * MIB;
	char *block = alloc_filled(arena, size, 1);
	struct objarena_ticket ticket;
	const char *view;
	int64_t written;

	OK(objarena_share(arena, block, 0, &ticket));
	view = MUST(objarena_claim(arena, &ticket, NULL));
	ck_assert_int_eq(bytes_written_by_spill(), size);

	ck_assert_uint_eq(restore_all(id_of(arena)), size);
	ck_assert_int_eq(bytes_written_by_spill(), 0);
	ASSERT_PATTERN(view, size, 1);
	ck_assert_int_eq(bytes_written_by_spill(), 0);

	ASSERT_PATTERN(view, size, 1);
	pattern_fill(block + size - PAGE, PAGE, 2);
	written = bytes_written_by_spill();
	ck_assert(written >= (int64_t)PAGE && written <= (int64_t)HUGE_PAGE);
	ASSERT_PATTERN(view, size - PAGE, 1);
	ASSERT_PATTERN(view + size - PAGE, PAGE, 2);
}

/* While the filesystem of the disk's image is frozen, no write can end. */
TEST(several_writes_are_in_flight_at_once, .setup = open_on_small_disk)
{
	const size_t size = 128 * KIB;
	struct pile pile = pile_up(arena, "replay.py", 16, size);
	int64_t start = now_ms(), in_flight;
	struct command spill;

	/* So that none of the writes in flight is the filesystem's own. */
	SYS(syncfs(open(disk.dir, O_RDONLY)));
	SYS(ioctl(disk.image, FIFREEZE, 0));
	spill = command_start("arenactl spill %s --all", case_name());
	while ((in_flight = disk_writes_in_flight(&disk)) < 2 && now_ms() - start < PATIENCE_MS / 2)
		back_off(start);
	SYS(ioctl(disk.image, FITHAW, 0));

	command_expect(command_finish(spill), 0);
	ck_assert_int_ge(in_flight, 2);
	pile_verify(&pile);
}

TEST(prefetch_restores_a_range_without_a_touch)
{
	const size_t size = 12 * MIB, third = size / 3;
	char *block;

	arena = open_arena(.budget = 32 * MIB);
	block = alloc_filled(arena, size, 1);
	spill_all(id_of(arena));

	OK(objarena_prefetch(arena, block + third, third));
	WAIT_UNTIL(bytes_in_core(block + third, third) == third);
	ck_assert_uint_eq(bytes_in_core(block, size), third);
	ck_assert_int_lt(objarena_prefetch(arena, block + third, size), 0);
	ASSERT_PATTERN(block, size, 1);
}

TEST(prefetch_keeps_within_the_budget)
{
	struct pile spilled;

	arena = open_arena(.budget = 8 * MIB);
	spilled = pile_up(arena, "spilled.py", 1, 8 * MIB);
	spill_all(id_of(arena));
	pile_up(arena, "resident.py", 1, 4 * MIB);

	OK(objarena_prefetch(arena, *spilled.blocks, spilled.size));
	WAIT_UNTIL(bytes_in_core(*spilled.blocks, spilled.size) >= 4 * MIB);
	sleep_ms(300);
	ck_assert_uint_eq(info_of(arena).peak, 8 * MIB);
}

TEST(reading_in_order_restores_ahead_of_the_reader)
{
	const size_t read_so_far = 2 * HUGE_PAGE;
	struct pile pile;

	arena = open_arena(.budget = 64 * MIB);
	pile = pile_up(arena, "replay.py", 2, 8 * MIB);
	spill_all(id_of(arena));

	ASSERT_PATTERN(pile.blocks[0], read_so_far, pile.seed);
	WAIT_UNTIL(bytes_in_core(pile.blocks[0] + read_so_far, HUGE_PAGE) == HUGE_PAGE);
	ASSERT_PATTERN(pile.blocks[0], pile.size, pile.seed);
	ck_assert_uint_eq(bytes_in_core(pile.blocks[1], pile.size), 0);
}

TEST(a_new_spill_file_has_none_of_the_copies_in_the_old_one)
{
	struct objarena *moving = open_arena();
	struct pile pile = pile_up(moving, "moving.py", 1, 64 * KIB);

	spill_all(id_of(moving));
	ASSERT_CONTAINS(run_command("arenactl set %s --spill-dir " DISK_DIR, case_name()).err,
			"spilled");
	restore_all(id_of(moving));
	arenactl(0, "set %s --spill-dir " DISK_DIR, case_name());
	ck_assert_uint_eq(figure_of(moving, OBJARENA_A_STORED), 0);
	ck_assert_uint_eq(spill_all(id_of(moving)), pile.size);
	pile_verify(&pile);
}

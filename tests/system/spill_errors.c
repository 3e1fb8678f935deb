// SPDX-License-Identifier: GPL-2.0
/* A failing disk or a damaged spill file loses nothing resident, and returns nothing wrong. */
#include <setjmp.h>
#include <sys/ioctl.h>

#include "support/disk.h"
#include "support/events.h"
#include "support/memory.h"
#include "support/pile.h"
#include "support/probe.h"
#include "support/system.h"

/* Two huge folios, and small ones after them. */
#define SIZE (2 * HUGE_PAGE + 64 * KIB)

static struct objarena *arena;
static struct disk disk;
static struct pile victim;
static sigjmp_buf after_fault;

static void open_on_disk(void)
{
	disk = ext4_disk(64 * MIB);
	arena = open_arena(.budget = 16 * MIB, .spill_dir = disk.dir);
	victim = pile_up(arena, "victim.py", 1, SIZE);
}

static void leave_fault(int number)
{
	siglongjmp(after_fault, number);
}

static bool is_readable(const volatile char *page)
{
	if (sigsetjmp(after_fault, 1))
		return false;
	(void)*page;
	return true;
}

/* Every page of the victim must be right or raise SIGBUS. Returns the bytes of the second kind. */
static size_t unreadable_bytes(void)
{
	char *expected = malloc(SIZE), *block = *victim.blocks;
	size_t lost = 0, step;

	pattern_fill(expected, SIZE, victim.seed);
	signal(SIGBUS, leave_fault);
	for (size_t at = 0; at < SIZE; at += step) {
		/* Each touch of a bad page reads its whole folio again, so take a sample of those. */
		step = is_readable(block + at) ? PAGE : 64 * KIB;
		if (step != PAGE)
			lost += step;
		else
			REQUIRE(!memcmp(block + at, expected + at, PAGE), "page %zu is wrong",
				at / PAGE);
	}
	signal(SIGBUS, SIG_DFL);
	free(expected);
	return lost;
}

static void assert_reported(const char *kind, const char *error)
{
	json_object *event = await_event(id_of(arena), kind);

	ck_assert_str_eq(json_text(event, "error"), error);
	ck_assert_str_eq(json_text(event, "site/file"), "victim.py");
	ck_assert_int_eq(json_int(event, "site/line"), SITE_LINE);
	ck_assert_int_eq(json_int(event, "region"),
			 region_from(arena, "victim.py").value[OBJARENA_A_REGION_ID]);
	ck_assert_uint_gt(figure_of(arena, OBJARENA_A_SPILL_ERRORS), 0);
}

/* The status is 1 if not even the first byte could be read. */
static void assert_cat_stops(size_t at, const char *reason)
{
	struct command cat =
		run_command("arenactl cat %s %lu", case_name(),
			    region_from(arena, "victim.py").value[OBJARENA_A_REGION_ID]);

	ck_assert_int_eq(cat.status, at ? 3 : 1);
	ASSERT_CONTAINS(cat.err, format("past byte %zu:", at));
	ASSERT_CONTAINS(cat.err, "victim.py:41");
	ASSERT_CONTAINS(cat.err, reason);
}

TEST(pages_that_cannot_be_written_stay_resident, .setup = open_on_disk)
{
	json_object *job;

	disk_fail_writes(&disk, true);
	job = arenactl_json(3, "spill %s --all", case_name());
	ck_assert_int_eq(json_int(job, "moved_bytes"), 0);
	ck_assert_int_gt(json_int(job, "left_failed_bytes"), 0);
	ck_assert_str_eq(json_text(job, "arenas/0/error"), "EIO");
	ck_assert_uint_eq(bytes_in_core(*victim.blocks, SIZE), SIZE);
	pile_verify(&victim);
	assert_reported("write_error", "EIO");

	disk_fail_writes(&disk, false);
	ck_assert_uint_eq(spill_all(id_of(arena)), SIZE);
	pile_verify(&victim);
}

TEST(a_failed_write_does_not_leave_an_older_copy_in_force, .setup = open_on_disk)
{
	spill_all(id_of(arena));
	pattern_fill(*victim.blocks, SIZE, ++victim.seed);
	disk_fail_writes(&disk, true);
	ck_assert_uint_eq(spill_all(id_of(arena)), 0);

	/* Nothing has touched the pages since, and they must be written all the same. */
	disk_fail_writes(&disk, false);
	ck_assert_uint_eq(spill_all(id_of(arena)), SIZE);
	pile_verify(&victim);
}

TEST(automatic_spill_outlasts_a_disk_that_fails_now_and_then, .setup = open_on_disk)
{
	struct objarena_alloc_options spill = { .size = sizeof(spill),
						.when_full = OBJARENA_FULL_SPILL };
	unsigned int refusals = 0;
	char *blocks[40];

	for (size_t i = 0; i < ARRAY_SIZE(blocks); i++) {
		disk_fail_writes(&disk, i % 8 < 4);
		blocks[i] = objarena_alloc_with(arena, MIB, &spill);
		if (!blocks[i]) {
			ASSERT_CONTAINS(objarena_last_error(), "the spill file cannot be written");
			refusals++;
			disk_fail_writes(&disk, false);
			WAIT_UNTIL((blocks[i] = objarena_alloc_with(arena, MIB, &spill)));
		}
		pattern_fill(blocks[i], MIB, i);
	}
	ck_assert_uint_gt(refusals, 0);
	for (size_t i = 0; i < ARRAY_SIZE(blocks); i++)
		ASSERT_PATTERN(blocks[i], MIB, i);
	pile_verify(&victim);
	books_of(id_of(arena));
}

TEST(pages_that_cannot_be_read_fail_each_access_until_the_disk_is_back, .setup = open_on_disk,
     .timeout = 600)
{
	int sink = memfd_create("sink", MFD_CLOEXEC);
	struct pile resident;

	spill_all(id_of(arena));
	resident = pile_up(arena, "resident.py", 1, MIB);
	disk_fail_reads(&disk, true);

	ck_assert_uint_eq(unreadable_bytes(), SIZE);
	assert_reported("read_error", "EIO");
	ck_assert_int_eq(write(sink, *victim.blocks, PAGE), -1);
	ck_assert_int_eq(errno, EFAULT);
	ck_assert_int_eq(objarena_pin(arena, *victim.blocks, SIZE), -EIO);
	ck_assert_uint_eq(restore_all(id_of(arena)), 0);
	assert_cat_stops(0, "Input/output error");
	ck_assert_int_eq(json_int(books_of(id_of(arena)), "spilled_bytes"), SIZE);
	ck_assert_uint_eq(info_of(arena).pinned, 0);
	pile_verify(&resident);

	disk_fail_reads(&disk, false);
	ck_assert_uint_eq(unreadable_bytes(), 0);
}

/* A descriptor of the spill file that the test has kept, and where the victim lies in it. */
static int spill_file;
static off_t start;

static void open_with_own_file(void)
{
	struct objarena_ioc_settings settings = RAW(settings, .flags = OBJARENA_IOC_SET_SPILL_FILE,
						    .spill_fd = open_disk_file(0));

	arena = open_arena(.budget = 16 * MIB, .flags = OBJARENA_OPEN_NO_SPILL);
	SYS(ioctl(raw_device(), OBJARENA_IOC_SET,
		  &RAW(set, .address.id = id_of(arena), .settings = (uintptr_t)&settings)));
	arenactl(0, "set %s --spill-quota 1G", case_name());
	SYS(spill_file = open(format("/proc/self/fd/%d", settings.spill_fd), O_RDWR));
	victim = pile_up(arena, "victim.py", 1, SIZE);
	start = region_from(arena, "victim.py").value[OBJARENA_A_OFFSET];
	ck_assert_uint_eq(spill_all(id_of(arena)), SIZE);
}

static char *stored_bytes(size_t at, size_t length)
{
	char *bytes = malloc(length);

	ck_assert_int_eq(pread(spill_file, bytes, length, start + at), length);
	return bytes;
}

static void overwrite(size_t at, const char *bytes, size_t length)
{
	ck_assert_int_eq(pwrite(spill_file, bytes, length, start + at), length);
	SYS(fsync(spill_file));
}

static void flip_bit_at(size_t at)
{
	overwrite(at, &(char){ *stored_bytes(at, 1) ^ 0x10 }, 1);
}

static void flip_first_bit(void)
{
	flip_bit_at(0);
}

static void flip_last_bit(void)
{
	flip_bit_at(SIZE - 1);
}

static void swap_folios(void)
{
	const char *both = stored_bytes(0, 2 * HUGE_PAGE);

	overwrite(0, both + HUGE_PAGE, HUGE_PAGE);
	overwrite(HUGE_PAGE, both, HUGE_PAGE);
}

static void punch_hole(void)
{
	SYS(fallocate(spill_file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, start + HUGE_PAGE,
		      PAGE));
}

static void lose_a_write(void)
{
	const char *older = stored_bytes(0, PAGE);

	pattern_fill(*victim.blocks, SIZE, ++victim.seed);
	spill_all(id_of(arena));
	overwrite(0, older, PAGE);
}

static void cut_short(void)
{
	SYS(ftruncate(spill_file, start + HUGE_PAGE + 100));
}

static const struct {
	void (*inflict)(void);
	size_t first_bad_page;
	const char *error, *reason;
} damages[] = {
	{ flip_first_bit, 0, "EBADMSG", "fails its checksum" },
	{ flip_last_bit, SIZE - PAGE, "EBADMSG", "fails its checksum" },
	{ swap_folios, 0, "EBADMSG", "fails its checksum" },
	{ punch_hole, HUGE_PAGE, "EBADMSG", "fails its checksum" },
	{ lose_a_write, 0, "EBADMSG", "fails its checksum" },
	{ cut_short, HUGE_PAGE, "EIO", "Input/output error" },
};

TEST(a_damaged_spill_file_never_yields_wrong_bytes, .setup = open_with_own_file,
     .loops = ARRAY_SIZE(damages))
{
	size_t lost;

	damages[_i].inflict();
	assert_cat_stops(damages[_i].first_bad_page, damages[_i].reason);
	lost = unreadable_bytes();
	ck_assert_uint_gt(lost, 0);
	ck_assert_uint_lt(lost, SIZE);
	assert_reported("read_error", damages[_i].error);

	pile_release(&victim);
	victim = pile_up(arena, "victim.py", 1, SIZE);
	ck_assert_uint_eq(spill_all(id_of(arena)), SIZE);
	pile_verify(&victim);
}

TEST(damaged_pages_are_listed_and_read_right_once_repaired, .setup = open_with_own_file)
{
	json_object *run;

	flip_bit_at(HUGE_PAGE);
	ck_assert_str_eq(json_text(arenactl_json(3, "restore %s --all", case_name()),
				   "arenas/0/error"),
			 "EBADMSG");
	run = json_find_text(arenactl_json(0, "pages %s", case_name()), "regions/0/runs", "damaged",
			     "true");
	ck_assert_int_eq(json_int(run, "first_page"), HUGE_PAGE / PAGE);
	ASSERT_CONTAINS(arenactl(0, "events %s --no-follow", case_name()),
			"made at victim.py:41 step: bad checksum");

	flip_bit_at(HUGE_PAGE);
	pile_verify(&victim);
}

TEST(damage_to_the_copy_of_a_resident_page_does_not_reach_it, .setup = open_with_own_file)
{
	restore_all(id_of(arena));
	swap_folios();
	pile_verify(&victim);
	ck_assert_uint_eq(figure_of(arena, OBJARENA_A_SPILL_ERRORS), 0);
}

TEST(once_the_file_has_failed_no_page_is_given_up_for_an_old_copy, .setup = open_with_own_file)
{
	flip_last_bit();
	arenactl(3, "restore %s --all", case_name());
	swap_folios();
	spill_all(id_of(arena));
	flip_last_bit();
	pile_verify(&victim);
}

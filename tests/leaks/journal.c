// SPDX-License-Identifier: GPL-2.0
/* What a run keeps against its being killed covers all its life, in bounded room. */
#include "killed/journal.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "print/text.h"
#include "support/stage.h"
#include "test.h"

static struct pool pool;
static struct run_place place;
static struct list places;
static struct journal journal;

static void make_place(void)
{
	static char path[] = "/dev/shm/journal-XXXXXX";

	ck_assert_ptr_nonnull(mkdtemp(path));
	ck_assert_int_eq(run_place_open(&pool, path, &place), PLACE_STARTING);
	list_append(&pool, &places, &place);
}

static void remove_place(void)
{
	run_place_remove(&place);
}

static void add_at(struct stage *stage, uint64_t seconds)
{
	stage->snapshot.clock_ns = SECONDS(seconds);
	journal_add(&journal, &places, &stage->snapshot);
	text_forget();
}

static uint64_t time_of(const char *name)
{
	struct snapshot snapshot;

	ck_assert(journal_read(&pool, &places, name, &snapshot));
	return snapshot.clock_ns;
}

TEST(a_long_run_keeps_its_beginning_its_end_and_an_even_choice, .setup = make_place,
     .teardown = remove_place)
{
	struct stage *stage = stage_new(STORE_HEAP);
	struct list names;

	for (uint64_t second = 1; second <= 5000; second++)
		add_at(stage, second);
	names = journal_names(&pool, &places);
	ck_assert_uint_eq(names.count, JOURNAL_MOST_SNAPSHOTS);
	ck_assert_uint_eq(time_of(names.items[0]), SECONDS(1));
	for (size_t i = 1; i < names.count; i++)
		ck_assert_uint_le(time_of(names.items[i]) - time_of(names.items[i - 1]),
				  SECONDS(100));
	for (size_t i = 0; i < 10; i++)
		ck_assert_uint_eq(time_of(names.items[names.count - 1 - i]), SECONDS(5000 - i));
	stage_free(stage);
}

TEST(a_large_job_keeps_fewer_snapshots, .setup = make_place, .teardown = remove_place)
{
	struct stage *stage = stage_new(STORE_HEAP);
	unsigned int seed = 1;
	struct stat status;
	struct list names;
	const char *name;
	off_t bytes = 0;

	for (uint32_t pid = 100; pid < 20000; pid++)
		stage_add_owner(stage, pid)->bytes = rand_r(&seed);
	for (uint64_t second = 1; second <= 100; second++)
		add_at(stage, second);
	names = journal_names(&pool, &places);
	list_for_each(name, &names) {
		ck_assert_int_eq(fstatat(place.directory, name, &status, 0), 0);
		bytes += status.st_size;
	}
	ck_assert_int_le(bytes, JOURNAL_MOST_BYTES);
	ck_assert_uint_lt(names.count, 100);
	ck_assert_uint_ge(names.count, JOURNAL_LEAST_SNAPSHOTS);
	ck_assert_uint_eq(time_of(names.items[names.count - 1]), SECONDS(100));
	stage_free(stage);
}

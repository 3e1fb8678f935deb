// SPDX-License-Identifier: GPL-2.0
/* The sites and tags that reach the ledger. */
#include "support/library.h"

#define SITE(...) OPTIONS(objarena_site, __VA_ARGS__)

/* Releases @data. */
static struct objarena_ioc_place place_of(void *data)
{
	struct region_record record = record_of(MUST(data));

	ck_assert_int_eq(record.owner, info_of(arena).client);
	OK(objarena_release(arena, data));
	return record.site;
}

static void assert_made_here(void *data, unsigned int line, const char *function)
{
	struct objarena_ioc_place place = place_of(data);

	ck_assert_str_eq(place.file, __FILE__);
	ck_assert_str_eq(place.function, function);
	ck_assert_int_eq(place.line, line);
}

#define ASSERT_MADE_HERE(call) assert_made_here(call, __LINE__, __func__)

ARENA_TEST(each_form_records_the_line_that_called_it, .loops = 2)
{
	void *older = MUST(objarena_alloc(arena, EITHER_SIZE));

	ASSERT_MADE_HERE(objarena_alloc(arena, EITHER_SIZE));
	ASSERT_MADE_HERE(objarena_calloc(arena, 1, EITHER_SIZE));
	ASSERT_MADE_HERE(objarena_aligned_alloc(arena, 64, EITHER_SIZE));
	ASSERT_MADE_HERE(objarena_alloc_with(arena, EITHER_SIZE, NULL));
	ASSERT_MADE_HERE(objarena_realloc(arena, older, EITHER_SIZE));
}

static void assert_tag_is(const char *tag, size_t size)
{
	struct objarena_ioc_place place = place_of(objarena_alloc(arena, size));

	ck_assert_str_eq(place.tag, tag);
}

ARENA_TEST(the_innermost_tag_applies, .loops = 2)
{
	assert_tag_is("", EITHER_SIZE);
	OK(objarena_push_tag("outer"));
	assert_tag_is("outer", EITHER_SIZE);
	OK(objarena_push_tag("inner"));
	assert_tag_is("inner", EITHER_SIZE);
	OK(objarena_push_tag(NULL));
	assert_tag_is("", EITHER_SIZE);
	OK(objarena_pop_tag());
	OK(objarena_pop_tag());
	assert_tag_is("outer", EITHER_SIZE);
	OK(objarena_pop_tag());
	assert_tag_is("", EITHER_SIZE);
	FAILS(objarena_pop_tag(), ENOENT, "pair each pop");
}

ARENA_TEST(tags_nest_deeply)
{
	char tag[16];

	for (int depth = 0; depth < 40; depth++) {
		snprintf(tag, sizeof(tag), "%d", depth);
		OK(objarena_push_tag(tag));
	}
	for (int depth = 40; depth--;) {
		snprintf(tag, sizeof(tag), "%d", depth);
		assert_tag_is(tag, SMALL);
		OK(objarena_pop_tag());
	}
}

static void *expect_no_tag_and_leave_one(void *unused)
{
	assert_tag_is("", SMALL);
	OK(objarena_push_tag("left behind"));
	assert_tag_is("left behind", SMALL);
	return unused;
}

ARENA_TEST(a_tag_belongs_to_its_thread)
{
	OK(objarena_push_tag("main"));
	/* The second takes over the heap of the first. */
	for (int i = 0; i < 2; i++)
		thread_join(thread_start(expect_no_tag_and_leave_one, NULL));
	assert_tag_is("main", SMALL);
}

ARENA_TEST(the_tag_of_a_site_overrides_that_of_the_thread, .loops = 2)
{
	struct objarena_ioc_place place;

	OK(objarena_push_tag("thread"));
	place = place_of(objarena_alloc_at(arena, EITHER_SIZE, SITE(.file = "a.py", .tag = "own")));
	ck_assert_str_eq(place.tag, "own");
}

ARENA_TEST(sites_share_a_page_only_if_they_are_equal)
{
	static void *blocks[2][500];
	struct records records;

	for (size_t i = 0; i < ARRAY_SIZE(blocks[0]); i++) {
		for (int copy = 0; copy < 2; copy++)
			blocks[copy][i] =
				MUST(objarena_alloc_at(arena, 16, SITE(.file = "a.py", .line = i)));
	}
	records = records_read();
	ck_assert_int_eq(records.count, ARRAY_SIZE(blocks[0]));
	for (size_t i = 0; i < 2 * ARRAY_SIZE(blocks[0]); i++) {
		void *data = blocks[i % 2][i / 2];

		ck_assert_int_eq(records_find(&records, offset_in_arena(data))->site.line, i / 2);
		OK(objarena_release(arena, data));
	}
	free(records.regions);
}

ARENA_TEST(a_long_path_keeps_its_end_and_stays_valid)
{
	char path[1024], *end = path;
	struct objarena_ioc_place place;

	for (int i = 0; i < 300; i++)
		end = stpcpy(end, "\u8a13");
	stpcpy(end, "/train.py");
	place = place_of(objarena_alloc_at(
		arena, 8, SITE(.file = path, .function = path, .tag = path, .stack = path)));
	ASSERT_CONTAINS(place.file, "...\u8a13");
	ASSERT_CONTAINS(place.file, "\u8a13/train.py");
	ASSERT_CONTAINS(place.function, "\u8a13...");
	ASSERT_CONTAINS(place.tag, "\u8a13...");
}

ARENA_TEST(bad_sites_are_refused, .loops = 2)
{
	size_t size = EITHER_SIZE;

	OK(objarena_release(arena, MUST(objarena_alloc(arena, size))));
	FAILS_NULL(objarena_alloc_at(arena, size, NULL), EINVAL, "OBJARENA_HERE");
	FAILS_NULL(objarena_alloc_at(arena, size, SITE(.file = "")), EINVAL, "no file");
	FAILS_NULL(objarena_alloc_at(arena, size, SITE(.file = "a", .flags = 2)), EOPNOTSUPP,
		   "flag");
	FAILS_NULL(objarena_alloc_at(arena, size, SITE(.file = "a", .id = 9999)), EINVAL,
		   "zero it");
	FAILS_NULL(objarena_alloc_at(arena, size, &(struct objarena_site){ .file = "a" }), EMSGSIZE,
		   "sizeof");
}

/* Enough for the library to end unused sites several times. */
#define MANY_TAGS 800

static void use_new_tags(size_t size)
{
	static atomic_int serial;
	char tag[16];

	for (int i = 0; i < MANY_TAGS; i++) {
		snprintf(tag, sizeof(tag), "%d", serial++);
		OK(objarena_push_tag(tag));
		OK(objarena_release(arena, MUST(objarena_alloc(arena, size))));
		OK(objarena_pop_tag());
	}
}

ARENA_TEST(a_site_outlasts_the_end_of_others_with_or_without_blocks, .loops = 2)
{
	char file[] = "kept.py";
	struct objarena_site site = OBJARENA_SITE_INIT(file, 7, NULL);
	struct objarena_ioc_place place;
	void *kept;

	OK(objarena_push_tag("early"));
	kept = MUST(objarena_alloc_at(arena, EITHER_SIZE, &site));
	OK(objarena_pop_tag());
	memset(file, 'x', 4); /* only the first call reads the text */
	for (int round = 0; round < 3; round++) {
		use_new_tags(EITHER_SIZE);
		place = place_of(objarena_alloc_at(arena, EITHER_SIZE, &site));
		ck_assert_str_eq(place.file, "kept.py");
		ck_assert_str_eq(place.tag, "");
	}
	place = place_of(kept);
	ck_assert_str_eq(place.tag, "early");
}

ARENA_TEST(a_site_that_gets_the_id_of_a_forgotten_one_is_not_taken_for_it, .loops = 2)
{
	static void *blocks[3 * MANY_TAGS];
	uint32_t highest_id = 0;
	struct records records;

	/* Under a tag, the bins that a forgotten site led to are not its own, and stay. */
	OK(objarena_push_tag("one for all"));
	for (size_t i = 0; i < ARRAY_SIZE(blocks); i++) {
		struct objarena_site site = OBJARENA_SITE_INIT("a.py", i, NULL);

		blocks[i] = MUST(objarena_alloc_at(arena, EITHER_SIZE, &site));
		highest_id = site.id > highest_id ? site.id : highest_id;
		objarena_forget_site(&site);
		REQUIRE(!site.id, "a forgotten site has an id");
		if (i % 8)
			OK(objarena_release(arena, blocks[i]));
	}
	ck_assert_uint_lt(highest_id, ARRAY_SIZE(blocks));
	records = records_read();
	for (size_t i = 0; i < ARRAY_SIZE(blocks); i += 8) {
		ck_assert_int_eq(records_find(&records, offset_in_arena(blocks[i]))->site.line, i);
		OK(objarena_release(arena, blocks[i]));
	}
	free(records.regions);
	objarena_forget_site(NULL);
}

static void *use_new_tags_of_both_sizes(void *unused)
{
	use_new_tags(SMALL);
	use_new_tags(LARGE);
	return unused;
}

ARENA_TEST(no_thread_ends_a_site_that_another_is_using)
{
	pthread_t threads[3];

	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		threads[i] = thread_start(use_new_tags_of_both_sizes, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		thread_join(threads[i]);
}

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A test file includes this header, defines cases, and asserts with Check's ck_assert*().
 * It needs no main() and no list of its cases:
 *
 *	TEST(release_frees_the_budget)
 *	{
 *		ck_assert_int_eq(...);
 *	}
 *
 *	TEST(racing_spills_lose_nothing, .timeout = 600, .setup = open_arena)
 *	TEST(each_size_works, .loops = ARRAY_SIZE(sizes))	the index is _i
 *
 * Each case runs in a process group of its own, which is killed when the case ends.
 */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include <check.h>

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#endif

struct test_case {
	const TTest *test;
	struct test_case *next;

	/* Options of TEST() */
	unsigned int timeout; /* in seconds; 0 is the default of two minutes */
	int loops; /* runs, each reported by itself */
	int signal; /* the case passes only if this signal kills it */
	void (*setup)(void); /* runs in the case's process */
	void (*teardown)(void); /* likewise, unless the case failed or was skipped */
};

void test_register(struct test_case *test_case);

/* Ends the case, which is reported as skipped for this reason. */
__attribute__((noreturn, format(printf, 1, 2))) void test_skip(const char *format, ...);

/* Prints a line that the report keeps, such as a seed or a measurement. */
__attribute__((format(printf, 1, 2))) void test_note(const char *format, ...);

#define TEST(name, ...)                                                                     \
	static void name##_body(int _i);                                                    \
	__attribute__((constructor)) static void name##_register(void)                      \
	{                                                                                   \
		static const TTest check_test = { #name, name##_body, __FILE__, __LINE__ }; \
		static struct test_case test_case = { .test = &check_test, __VA_ARGS__ };   \
		test_register(&test_case);                                                  \
	}                                                                                   \
	static void name##_body(int _i __attribute__((unused)))

#endif

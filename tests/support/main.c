// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: PROGRAM [--list] [PATTERN...]
 *
 * Runs the cases whose names contain a pattern, or all, and prints TAP.
 */
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "test.h"

#define DEFAULT_TIMEOUT 120

/* Check has no result for a skip, so one travels as a failure with this prefix. */
#define SKIP_PREFIX "\001skip "

static struct test_case *cases;

/* The order of constructors is unspecified, so sort by place in the source. */
static bool comes_before(const TTest *a, const TTest *b)
{
	int order = strcmp(a->file, b->file);

	return order ? order < 0 : a->line <= b->line;
}

void test_register(struct test_case *test_case)
{
	struct test_case **link = &cases;

	while (*link && comes_before((*link)->test, test_case->test))
		link = &(*link)->next;
	test_case->next = *link;
	*link = test_case;
}

void test_skip(const char *format, ...)
{
	char reason[256];
	va_list args;

	va_start(args, format);
	vsnprintf(reason, sizeof(reason), format, args);
	va_end(args);
	ck_abort_msg(SKIP_PREFIX "%s", reason);
	abort();
}

/* Every line gets a "#", so that no text can pass for a result. */
void test_note(const char *format, ...)
{
	char text[8192], *rest;
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
		printf("# %s\n", line);
	fflush(stdout);
}

static double seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int count_runs(const struct test_case *test_case)
{
	return test_case->loops ?: 1;
}

/* A runner for each run lets its result appear as soon as it is known. */
static SRunner *make_runner(const struct test_case *test_case, int index)
{
	Suite *suite = suite_create(test_case->test->file);
	TCase *tcase = tcase_create(test_case->test->name);

	tcase_set_timeout(tcase, test_case->timeout ?: DEFAULT_TIMEOUT);
	tcase_add_checked_fixture(tcase, test_case->setup, test_case->teardown);
	tcase_add_loop_test_raise_signal(tcase, test_case->test, test_case->signal, index,
					 index + 1);
	suite_add_tcase(suite, tcase);
	return srunner_create(suite);
}

/* Returns false if the run failed. */
static bool report(TestResult *result, int number, const char *name, double seconds)
{
	const char *message = tr_msg(result);

	if (tr_rtype(result) == CK_PASS) {
		printf("ok %d - %s # %.2f s\n", number, name, seconds);
		return true;
	}
	if (!strncmp(message, SKIP_PREFIX, strlen(SKIP_PREFIX))) {
		printf("ok %d - %s # SKIP %s\n", number, name, message + strlen(SKIP_PREFIX));
		return true;
	}
	printf("not ok %d - %s # %.2f s\n", number, name, seconds);
	test_note("%s:%d: %s%s", tr_lfile(result), tr_lno(result),
		  tr_rtype(result) == CK_ERROR ? "after this line: " : "", message);
	return false;
}

static bool run(const struct test_case *test_case, int index, int number)
{
	SRunner *runner = make_runner(test_case, index);
	double start = seconds_now();
	TestResult **results;
	char name[256];
	bool ok;

	if (test_case->loops)
		snprintf(name, sizeof(name), "%s/%d", test_case->test->name, index);
	else
		snprintf(name, sizeof(name), "%s", test_case->test->name);

	/* Naming both keeps CK_RUN_SUITE and CK_RUN_CASE from leaving no result. */
	srunner_run(runner, test_case->test->file, test_case->test->name, CK_SILENT);
	results = srunner_results(runner);
	ok = report(results[0], number, name, seconds_now() - start);
	free(results);
	srunner_free(runner);
	return ok;
}

static bool is_chosen(const struct test_case *test_case, char **patterns)
{
	for (char **pattern = patterns; *pattern; pattern++) {
		if (strstr(test_case->test->name, *pattern))
			return true;
	}
	return !*patterns;
}

int main(int argc, char **argv)
{
	int planned = 0, number = 0, failed = 0;
	const struct test_case *test_case;

	if (argc > 1 && !strcmp(argv[1], "--list")) {
		for (test_case = cases; test_case; test_case = test_case->next) {
			if (is_chosen(test_case, argv + 2))
				puts(test_case->test->name);
		}
		return EXIT_SUCCESS;
	}

	/* Output left in a buffer would be printed again by each child. */
	setvbuf(stdout, NULL, _IOLBF, 0);

	for (test_case = cases; test_case; test_case = test_case->next) {
		if (is_chosen(test_case, argv + 1))
			planned += count_runs(test_case);
	}
	printf("1..%d\n", planned);

	for (test_case = cases; test_case; test_case = test_case->next) {
		if (!is_chosen(test_case, argv + 1))
			continue;
		for (int index = 0; index < count_runs(test_case); index++)
			failed += !run(test_case, index, ++number);
	}
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

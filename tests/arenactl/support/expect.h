/* SPDX-License-Identifier: GPL-2.0 */
/* Looking at text and files. Patterns are extended regular expressions, anchored by line. */
#ifndef TESTS_ARENACTL_EXPECT_H
#define TESTS_ARENACTL_EXPECT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "print/text.h"
#include "test.h"

size_t count_matches(const char *text, const char *pattern);

#define expect_matching(wanted, text, ...)                                                    \
	do {                                                                                  \
		const char *text_ = (text), *pattern_ = textf(__VA_ARGS__);                   \
		ck_assert_msg(!!count_matches(text_, pattern_) == (wanted),                   \
			      "%s /%s/ in:\n%.3000s", (wanted) ? "no" : "unwanted", pattern_, \
			      text_);                                                         \
	} while (0)

#define expect_match(text, ...) expect_matching(true, text, __VA_ARGS__)
#define expect_no_match(text, ...) expect_matching(false, text, __VA_ARGS__)

/* Measured by the C library, and not by arenactl's own code. The text must be valid UTF-8. */
void expect_to_fit(const char *text, size_t columns, size_t lines);

/* Adds up the sizes under a heading that is aligned to the right, in the first table that has it. */
uint64_t sum_column(const char *text, const char *heading);

/* The contents end with an added NUL. @length may be NULL. */
char *read_bytes_of(int fd, size_t *length);
char *read_bytes(const char *path, size_t *length);
void write_bytes(const char *path, const void *bytes, size_t length);

/* Changes to a new directory, which is removed when the case passes. */
void enter_scratch_directory(void);

/* The names in a directory, sorted, with a space after each. */
const char *list_directory(const char *path);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* Reading arenactl's JSON. */
#ifndef TESTS_ARENACTL_REPORT_H
#define TESTS_ARENACTL_REPORT_H

#include "process.h"

/* Requires strict JSON in ASCII, of version 1, whose every key is in the manual. */
json_object *parse_report(const char *text);

#define run_json(status, ...) parse_report(run(status, "%s --json", textf(__VA_ARGS__))->out)

/* The first item of an array that has all of @fields. */
json_object *find_at(json_object *object, const char *path, const char *fields);

/*
 * The fields are JSON without the outer braces, with ' for ". Objects may have more fields than
 * those given, but arrays may not have more items.
 */
const char *mismatch(json_object *object, const char *fields);

#define expect_fields(object, ...)                                         \
	do {                                                               \
		const char *wrong_ = mismatch(object, textf(__VA_ARGS__)); \
		ck_assert_msg(!wrong_, "%.3000s", wrong_);                 \
	} while (0)

#endif

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sizes and times, as people type and read them. Nothing here depends on the locale. */
#ifndef OA_UNITS_H
#define OA_UNITS_H

#include <stdint.h>

/*
 * Each returns 0, -EINVAL for text that is malformed, negative or ambiguous, or -ERANGE for a value
 * that does not fit. A fraction is rounded down to a whole byte or nanosecond.
 *
 * Sizes: "4096", "4G", "4GiB", "4 gb", "1.5g". Every unit is binary.
 * Times: "90s", "5m", "1h30m", "250ms", "2 hours". A bare number is seconds.
 */
int oa_parse_size(const char *text, uint64_t *bytes);
int oa_parse_time(const char *text, uint64_t *ns);

/* Returned by value, so that oa_format_size(n).text can be an argument of printf(). */
struct oa_quantity {
	char text[24];
};

/* "512 B", "64 MiB", "5.2 MiB" */
struct oa_quantity oa_format_size(uint64_t bytes);

/* "250ms", "1.5s", "42s", "1m30s", "3h", "2d4h" */
struct oa_quantity oa_format_time(uint64_t ns);

#endif

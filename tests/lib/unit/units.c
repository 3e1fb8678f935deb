// SPDX-License-Identifier: GPL-2.0
#include "lib/units.h"

#include "tests/lib/support/library.h"

#define SECOND 1000000000ULL

struct reading {
	const char *text;
	uint64_t value;
	int error;
};

static void assert_readings(int (*parse)(const char *, uint64_t *), const struct reading *readings)
{
	for (; readings->text; readings++) {
		uint64_t value = 0;
		int result = parse(readings->text, &value);

		REQUIRE(result == -readings->error && value == readings->value,
			"'%s' gives %lu, and the result %d", readings->text, value, result);
	}
}

TEST(sizes_are_read_as_people_type_them)
{
	static const struct reading sizes[] = {
		{ "0", 0, 0 },
		{ "4096", 4096, 0 },
		{ "4G", 4 * GIB, 0 },
		{ "4GiB", 4 * GIB, 0 },
		{ " 4 gb\r\n", 4 * GIB, 0 },
		{ "4\u00a0Gi", 4 * GIB, 0 },
		{ "1.5g", 3 * GIB / 2, 0 },
		{ ".5k", 512, 0 },
		{ "0.001K", 1, 0 },
		{ "18446744073709551615", UINT64_MAX, 0 },
		{ "18446744073709551616", 0, ERANGE },
		{ "16E", 0, ERANGE },
		{ "", 0, EINVAL },
		{ "G", 0, EINVAL },
		{ "-1", 0, EINVAL },
		{ "1.500", 0, EINVAL },
		{ "1,5G", 0, EINVAL },
		{ "4G4", 0, EINVAL },
		{ "4 gigs", 0, EINVAL },
		{ 0 },
	};

	assert_readings(oa_parse_size, sizes);
}

TEST(times_are_read_as_people_type_them)
{
	static const struct reading times[] = {
		{ "90", 90 * SECOND, 0 },
		{ "90s", 90 * SECOND, 0 },
		{ "5M", 300 * SECOND, 0 },
		{ "250ms", SECOND / 4, 0 },
		{ "1h30m", 5400 * SECOND, 0 },
		{ "1.5 hours", 5400 * SECOND, 0 },
		{ "3\u00b5s", 3000, 0 },
		{ "99999999w", 0, ERANGE },
		{ "1h30", 0, EINVAL },
		{ "30m1h", 0, EINVAL },
		{ "-5s", 0, EINVAL },
		{ " ", 0, EINVAL },
		{ 0 },
	};

	assert_readings(oa_parse_time, times);
}

#define ASSERT_PRINTS(call, expected)                      \
	do {                                               \
		struct oa_quantity quantity = (call);      \
		ck_assert_str_eq(quantity.text, expected); \
	} while (0)

TEST(sizes_and_times_are_printed_short)
{
	ASSERT_PRINTS(oa_format_size(0), "0 B");
	ASSERT_PRINTS(oa_format_size(1023), "1023 B");
	ASSERT_PRINTS(oa_format_size(MIB - 1), "1.0 MiB");
	ASSERT_PRINTS(oa_format_size(5439870), "5.2 MiB");
	ASSERT_PRINTS(oa_format_size(64 * MIB), "64 MiB");
	ASSERT_PRINTS(oa_format_size(UINT64_MAX), "16.0 EiB");
	ASSERT_PRINTS(oa_format_time(0), "0s");
	ASSERT_PRINTS(oa_format_time(SECOND / 4), "250ms");
	ASSERT_PRINTS(oa_format_time(3 * SECOND / 2), "1.5s");
	ASSERT_PRINTS(oa_format_time(90 * SECOND), "1m30s");
	ASSERT_PRINTS(oa_format_time(SECOND * 3600 * 52), "2d4h");
}

// SPDX-License-Identifier: GPL-2.0
/* The values of options, as people type them. */
#include "values.h"

#include "base/clock.h"
#include "support/expect.h"

#define MIB (1L << 20)
#define GIB (1L << 30)
#define SECOND NS_PER_SECOND

static const struct {
	const struct value_type *type;
	const char *text;
	uint64_t value;
} accepted[] = {
	{ &nonzero_size_value, "4096", 4096 },
	{ &nonzero_size_value, "4G", 4 * GIB },
	{ &nonzero_size_value, "4GiB", 4 * GIB },
	{ &nonzero_size_value, "4 gb", 4 * GIB },
	{ &nonzero_size_value, "4Gi", 4 * GIB },
	{ &nonzero_size_value, "1.5g", 1536 * MIB },
	{ &nonzero_size_value, ".5K", 512 },
	{ &nonzero_size_value, " 64\u00a0MB\r\n", 64 * MIB },
	{ &nonzero_size_value, "010M", 10 * MIB },
	{ &quota_value, "none", 0 },
	{ &quota_value, "2t", 2048 * GIB },
	{ &spill_quota_value, "0", 0 },
	{ &spill_quota_value, "auto", OBJARENA_IOC_QUOTA_AUTO },
	{ &time_value, "90s", 90 * SECOND },
	{ &time_value, "90", 90 * SECOND },
	{ &time_value, "0", 0 },
	{ &time_value, "5m", 300 * SECOND },
	{ &time_value, "5 Minutes", 300 * SECOND },
	{ &time_value, "1h30m", 5400 * SECOND },
	{ &time_value, "1.5h", 5400 * SECOND },
	{ &time_value, "250ms", 250 * NS_PER_MS },
	{ &timeout_value, "none", NO_TIMEOUT },
	{ &mode_value, "660", 0660 },
	{ &mode_value, "0775", 0664 },
	{ &group_value, "root", 0 },
	{ &group_value, "12345", 12345 },
	{ &pid_value, "2147483647", INT32_MAX },
	{ &id_value, "18446744073709551615", UINT64_MAX },
	{ &when_full_value, "spill", OBJARENA_IOC_FULL_SPILL },
};

static const struct {
	const struct value_type *type;
	const char *text, *problem;
} refused[] = {
	{ &nonzero_size_value, "", "expected a size" },
	{ &nonzero_size_value, "G", "expected a size" },
	{ &nonzero_size_value, "-1G", "expected a size" },
	{ &nonzero_size_value, "1,5G", "expected a size" },
	{ &nonzero_size_value, "1.500", "expected a size" },
	{ &nonzero_size_value, "1e9", "expected a size" },
	{ &nonzero_size_value, "0x10", "expected a size" },
	{ &nonzero_size_value, "4G4", "expected a size" },
	{ &nonzero_size_value, "50%", "expected a size" },
	{ &nonzero_size_value, "0G", "more than 0" },
	{ &nonzero_size_value, "16E", "too large" },
	{ &nonzero_size_value, "18446744073709551616", "too large" },
	{ &quota_value, "auto", "or 'none'" },
	{ &spill_quota_value, "none", "or 'auto'" },
	{ &time_value, "-5s", "expected a time" },
	{ &time_value, "1h30", "expected a time" },
	{ &time_value, "30m1h", "expected a time" },
	{ &time_value, "1:30", "expected a time" },
	{ &time_value, "none", "expected a time" },
	{ &time_value, "300000d", "too long" },
	{ &mode_value, "rw", "in octal" },
	{ &mode_value, "680", "in octal" },
	{ &mode_value, "4600", "in octal" },
	{ &group_value, "no-such-group", "no such group" },
	{ &pid_value, "0", "process id" },
	{ &pid_value, "4294967297", "process id" },
	{ &id_value, "-1", "region's id" },
	{ &id_value, "18446744073709551616", "region's id" },
	{ &tag_quota_value, "replay", "TAG=SIZE" },
	{ &tag_quota_value, "=4G", "TAG=SIZE" },
	{ &tag_quota_value, "replay=lots", "expected a size" },
};

TEST(values_are_read_as_typed)
{
	for (size_t i = 0; i < ARRAY_SIZE(accepted); i++) {
		struct optional field = { 0 };
		const char *problem = accepted[i].type->read(accepted[i].text, &field, NULL);

		ck_assert_msg(!problem, "'%s': %s", accepted[i].text, problem);
		ck_assert_msg(field.given && field.value == accepted[i].value, "'%s' is read as %s",
			      accepted[i].text, number_text(field.value));
	}
}

TEST(malformed_and_ambiguous_values_are_refused)
{
	struct pool pool = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(refused); i++) {
		union {
			struct list list;
			struct optional number;
		} field = { 0 };
		const char *problem = refused[i].type->read(refused[i].text, &field, &pool);

		ck_assert_msg(problem, "'%s' is accepted", refused[i].text);
		expect_match(problem, "%s", refused[i].problem);
	}
	pool_free(&pool);
}

TEST(a_printed_size_or_time_can_be_typed_back)
{
	for (uint64_t value = 1; value < UINT64_MAX / 4; value += value / 3 + 1) {
		struct optional size, time;

		ck_assert_ptr_null(nonzero_size_value.read(size_text(value), &size, NULL));
		ck_assert_ptr_null(time_value.read(time_text(value), &time, NULL));
		ck_assert_double_eq_tol((double)size.value / value, 1, 0.05);
		ck_assert_double_eq_tol((double)time.value / value, 1, 0.1);
	}
}

TEST(a_tag_may_contain_an_equals_sign)
{
	struct list quotas = { 0 };
	struct pool pool = { 0 };
	const struct quota *quota;

	ck_assert_ptr_null(tag_quota_value.read("env=3=4G", &quotas, &pool));
	quota = quotas.items[0];
	ck_assert_str_eq(quota->tag, "env=3");
	ck_assert_int_eq(quota->max_bytes, 4 * GIB);
	pool_free(&pool);
}

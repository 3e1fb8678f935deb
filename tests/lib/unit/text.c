// SPDX-License-Identifier: GPL-2.0
#include "lib/text.h"

#include "tests/lib/support/library.h"

static void assert_escapes(const char *text, size_t size, const char *expected)
{
	char *out = MUST(malloc(size));

	ck_assert_str_eq(oa_escape(out, size, text), expected);
	free(out);
}

TEST(escaping_disarms_text_and_keeps_what_is_harmless)
{
	assert_escapes("caf\u00e9 \U0001f600", 64, "caf\u00e9 \U0001f600");
	assert_escapes("a\n\t\\\033[0m", 64, "a\\n\\t\\\\\\x1b[0m");
	assert_escapes("\xe2\x80\x8b\xc2\x9b", 64, "\\u200b\\u009b");
	assert_escapes("\xc0\xaf\xed\xa0\x80\xe8", 64, "\\xc0\\xaf\\xed\\xa0\\x80\\xe8");
}

TEST(escaping_cuts_between_characters)
{
	assert_escapes("abcdefg", 8, "abcdefg");
	assert_escapes("abcdefgh", 8, "abcd...");
	assert_escapes("a\001\001", 8, "a...");
	assert_escapes("abcd", 4, "...");
}

TEST(shortened_text_is_valid_at_every_length)
{
	const char *text = "a\u00e9\u8a13\U0001f600b\U0001f600\u8a13\u00e9c";

	for (size_t i = 8; i < 2 * strlen(text) + 4; i++) {
		size_t size = i / 2;
		char *out = MUST(malloc(size));
		uint32_t character;

		(i % 2 ? oa_copy_path : oa_copy_name)(out, size, text);
		for (const char *rest = out; *rest; rest += oa_decode_utf8(rest, &character))
			ck_assert_int_gt(oa_decode_utf8(rest, &character), 0);
		ck_assert_int_eq(!strcmp(out, text), size > strlen(text));
		ck_assert_int_eq(!strstr(out, "..."), size > strlen(text));
		free(out);
	}
}

// SPDX-License-Identifier: GPL-2.0
/* Users' text stays text: in a terminal, in JSON, and in the names of files. */
#include <sys/stat.h>

#include "print/describe.h"
#include "print/screen.h"
#include "saved/writer.h"
#include "support/expect.h"
#include "support/report.h"
#include "support/sample.h"

/* Saves one region, in which every text is @text. */
static void save_with_text(const char *text)
{
	const struct site site = { text, text, text, "", .line = 1 };
	const struct cgroup cgroup = { .path = text };
	const struct holder owner = { .comm = text, .label = text, .cgroup = &cgroup };
	struct region region = sample_region(1, 100);

	region.site = &site;
	region.owner = &owner;
	enter_scratch_directory();
	save_sample("saved", text, &region, 1);
}

static size_t count_text(const char *text, const char *part)
{
	size_t count = 0;

	for (; (text = strstr(text, part)); text++)
		count++;
	return count;
}

TEST(text_cannot_steer_a_terminal)
{
	const char *out;

	save_with_text(HOSTILE);
	out = run_on_terminal(0, "inspect saved")->out;
	expect_to_fit(out, UNLIMITED, 3);
	ck_assert_int_eq(count_text(out, HOSTILE_ESCAPED), 5);
}

TEST(arguments_are_escaped_in_complaints)
{
	static const char *const requests[] = { "",	     "stat one ", "stat --by ",
						"stat a/b/", "stat --",	  "pages train " };

	for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
		const char *err = run(2, "%s'%s'", requests[i], HOSTILE)->err;

		expect_to_fit(err, UNLIMITED, 1);
		ck_assert_int_eq(count_text(err, HOSTILE_ESCAPED), 1);
	}
	expect_to_fit(run(1, "inspect '%s'", HOSTILE)->err, UNLIMITED, 1);
}

TEST(text_cannot_break_json)
{
	save_with_text(HOSTILE);
	expect_fields(run_json(0, "inspect saved"),
		      "'arena': {'name': '%1$s'}, 'regions': [{"
		      "'site': {'file': '%1$s', 'function': '%1$s', 'tag': '%1$s'},"
		      "'owner': {'comm': '%1$s', 'label': '%1$s', 'cgroup': '%1$s'}}]",
		      HOSTILE_JSON);
}

TEST(any_script_is_kept_whatever_the_locale)
{
	const char *text = "données/训练😀";

	save_with_text(text);
	setenv("LC_ALL", "C", true);
	ck_assert_int_eq(count_text(run(0, "inspect saved")->out, text), 5);
	expect_fields(run_json(0, "inspect saved"), "'arena': {'name': '%s'}", text);
}

TEST(text_never_becomes_a_path)
{
	save_with_text("../outside");
	run(0, "inspect saved --extract regions");
	ck_assert_str_eq(list_directory("."), "regions saved ");
	ck_assert_str_eq(list_directory("regions"), "region-1.bin ");
}

TEST(colour_is_for_terminals_that_want_it)
{
	save_with_text("plain");
	expect_no_match(run_on_terminal(0, "inspect saved")->out, "\033");
	setenv("TERM", "xterm", true);
	expect_match(run_on_terminal(0, "inspect saved")->out, "\033\\[1m1 whole region");
	expect_no_match(run_on_terminal(0, "inspect saved --json")->out, "\033");
	expect_no_match(run(0, "inspect saved")->out, "\033");
	setenv("NO_COLOR", "1", true);
	expect_no_match(run_on_terminal(0, "inspect saved")->out, "\033");
}

static void save_with_contents(const char *bytes, size_t length)
{
	const struct region region = sample_region(1, length);
	FILE *stream = must(fopen("saved", "w"));
	struct saved_writer writer;

	saved_begin(&writer, stream, &(struct arena){ .name = "train" }, 0);
	saved_add_region(&writer, &region);
	saved_add_data(&writer, region.id, 0, bytes, length);
	ck_assert_int_eq(saved_end(&writer) ?: fclose(stream), 0);
}

TEST(a_terminal_gets_a_regions_bytes_only_if_they_are_text, .setup = enter_scratch_directory)
{
	save_with_contents("épisode\t1\n\0\0", 13);
	ck_assert_str_eq(run_on_terminal(0, "inspect saved 1")->out, "épisode\t1\n");

	save_with_contents(HOSTILE, strlen(HOSTILE));
	expect_match(run_on_terminal(1, "inspect saved 1")->out,
		     "^arenactl: cannot write the region to a terminal: it is binary");
	ck_assert_str_eq(run(0, "inspect saved 1")->out, HOSTILE);
}

TEST(a_long_site_keeps_its_file_and_line_at_any_width)
{
	const struct site site = { "/home/研究/projects/agents/rollout/采样.c", "collect_rollouts",
				   "replay", "", .line = 1234 };

	for (size_t width = 0; width < 80; width++) {
		const char *text = describe_site(&site, width);

		expect_to_fit(text, width, 0);
		if (width >= text_width("采样.c:1234"))
			expect_match(text, "采样\\.c:1234");
		if (width >= text_width(".../采样.c:1234 [replay]"))
			expect_match(text, " \\[replay\\]$");
	}
}

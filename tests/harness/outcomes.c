// SPDX-License-Identifier: GPL-2.0
/* Each way in which a case can end. tests/harness/tap checks how they are reported. */
#include <signal.h>
#include <unistd.h>

#include "test.h"

TEST(passes)
{
	test_note("a note\nok 9 - that is no result");
}

TEST(fails_on_the_second_run, .loops = 2)
{
	ck_assert_int_eq(_i, 0);
}

TEST(is_skipped)
{
	test_skip("for %d reason", 1);
}

TEST(crashes)
{
	raise(SIGKILL);
}

TEST(hangs, .timeout = 1)
{
	pause();
}

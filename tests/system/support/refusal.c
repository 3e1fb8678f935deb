// SPDX-License-Identifier: GPL-2.0
#include "refusal.h"

#include "digest.h"
#include "system.h"

static uint64_t watched, digest;
static int checked, wrong;

void refusals_begin(uint64_t arena_id)
{
	watched = arena_id;
	digest = ledger_digest(arena_id);
}

void expect_refusal(const char *call, const char *flaw, int result, int error)
{
	uint64_t before = digest;

	digest = ledger_digest(watched);
	checked++;
	if (result == -error && digest == before)
		return;
	test_note("%s with %s: %s, expected %s%s", call, flaw,
		  result < 0 ? strerrorname_np(-result) : "accepted", strerrorname_np(error),
		  digest == before ? "" : "; the ledger changed");
	wrong++;
}

void refusals_end(void)
{
	ck_assert_msg(checked && !wrong, "%d of %d refusals went wrong", wrong, checked);
}

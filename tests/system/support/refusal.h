/* SPDX-License-Identifier: GPL-2.0 */
/* Checks of many refusals in one case, which notes each that goes wrong and fails at the end. */
#ifndef TESTS_SYSTEM_SUPPORT_REFUSAL_H
#define TESTS_SYSTEM_SUPPORT_REFUSAL_H

#include <stdint.h>

/* From now on, the ledger of this arena must not change. */
void refusals_begin(uint64_t arena_id);

/* @result must be -@error. @call and @flaw are for the note. */
void expect_refusal(const char *call, const char *flaw, int result, int error);

void refusals_end(void);

#endif

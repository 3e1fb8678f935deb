/* SPDX-License-Identifier: GPL-2.0 */
/* Searching messages and reports. */
#ifndef TESTS_SYSTEM_SUPPORT_TEXT_H
#define TESTS_SYSTEM_SUPPORT_TEXT_H

#include <stddef.h>

size_t count_occurrences(const char *text, const char *part);

/* Fails the case unless @text has each of the parts that follow, in their order. */
__attribute__((sentinel)) void assert_in_order(const char *text, ...);

#endif

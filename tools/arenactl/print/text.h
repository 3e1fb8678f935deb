/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Strings for people. Each lives until text_forget(), so they can be nested freely; a command that
 * runs for long calls it between steps.
 */
#ifndef ARENACTL_PRINT_TEXT_H
#define ARENACTL_PRINT_TEXT_H

#include <stddef.h>
#include <stdint.h>

__attribute__((format(printf, 1, 2))) const char *textf(const char *format, ...);
void text_forget(void);

/* All of the users' text passes through here before it is shown. */
const char *escaped(const char *text);

const char *size_text(uint64_t bytes);
const char *time_text(uint64_t ns);
const char *date_text(uint64_t ns_since_epoch);
const char *number_text(uint64_t number);

/* "1 region", "2 regions" */
const char *counted(uint64_t count, const char *noun);

/* "a, b", or the one that is not empty. */
const char *joined(const char *first, const char *second);

/* These take escaped text, and count the columns of a terminal. What is cut becomes "...". */
size_t text_width(const char *text);
const char *cut_end(const char *text, size_t width);
const char *cut_path(const char *path, size_t width);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel itself says and does about pages, apart from the module's ledger. */
#ifndef TESTS_SYSTEM_SUPPORT_MEMORY_H
#define TESTS_SYSTEM_SUPPORT_MEMORY_H

#include <stddef.h>

/* The bytes of the range that are in the page cache. @start is at the start of a page. */
size_t bytes_in_core(const void *start, size_t size);

/* Lends the range to a pipe, whose reading end is the result. Closing that ends the loan. */
int make_busy(const void *start, size_t size);

#endif

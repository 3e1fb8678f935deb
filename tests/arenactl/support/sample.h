/* SPDX-License-Identifier: GPL-2.0 */
/* Contents for blocks and for files of saved regions. */
#ifndef TESTS_ARENACTL_SAMPLE_H
#define TESTS_ARENACTL_SAMPLE_H

#include "model/ledger.h"
#include "tests/system/support/system.h"

/* Would set a terminal's title, clear it, fake a line, reverse text and break JSON. */
#define HOSTILE "\033]0;x\a\033[2J\r\n\"\\\xc2\x9b\xe2\x80\xae\xff"
#define HOSTILE_ESCAPED "\\x1b]0;x\\x07\\x1b[2J\\r\\n\"\\\\\\u009b\\u202e\\xff"
#define HOSTILE_JSON "\\u001b]0;x\\u0007\\u001b[2J\\r\\n\\\"\\\\\\u009b\\u202e\\ufffd"

/* A block's size is the seed of its pattern. */
#define fill(block, size) pattern_fill(block, size, size)
#define expect_filled(block, size) ASSERT_PATTERN(block, size, size)

/* A region made at train.c:41 by a client called "sampler". */
struct region sample_region(uint64_t id, uint64_t bytes);

/* Saves the regions, each filled, as those of an arena called @name. */
void save_sample(const char *path, const char *name, const struct region *regions, size_t count);

#endif

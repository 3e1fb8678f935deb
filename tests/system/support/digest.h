/* SPDX-License-Identifier: GPL-2.0 */
/* Telling whether anything in an arena's ledger has changed. */
#ifndef TESTS_SYSTEM_SUPPORT_DIGEST_H
#define TESTS_SYSTEM_SUPPORT_DIGEST_H

#include <stdint.h>

/* A hash of the arena's summary and regions, without what changes by the clock alone. */
uint64_t ledger_digest(uint64_t arena_id);

#endif

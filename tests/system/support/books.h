/* SPDX-License-Identifier: GPL-2.0 */
/* An arena's totals as arenactl reports them. */
#ifndef TESTS_SYSTEM_SUPPORT_BOOKS_H
#define TESTS_SYSTEM_SUPPORT_BOOKS_H

#include <json-c/json.h>
#include <stdint.h>

/* The arena's object from "arenactl stat --json". Fails the case unless its books balance. */
json_object *books_of(uint64_t arena_id);

void assert_books_balance(json_object *arena);

#endif

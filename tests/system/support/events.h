/* SPDX-License-Identifier: GPL-2.0 */
/* An arena's events as arenactl reports them. */
#ifndef TESTS_SYSTEM_SUPPORT_EVENTS_H
#define TESTS_SYSTEM_SUPPORT_EVENTS_H

#include <json-c/json.h>
#include <stdint.h>

/* An array of those of @kind that are still kept, oldest first. */
json_object *events_of(uint64_t arena_id, const char *kind);

/* Waits until there is one of @kind, and returns the newest. */
json_object *await_event(uint64_t arena_id, const char *kind);

#endif

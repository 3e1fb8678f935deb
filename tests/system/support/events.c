// SPDX-License-Identifier: GPL-2.0
#include "events.h"

#include "system.h"

json_object *events_of(uint64_t arena_id, const char *kind)
{
	char *text = arenactl(0, "events id:%lu --no-follow --json", arena_id), *rest;
	json_object *events = json_object_new_array();

	for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		json_object *event = json_parse(line);

		if (!strcmp(json_text(event, "kind"), kind))
			json_object_array_add(events, event);
	}
	return events;
}

json_object *await_event(uint64_t arena_id, const char *kind)
{
	json_object *events;

	WAIT_UNTIL(json_count(events = events_of(arena_id, kind), ""));
	return json_object_array_get_idx(events, json_count(events, "") - 1);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keepers in the form that agent.h gives. */
#ifndef HEAP_KEEPERS_JSON_H
#define HEAP_KEEPERS_JSON_H

#include "choice.h"

/* Empty when zeroed. */
struct json {
	VECTOR(char) text;
	size_t keepers;
	bool failed; /* for want of memory */
};

void json_begin(struct json *json);
void json_add_keeper(struct json *json, const struct keeper *keeper);
void json_add_no_keeper(struct json *json, uint32_t site);
void json_end(struct json *json);

#endif

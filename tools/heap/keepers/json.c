// SPDX-License-Identifier: LGPL-2.1-or-later
#include "json.h"

#include <inttypes.h>

#define SHARE_UNITS 10000

static void put_character(struct json *json, char character)
{
	char *place = vector_add(&json->text);

	if (place)
		*place = character;
	json->failed |= !place;
}

static void put(struct json *json, const char *text)
{
	while (*text)
		put_character(json, *text++);
}

static void put_string(struct json *json, const char *key, const char *text)
{
	char piece[32];

	format_text(piece, sizeof(piece), ", \"%s\": \"", key);
	put(json, piece);
	for (; *text; text++) {
		if ((unsigned char)*text >= ' ' && *text != '"' && *text != '\\') {
			put_character(json, *text);
		} else {
			format_text(piece, sizeof(piece), "\\u%04x", *text);
			put(json, piece);
		}
	}
	put(json, "\"");
}

void json_begin(struct json *json)
{
	put(json, "{\"version\": 1, \"keepers\": [");
}

void json_add_keeper(struct json *json, const struct keeper *keeper)
{
	/* The program's locale may write fractions with a comma. */
	unsigned int share = (unsigned int)(keeper->share * SHARE_UNITS);
	char numbers[192], bound[24] = "null";

	if (keeper->bound)
		format_text(bound, sizeof(bound), "%" PRIu64, keeper->bound);
	format_text(numbers, sizeof(numbers),
		    "%s{\"site\": %u, \"containers\": %u, \"items\": %" PRIu64
		    ", \"bound\": %s, \"queue\": %s, \"share\": %u.%04u",
		    json->keepers++ ? ", " : "", keeper->site, keeper->containers, keeper->items,
		    bound, keeper->queue ? "true" : "false", share / SHARE_UNITS,
		    share % SHARE_UNITS);
	put(json, numbers);
	put_string(json, "path", keeper->path);
	put_string(json, "type", keeper->type);
	put_string(json, "consumer", keeper->consumer);
	put(json, "}");
}

void json_add_no_keeper(struct json *json, uint32_t site)
{
	char entry[32];

	format_text(entry, sizeof(entry), "%s{\"site\": %u}", json->keepers++ ? ", " : "", site);
	put(json, entry);
}

void json_end(struct json *json)
{
	put(json, "]}");
}

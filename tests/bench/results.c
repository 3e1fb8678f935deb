// SPDX-License-Identifier: GPL-2.0
#include "results.h"

#include <err.h>
#include <string.h>

json_object *read_results(int argc, char **argv)
{
	json_object *document, *results;

	if (argc != 2)
		errx(2, "give one file, such as build/bench/results.json");
	document = json_object_from_file(argv[1]);
	if (!document)
		errx(1, "cannot read JSON from %s", argv[1]);
	results = field_at(document, "/results");
	if (!json_object_is_type(results, json_type_array))
		errx(1, "%s has no array of results", argv[1]);
	return results;
}

json_object *field_at(json_object *result, const char *pointer)
{
	json_object *field;

	if (json_pointer_get(result, pointer, &field))
		errx(1, "the results lack %s", pointer);
	return field;
}

const char *text_at(json_object *result, const char *pointer)
{
	return json_object_get_string(field_at(result, pointer)) ?: "";
}

double number_at(json_object *result, const char *pointer)
{
	return json_object_get_double(field_at(result, pointer));
}

bool is_ratio_of_speed(json_object *result)
{
	return !strcmp(text_at(result, "/ratio/of"), "speed");
}

const char *place_of(json_object *result)
{
	if (strstr(text_at(result, "/benchmark"), "_double"))
		return "double";
	return json_object_get_boolean(field_at(result, "/emulated")) ? "guest" : "host";
}

// SPDX-License-Identifier: GPL-2.0
#include "system.h"

json_object *json_parse(const char *text)
{
	json_object *object = json_tokener_parse(text);

	REQUIRE(object, "not JSON: %.2000s", text);
	return object;
}

static int follow(json_object *object, const char *path, json_object **value)
{
	return json_pointer_getf(object, value, "%s%s", *path ? "/" : "", path);
}

json_object *json_at(json_object *object, const char *path)
{
	json_object *value;

	REQUIRE(!follow(object, path, &value), "no \"%s\" in %.2000s", path,
		json_object_to_json_string(object));
	return value;
}

static json_object *typed(json_object *object, const char *path, json_type type)
{
	json_object *value = json_at(object, path);

	REQUIRE(json_object_is_type(value, type), "\"%s\" is no %s: %.2000s", path,
		json_type_to_name(type), json_object_to_json_string(value));
	return value;
}

int64_t json_int(json_object *object, const char *path)
{
	return json_object_get_int64(typed(object, path, json_type_int));
}

double json_seconds(json_object *object, const char *path)
{
	return json_object_get_double(typed(object, path, json_type_double));
}

bool json_flag(json_object *object, const char *path)
{
	return json_object_get_boolean(typed(object, path, json_type_boolean));
}

const char *json_text(json_object *object, const char *path)
{
	return json_object_get_string(typed(object, path, json_type_string));
}

size_t json_count(json_object *object, const char *path)
{
	return json_object_array_length(typed(object, path, json_type_array));
}

int64_t json_sum(json_object *object, const char *path, const char *key)
{
	int64_t sum = 0;

	JSON_FOR_EACH(item, object, path)
		sum += json_int(item, key);
	return sum;
}

json_object *json_find_text(json_object *object, const char *path, const char *key,
			    const char *value)
{
	JSON_FOR_EACH(item, object, path) {
		json_object *found;

		if (!follow(item, key, &found) && found &&
		    !strcmp(json_object_get_string(found), value))
			return item;
	}
	return NULL;
}

json_object *json_find_int(json_object *object, const char *path, const char *key, int64_t value)
{
	char text[24];

	snprintf(text, sizeof(text), "%jd", (intmax_t)value);
	return json_find_text(object, path, key, text);
}

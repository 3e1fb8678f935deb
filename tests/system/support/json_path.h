/* SPDX-License-Identifier: GPL-2.0 */
/* Values by their path, such as "arenas/0/name". The path "" is the object itself. */
#ifndef TESTS_SYSTEM_SUPPORT_JSON_PATH_H
#define TESTS_SYSTEM_SUPPORT_JSON_PATH_H

#include <json-c/json.h>
#include <stdbool.h>
#include <stdint.h>

json_object *json_parse(const char *text);

/* A missing value, or one of another type, fails the case. JSON's null is NULL. */
json_object *json_at(json_object *object, const char *path);
int64_t json_int(json_object *object, const char *path);
double json_seconds(json_object *object, const char *path);
bool json_flag(json_object *object, const char *path);
const char *json_text(json_object *object, const char *path);

/* Of the array at @path: its length, and the sum of its items' @key. */
size_t json_count(json_object *object, const char *path);
int64_t json_sum(json_object *object, const char *path, const char *key);

/* The first item of the array at @path whose @key has that value, or NULL. */
json_object *json_find_int(json_object *object, const char *path, const char *key, int64_t value);
json_object *json_find_text(json_object *object, const char *path, const char *key,
			    const char *value);

#define JSON_FOR_EACH(item, object, path)                                                 \
	for (json_object *array_ = json_at(object, path), *(item); array_; array_ = NULL) \
		for (size_t i_ = 0; ((item) = json_object_array_get_idx(array_, i_)); i_++)

#endif

// SPDX-License-Identifier: LGPL-2.1-or-later
#include "objects.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "../hash.h"

/* These bound the time that a name takes. */
#define MOST_SEARCHED_ENTRIES 65536
#define MOST_ATTRIBUTES 4096

#define LOCAL_SCOPE "<locals>."

void format_text(char *out, size_t size, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(out, size, format, arguments);
	va_end(arguments);
}

bool is_str(const py_object *object)
{
	return object && object->type == py.PyUnicode_Type;
}

bool is_dict(const py_object *object)
{
	return object && type_has(object->type, TYPE_IS_DICT);
}

bool is_tuple(const py_object *object)
{
	return object && type_has(object->type, TYPE_IS_TUPLE);
}

bool is_module(const py_object *object)
{
	return object && py.PyType_IsSubtype(object->type, py.PyModule_Type);
}

bool str_is(const py_object *object, const char *ascii)
{
	size_t width, length = strlen(ascii);
	const char *data;

	if (!is_str(object) || AT(size_t, object, OBJECT_LENGTH) != length)
		return false;
	data = str_data(object, &width);
	return width == 1 && !memcmp(data, ascii, length);
}

size_t tuple_length(const py_object *tuple)
{
	return is_tuple(tuple) ? AT(size_t, tuple, OBJECT_LENGTH) : 0;
}

bool tuple_has_str(const py_object *tuple, const char *text)
{
	for (size_t i = 0; i < tuple_length(tuple) && i < MOST_ATTRIBUTES; i++)
		if (!strcmp(name_from(tuple_items(tuple)[i]).text, text))
			return true;
	return false;
}

struct name name_from(const py_object *object)
{
	struct name name = { "?" };

	if (is_str(object))
		copy_str(name.text, sizeof(name.text), object);
	return name;
}

uint64_t hash_of_str(const py_object *str)
{
	size_t width;
	const char *data = str_data(str, &width);
	size_t bytes = AT(size_t, str, OBJECT_LENGTH) * width;
	uint64_t hash = bytes;

	for (size_t i = 0; i < bytes; i += sizeof(uint64_t)) {
		uint64_t word = 0;

		memcpy(&word, data + i, bytes - i < sizeof(word) ? bytes - i : sizeof(word));
		hash = hash_add(hash, word);
	}
	return hash;
}

uint64_t positive_number(const py_object *object)
{
	if (object && object->type == py.PyLong_Type) {
		int overflow;
		long value = py.PyLong_AsLongAndOverflow(object, &overflow);

		return value > 0 ? value : 0;
	}
	if (object && object->type == py.PyFloat_Type) {
		double value = AT(double, object, FLOAT_VALUE);

		/* Unlike >= and <, these raise no floating-point exception for a NaN. */
		if (__builtin_isgreaterequal(value, 1) && __builtin_isless(value, 0x1p63))
			return (uint64_t)value;
	}
	return 0;
}

static bool search_on(const py_object *dict, ssize_t *position, const py_object **key,
		      const py_object **value)
{
	return is_dict(dict) && *position < MOST_SEARCHED_ENTRIES &&
	       py.PyDict_Next(dict, position, key, value);
}

const py_object *dict_value(const py_object *dict, const char *ascii)
{
	const py_object *key, *value;

	for (ssize_t position = 0; search_on(dict, &position, &key, &value);)
		if (str_is(key, ascii))
			return value;
	return NULL;
}

const py_object *dict_key(const py_object *dict, const py_object *value)
{
	const py_object *key, *each;

	for (ssize_t position = 0; search_on(dict, &position, &key, &each);)
		if (each == value)
			return key;
	return NULL;
}

const char *type_name(const void *type)
{
	const char *name = AT(char *, type, TYPE_NAME), *dot = strrchr(name, '.');

	return dot ? dot + 1 : name;
}

const py_object *type_module(const void *type)
{
	const py_object *module = dict_value(AT(py_object *, type, TYPE_DICT), "__module__");

	return is_str(module) ? module : NULL;
}

struct name function_name(const py_object *code)
{
	struct name name = name_from(AT(py_object *, code, CODE_QUALIFIED_NAME));
	const char *scope;

	while ((scope = strstr(name.text, LOCAL_SCOPE))) {
		scope += strlen(LOCAL_SCOPE);
		memmove(name.text, scope, strlen(scope) + 1);
	}
	return name;
}

static bool next_in_namespace(struct attributes *attributes)
{
	const py_object *dict = instance_dict(attributes->owner), *key = NULL;
	struct instance_values held = instance_values(attributes->owner);

	do {
		size_t index = attributes->position;

		if (index >= MOST_ATTRIBUTES)
			return false;
		if (dict) {
			if (!py.PyDict_Next(dict, &attributes->position, &key, &attributes->value))
				return false;
		} else if (index < held.count) {
			key = instance_value_name(attributes->owner, attributes->position++);
			attributes->value = held.values[index];
		} else {
			return false;
		}
	} while (!attributes->value || !is_str(key));
	attributes->name = name_from(key);
	return true;
}

static bool next_in_slots(struct attributes *attributes)
{
	while (attributes->member && attributes->member->name) {
		const struct py_member *member = attributes->member++;

		if ((member->type != MEMBER_OBJECT && member->type != MEMBER_OBJECT_OR_UNSET) ||
		    !strncmp(member->name, "__", 2))
			continue;
		attributes->value = AT(py_object *, attributes->owner, member->offset);
		format_text(attributes->name.text, sizeof(attributes->name), "%s", member->name);
		if (attributes->value)
			return true;
	}
	return false;
}

bool attributes_next(struct attributes *attributes)
{
	if (!attributes->type && next_in_namespace(attributes))
		return true;
	while (!next_in_slots(attributes)) {
		const void *type = attributes->type ? AT(void *, attributes->type, TYPE_BASE) :
						      attributes->owner->type;

		if (!type)
			return false;
		attributes->type = type;
		attributes->member = AT(struct py_member *, type, TYPE_MEMBERS);
	}
	return true;
}

const py_object *attribute_value(const py_object *owner, const char *name)
{
	for (struct attributes each = { .owner = owner }; owner && attributes_next(&each);)
		if (!strcmp(each.name.text, name))
			return each.value;
	return NULL;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Looks into Python's objects by reading alone. Nothing here calls an object's methods, hashes or
 * compares it, allocates, or changes a reference count. The caller holds the GIL throughout.
 */
#ifndef HEAP_KEEPERS_OBJECTS_H
#define HEAP_KEEPERS_OBJECTS_H

#include "layout.h"

/* UTF-8. A name that is too long keeps its end. */
struct name {
	char text[128];
};

/* Like snprintf(), for text that may be cut short. */
__attribute__((format(printf, 3, 4))) void format_text(char *out, size_t size, const char *format,
						       ...);

/* These take NULL, and any object. */
bool is_str(const py_object *object);
bool is_dict(const py_object *object);
bool is_tuple(const py_object *object);
bool is_module(const py_object *object);
bool str_is(const py_object *object, const char *ascii);
bool tuple_has_str(const py_object *tuple, const char *text);
size_t tuple_length(const py_object *tuple);

/* The text of a str, and else "?". */
struct name name_from(const py_object *object);
uint64_t hash_of_str(const py_object *str);

/* The value of an int or a float, if that is at least 1, and else 0. */
uint64_t positive_number(const py_object *object);

/* By a search from the start, so a very large dict may give NULL. So does what is no dict. */
const py_object *dict_value(const py_object *dict, const char *ascii);
const py_object *dict_key(const py_object *dict, const py_object *value);

/* A type's __name__, and its __module__ or NULL. */
const char *type_name(const void *type);
const py_object *type_module(const void *type);

/* The function that has @code, as the user calls it. */
struct name function_name(const py_object *code);

/* Goes through an object's __dict__ and slots. Begin with { .owner = OBJECT }. */
struct attributes {
	const py_object *owner, *value;
	struct name name;

	ssize_t position;
	const void *type; /* whose slots are being read */
	const struct py_member *member;
};

bool attributes_next(struct attributes *attributes);

/* NULL if @owner is, or has no such attribute of its own. */
const py_object *attribute_value(const py_object *owner, const char *name);

#endif

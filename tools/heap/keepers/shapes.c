// SPDX-License-Identifier: LGPL-2.1-or-later
#include "shapes.h"

#include <string.h>

#define MOST_BUFFER_WORDS 8
#define ARRAY_IS_CONTIGUOUS 3 /* in either order */
#define ARRAY_OWNS_DATA 4

static const struct known_type {
	const char *name;
	enum shape_kind kind;
	bool has_buffers;
} known_types[] = {
	{ "list", SHAPE_SEQUENCE, true },
	{ "tuple", SHAPE_SEQUENCE, false },
	{ "dict", SHAPE_DICT, true },
	{ "set", SHAPE_SET, true },
	{ "frozenset", SHAPE_SET, true },
	{ "collections.deque", SHAPE_DEQUE, true },
	{ "bytearray", SHAPE_BUFFER, true },
	{ "array.array", SHAPE_BUFFER, true },
	{ "_io.BytesIO", SHAPE_BUFFER, true },
	{ "_io.StringIO", SHAPE_BUFFER, true },
	{ "mmap.mmap", SHAPE_BUFFER, true },
	{ "_queue.SimpleQueue", SHAPE_SIMPLE_QUEUE, true },
	{ "functools._lru_cache_wrapper", SHAPE_LRU_CACHE, false },
	{ "numpy.ndarray", SHAPE_ARRAY, false },
	{ "torch._C._TensorBase", SHAPE_TORCH, false },
	{ "torch._C.TensorBase", SHAPE_TORCH, false },
	{ "torch._C.StorageBase", SHAPE_TORCH, false },
};

/* PyTorch has a type for each operation, and they share no base. */
static bool is_autograd_node(const void *type)
{
	const struct py_getset *getset = AT(struct py_getset *, type, TYPE_GETSETS);

	for (; getset && getset->name; getset++)
		if (!strcmp(getset->name, "next_functions"))
			return true;
	return false;
}

static bool recognize(const void *type, struct shape *shape)
{
	uint32_t words = AT(size_t, type, TYPE_BASIC_SIZE) / sizeof(void *);

	for (size_t i = 0; i < sizeof(known_types) / sizeof(*known_types); i++) {
		const struct known_type *known = &known_types[i];

		if (strcmp(known->name, AT(char *, type, TYPE_NAME)))
			continue;
		*shape = (struct shape){ known->kind, known->kind == SHAPE_TORCH ? words : 0 };
		if (known->has_buffers)
			shape->words = words < MOST_BUFFER_WORDS ? words : MOST_BUFFER_WORDS;
		return true;
	}
	if (!is_autograd_node(type))
		return false;
	*shape = (struct shape){ SHAPE_TORCH, words };
	return true;
}

struct shape shape_of(const void *type)
{
	struct shape shape = { type_has(type, TYPE_HAS_GC) ? SHAPE_PLAIN : SHAPE_LEAF, 0 };

	/* A class of the program's may have any name, but is never immutable. */
	for (; type; type = AT(void *, type, TYPE_BASE))
		if (type_has(type, TYPE_IS_IMMUTABLE) && recognize(type, &shape))
			break;
	return shape;
}

static size_t count_objects(const struct numpy_array *array)
{
	size_t count = 1;

	if (!array->dtype || array->dtype->kind != 'O' ||
	    (array->dimension_count && !array->dimensions))
		return 0;
	for (int i = 0; i < array->dimension_count; i++)
		count *= array->dimensions[i];
	return count;
}

size_t length_of(const py_object *object, enum shape_kind kind)
{
	switch (kind) {
	case SHAPE_SEQUENCE:
	case SHAPE_DICT:
	case SHAPE_DEQUE:
		return AT(size_t, object, OBJECT_LENGTH);
	case SHAPE_SET:
		return AT(size_t, object, SET_USED);
	case SHAPE_ARRAY:
		return count_objects((const struct numpy_array *)object);
	default:
		return 0;
	}
}

bool array_owns_objects(const struct numpy_array *array)
{
	return array->data && array->flags & ARRAY_OWNS_DATA &&
	       array->flags & ARRAY_IS_CONTIGUOUS && count_objects(array);
}

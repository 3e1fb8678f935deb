/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The compiled types that need more than the collector's view of an object. */
#ifndef HEAP_KEEPERS_SHAPES_H
#define HEAP_KEEPERS_SHAPES_H

#include "objects.h"

enum shape_kind {
	SHAPE_LEAF, /* refers to nothing that can be seen */
	SHAPE_PLAIN,
	SHAPE_SEQUENCE,
	SHAPE_DICT,
	SHAPE_SET,
	SHAPE_DEQUE,
	SHAPE_BUFFER,
	SHAPE_SIMPLE_QUEUE,
	SHAPE_LRU_CACHE,
	SHAPE_ARRAY,
	SHAPE_TORCH, /* a tensor, a storage or a node of an autograd graph */
};

struct shape {
	enum shape_kind kind;
	uint32_t words; /* so many of an object's first words may point to memory that it owns */
};

struct shape shape_of(const void *type);

/* The items of a sequence, a dict, a set, a deque or an array of objects, and else 0. */
size_t length_of(const py_object *object, enum shape_kind kind);

/* NumPy's PyArrayObject, which is part of its ABI. */
struct numpy_array {
	py_object head;
	const void *data;
	int dimension_count;
	const size_t *dimensions, *strides;
	const py_object *base;
	const struct numpy_dtype {
		py_object head;
		const void *scalar_type;
		char kind;
	} * dtype;
	int flags;
};

/* Whether the data is length_of() references in a row. A view's objects are found in its base. */
bool array_owns_objects(const struct numpy_array *array);

#endif

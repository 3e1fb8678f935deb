// SPDX-License-Identifier: LGPL-2.1-or-later
#include "layout.h"

#include <string.h>

#include "../python.h"

#define MANAGED_DICT (-24)
#define MANAGED_VALUES (-32)
#define KEYS_LOG_INDEX_BYTES 9
#define KEYS_ENTRY_COUNT 24
#define KEYS_INDEX 32
#define KEYS_ENTRY_BYTES 16
#define VALUES_CAPACITY 0
#define VALUES_VALID 3
#define VALUES_ITEMS 8
#define QUEUE_LIST 32
#define QUEUE_LIST_START 40

/* The low bits of a reference in a frame are tags. Both are set in what is no object. */
#define REFERENCE_TAGS ((uintptr_t)3)

enum values_place {
	VALUES_BEFORE_DICT,
	VALUES_IN_PLACE_OF_DICT, /* one byte short, which tells them from a dict */
	VALUES_INLINE,
};

/* Offsets in bytes. */
static const struct object_layout {
	int minor;
	uint8_t frame_function, frame_variables, generator_frame;
	uint8_t code_argument_count, tuple_items;
	uint8_t queue_length; /* or 0, if a SimpleQueue is a list and a position in it */
	uint8_t thread_trash_depth; /* or 0, if the head of a chain is always freed last */
	uint16_t type_shared_keys;
	enum values_place values;
	bool any_thread_runs_pending_calls, unregister_asks_its_argument;
} layouts[] = {
	{ 11, 0, 72, 80, 56, 24, 0, 168, 872, VALUES_BEFORE_DICT, false, false },
	{ 12, 16, 72, 72, 52, 24, 0, 152, 880, VALUES_IN_PLACE_OF_DICT, true, false },
	{ 13, 16, 72, 72, 52, 24, 56, 0, 880, VALUES_INLINE, true, false },
	{ 14, 16, 80, 72, 52, 32, 56, 0, 880, VALUES_INLINE, true, true },
}, *objects;

/* Python 3.11.0 frees a frame's variables while the frame is still in its thread's stack. */
static bool variables_may_dangle;

bool layout_choose(void)
{
	for (size_t i = 0; i < sizeof(layouts) / sizeof(*layouts); i++)
		if (layouts[i].minor == layout->minor)
			objects = &layouts[i];
	variables_may_dangle = !strncmp(python_version(), "3.11.0", strlen("3.11.0"));
	return objects;
}

bool layout_is_known(void)
{
	return objects;
}

bool any_thread_runs_pending_calls(void)
{
	return objects->any_thread_runs_pending_calls;
}

bool unregister_asks_its_argument(void)
{
	return objects->unregister_asks_its_argument;
}

py_object *const *tuple_items(const py_object *tuple)
{
	return &AT(py_object *, tuple, objects->tuple_items);
}

size_t simple_queue_length(const py_object *queue)
{
	const py_object *list;

	if (objects->queue_length)
		return AT(size_t, queue, objects->queue_length);
	list = AT(py_object *, queue, QUEUE_LIST);
	return list ? AT(size_t, list, OBJECT_LENGTH) - AT(size_t, queue, QUEUE_LIST_START) : 0;
}

int code_argument_count(const py_object *code)
{
	return AT(int, code, objects->code_argument_count);
}

static const void *shared_keys(const py_object *object)
{
	return AT(void *, object->type, objects->type_shared_keys);
}

struct instance_values instance_values(const py_object *object)
{
	size_t count = SIZE_MAX;
	const char *values = NULL;

	if (!type_has(object->type, TYPE_HAS_MANAGED_DICT))
		return (struct instance_values){ 0 };
	if (objects->values == VALUES_BEFORE_DICT) {
		values = AT(char *, object, MANAGED_VALUES);
	} else if (objects->values == VALUES_IN_PLACE_OF_DICT) {
		if (AT(uintptr_t, object, MANAGED_DICT) & 1)
			values = AT(char *, object, MANAGED_DICT) + 1;
	} else if (type_has(object->type, TYPE_HAS_INLINE_VALUES)) {
		const char *head = (const char *)object + AT(size_t, object->type, TYPE_BASIC_SIZE);

		values = AT(uint8_t, head, VALUES_VALID) ? head + VALUES_ITEMS : NULL;
		count = AT(uint8_t, head, VALUES_CAPACITY);
	}
	if (!values || !shared_keys(object))
		return (struct instance_values){ 0 };
	if (count > AT(size_t, shared_keys(object), KEYS_ENTRY_COUNT))
		count = AT(size_t, shared_keys(object), KEYS_ENTRY_COUNT);
	return (struct instance_values){ (py_object *const *)values, count };
}

const py_object *instance_value_name(const py_object *object, size_t index)
{
	const void *keys = shared_keys(object);
	size_t entries = KEYS_INDEX + ((size_t)1 << AT(uint8_t, keys, KEYS_LOG_INDEX_BYTES));

	return AT(py_object *, keys, entries + index * KEYS_ENTRY_BYTES);
}

const py_object *instance_dict(const py_object *object)
{
	py_object *const *place;

	/* For a managed dict, _PyObject_GetDictPtr() would make one. */
	if (type_has(object->type, TYPE_HAS_MANAGED_DICT))
		place = &AT(py_object *, object, MANAGED_DICT);
	else
		place = py._PyObject_GetDictPtr(object);
	if (!place || !*place || (uintptr_t)*place & 1)
		return NULL;
	return type_has((*place)->type, TYPE_IS_DICT) ? *place : NULL;
}

const void *thread_frame(const void *thread)
{
	const void *frame = AT(void *, thread, layout->thread_frame);

	return frame && layout->cframe_frame >= 0 ? AT(void *, frame, layout->cframe_frame) : frame;
}

bool thread_is_freeing_a_chain(const void *thread)
{
	return objects->thread_trash_depth && AT(int, thread, objects->thread_trash_depth);
}

const void *frame_caller(const void *frame)
{
	return AT(void *, frame, layout->frame_previous);
}

const void *generator_frame(const py_object *generator)
{
	return (const char *)generator + objects->generator_frame;
}

static const py_object *reference_at(const void *frame, size_t offset)
{
	uintptr_t bits = AT(uintptr_t, frame, offset);

	return (bits & REFERENCE_TAGS) == REFERENCE_TAGS ? NULL : (void *)(bits & ~REFERENCE_TAGS);
}

const py_object *frame_function(const void *frame)
{
	const py_object *function;

	if (AT(uint8_t, frame, layout->frame_owner) >= FIRST_FOREIGN_OWNER || !frame_code(frame))
		return NULL;
	function = reference_at(frame, objects->frame_function);
	return function && function->type == py.PyFunction_Type ? function : NULL;
}

const py_object *frame_code(const void *frame)
{
	const py_object *code = reference_at(frame, layout->frame_code);

	return code && code->type == py.code_type ? code : NULL;
}

uint32_t frame_line(const void *frame)
{
	return line_of(frame_code(frame), AT(void *, frame, layout->frame_instruction));
}

size_t frame_variable_count(const void *frame)
{
	const py_object *code = frame_code(frame);

	if (!code || variables_may_dangle)
		return 0;
	return AT(size_t, AT(py_object *, code, CODE_LOCAL_NAMES), OBJECT_LENGTH);
}

const py_object *frame_variable(const void *frame, size_t index)
{
	return reference_at(frame, objects->frame_variables + index * sizeof(void *));
}

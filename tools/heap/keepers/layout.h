/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * All that the keeper search knows of the layout of CPython's objects, beyond python_code.h. A new
 * version needs a row in layout.c, and a look at the offsets here. They are for 64-bit builds.
 */
#ifndef HEAP_KEEPERS_LAYOUT_H
#define HEAP_KEEPERS_LAYOUT_H

#include "../python_code.h"

/* These have stayed where they are. */
#define TYPE_NAME 24
#define TYPE_BASIC_SIZE 32
#define TYPE_CALL 128
#define TYPE_FLAGS 168
#define TYPE_TRAVERSE 184
#define TYPE_COMPARE 200
#define TYPE_MEMBERS 240
#define TYPE_GETSETS 248
#define TYPE_BASE 256
#define TYPE_DICT 264
#define TYPE_MRO 344
#define TYPE_MOST_BYTES 512
#define CODE_NAMES 32
#define CODE_LOCAL_NAMES 96
#define CODE_NAME 120
#define FUNCTION_GLOBALS 16
#define FUNCTION_NAME 32
#define FUNCTION_CODE 48
#define FUNCTION_DEFAULTS 56
#define FUNCTION_KEYWORD_DEFAULTS 64
#define FUNCTION_CLOSURE 72
#define MODULE_DEFINITION_METHODS 64
#define CELL_CONTENTS 16
#define FLOAT_VALUE 16
#define SET_USED 24
#define DEQUE_BOUND 64
#define LRU_CACHE_DICT 72
#define LRU_CACHE_BOUND 96

enum type_flag {
	TYPE_HAS_INLINE_VALUES = 1 << 2,
	TYPE_HAS_MANAGED_DICT = 1 << 4,
	TYPE_IS_IMMUTABLE = 1 << 8,
	TYPE_HAS_GC = 1 << 14,
	TYPE_IS_LIST = 1 << 25,
	TYPE_IS_TUPLE = 1 << 26,
	TYPE_IS_DICT = 1 << 29,
	TYPE_IS_TYPE = 1U << 31,
};

struct py_member {
	const char *name;
	int type;
	ssize_t offset;
	int flags;
	const char *doc;
};

#define MEMBER_OBJECT 6
#define MEMBER_OBJECT_OR_UNSET 16

struct py_getset {
	const char *name;
	const void *get, *set, *doc, *closure;
};

/* Must have returned true before anything else here is used. */
bool layout_choose(void);
bool layout_is_known(void);

/* Whether any thread may run a pending call, and not only the main thread. */
bool any_thread_runs_pending_calls(void);

/* Whether atexit.unregister() has its argument on the left of ==, and an entry on the right. */
bool unregister_asks_its_argument(void);

static inline bool type_has(const void *type, enum type_flag flag)
{
	return AT(unsigned long, type, TYPE_FLAGS) & flag;
}

/* The upper half may hold flags. An immortal object has a large count. */
static inline uint32_t count_references(const py_object *object)
{
	return (uint32_t)object->references;
}

py_object *const *tuple_items(const py_object *tuple);
size_t simple_queue_length(const py_object *queue);
int code_argument_count(const py_object *code);

/* The attributes that an instance holds in place of a dict. A value may be NULL. */
struct instance_values {
	py_object *const *values;
	size_t count;
};

struct instance_values instance_values(const py_object *object);
const py_object *instance_value_name(const py_object *object, size_t index);

/* NULL unless the object has a __dict__ already. */
const py_object *instance_dict(const py_object *object);

/* The innermost frame of a PyThreadState, and the one that called a frame. Either may be NULL. */
const void *thread_frame(const void *thread);
const void *frame_caller(const void *frame);
const void *generator_frame(const py_object *generator);

/*
 * Up to Python 3.12, the depths of nested containers are freed after their head, and finalizers run
 * then. NumPy overwrites an array's pointer to that head only afterwards.
 */
bool thread_is_freeing_a_chain(const void *thread);

/* Of a frame in a thread's stack. NULL if it is one of the interpreter's own. */
const py_object *frame_function(const void *frame);
const py_object *frame_code(const void *frame);
uint32_t frame_line(const void *frame);

/* Locals, cells and free variables, in the order of CODE_LOCAL_NAMES. NULL if one is unbound. */
size_t frame_variable_count(const void *frame);
const py_object *frame_variable(const void *frame, size_t index);

#endif

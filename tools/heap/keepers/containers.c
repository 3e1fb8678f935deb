// SPDX-License-Identifier: LGPL-2.1-or-later
#include "containers.h"

#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof(*(array)))

/* What multiprocessing gives a queue without a bound. */
#define LARGEST_SEMAPHORE INT32_MAX

/* Each is a class called Queue. */
static const struct queue_class {
	const char *module, *shown, *items, *bound;
} queue_classes[] = {
	{ "queue", "queue.Queue", "queue", "maxsize" },
	{ "asyncio.queues", "asyncio.Queue", "_queue", "_maxsize" },
	{ "multiprocessing.queues", "multiprocessing.Queue", "_buffer", "_maxsize" },
};

static const char *const bound_names[] = {
	"capacity",    "maxlen",    "max_len",	   "max_length",  "maxsize", "max_size",
	"buffer_size", "max_items", "max_entries", "memory_size", "limit",
};

static size_t length_or_zero(const py_object *object)
{
	return object ? length_of(object, shape_of(object->type).kind) : 0;
}

static const struct queue_class *queue_class_of(const void *type)
{
	const py_object *bases = AT(py_object *, type, TYPE_MRO);

	for (size_t i = 0; i < tuple_length(bases); i++) {
		const py_object *base = tuple_items(bases)[i];

		if (strcmp(type_name(base), "Queue"))
			continue;
		for (size_t j = 0; j < COUNT(queue_classes); j++)
			if (str_is(type_module(base), queue_classes[j].module))
				return &queue_classes[j];
	}
	return NULL;
}

static bool describe_queue(const py_object *object, struct container *container)
{
	const struct queue_class *class = queue_class_of(object->type);
	uint64_t bound;

	if (!class)
		return false;
	bound = positive_number(attribute_value(object, class->bound));
	*container = (struct container){
		.type = class->shown,
		.items = length_or_zero(attribute_value(object, class->items)),
		.bound = bound,
		.bounded = bound && bound != LARGEST_SEMAPHORE,
		.queue = true,
		.opaque = true,
	};
	return true;
}

static void read_bound(struct container *container, const py_object *object, size_t offset)
{
	container->bounded = AT(ssize_t, object, offset) > 0;
	container->bound = container->bounded ? AT(size_t, object, offset) : 0;
}

bool container_describe(const py_object *object, struct container *container)
{
	enum shape_kind kind = shape_of(object->type).kind;

	*container = (struct container){ .type = type_name(object->type),
					 .items = length_of(object, kind) };
	switch (kind) {
	case SHAPE_DEQUE:
		read_bound(container, object, DEQUE_BOUND);
		return true;
	case SHAPE_SIMPLE_QUEUE:
		container->type = "queue.SimpleQueue";
		container->items = simple_queue_length(object);
		container->queue = container->opaque = true;
		return true;
	case SHAPE_LRU_CACHE:
		container->type = "lru_cache";
		container->items = length_or_zero(AT(py_object *, object, LRU_CACHE_DICT));
		container->opaque = true;
		read_bound(container, object, LRU_CACHE_BOUND);
		return true;
	default:
		return container->items || describe_queue(object, container);
	}
}

static bool is_name_of_bound(const char *name)
{
	for (size_t i = 0; i < COUNT(bound_names); i++)
		if (!strcmp(name + strspn(name, "_"), bound_names[i]))
			return true;
	return false;
}

static bool code_uses(const py_object *code, const char *name)
{
	return tuple_has_str(AT(py_object *, code, CODE_NAMES), name);
}

static bool a_method_uses_both(const void *type, const char *first, const char *second)
{
	const py_object *bases = AT(py_object *, type, TYPE_MRO), *name, *member;

	for (size_t i = 0; i < tuple_length(bases); i++) {
		const py_object *members = AT(py_object *, tuple_items(bases)[i], TYPE_DICT);

		for (ssize_t at = 0; members && py.PyDict_Next(members, &at, &name, &member);) {
			const py_object *code;

			if (member->type != py.PyFunction_Type)
				continue;
			code = AT(py_object *, member, FUNCTION_CODE);
			if (!str_is(AT(py_object *, code, CODE_NAME), "__init__") &&
			    code_uses(code, first) && code_uses(code, second))
				return true;
		}
	}
	return false;
}

/*
 * Such a buffer is a plain list beside a number such as `capacity`. That counts only if a method
 * other than __init__ uses the two together, and while the list keeps to it.
 */
void container_add_owners_bound(struct container *container, const struct place *place)
{
	if (container->bounded || container->opaque || !place->owner)
		return;
	for (struct attributes each = { .owner = place->owner }; attributes_next(&each);) {
		uint64_t bound = is_name_of_bound(each.name.text) ? positive_number(each.value) : 0;

		/* One over, for the moment between an append and the removal that follows it. */
		if (bound && container->items <= bound + 1 &&
		    a_method_uses_both(place->owner->type, each.name.text, place->variable.text)) {
			container->bound = bound;
			container->bounded = true;
			return;
		}
	}
}

static bool frame_holds(const void *frame, const py_object *object)
{
	for (size_t i = 0; i < frame_variable_count(frame); i++) {
		const py_object *value = frame_variable(frame, i);

		if (value && value->type == py.PyCell_Type)
			value = AT(py_object *, value, CELL_CONTENTS);
		if (value == object)
			return true;
	}
	return false;
}

void consumer_of(const struct walk *walk, const py_object *queue, const struct place *place,
		 char *out, size_t size)
{
	*out = '\0';
	vector_for_each(running, &walk->frames) {
		const py_object *code = frame_code(running->frame);
		struct name file;

		if (!running->users || !(code_uses(code, "get") || code_uses(code, "get_nowait")) ||
		    !(code_uses(code, place->variable.text) || frame_holds(running->frame, queue)))
			continue;
		file = name_from(AT(py_object *, code, CODE_FILE));
		format_text(out, size, "%s (%s:%u)", function_name(code).text,
			    strrchr(file.text, '/') ? strrchr(file.text, '/') + 1 : file.text,
			    frame_line(running->frame));

		/* A producer may well call some dict's get(). */
		if (!code_uses(code, "put"))
			return;
	}
}

// SPDX-License-Identifier: LGPL-2.1-or-later
/* What one thing refers to: what it shows the collector, and the memory that it owns. */
#include <sys/param.h>

#include "walk.h"

#define HEAD_WORDS (sizeof(py_object) / sizeof(void *))
#define MOST_INSTANCES 32768

/* The references that are taken from a container at once. */
#define PART 256
#define PART_OF_GLOBALS 32768

/* A traversal cannot be resumed, but starts again. Parts that grow keep its total cost linear. */
#define PART_GROWTH 8
#define MOST_COUNTED (1 << 22)

#define TAKEN_PER_STEP 4
#define SKIPPED_PER_STEP 16

typedef int py_traverse(const py_object *object, int (*visit)(const py_object *, void *), void *);

struct traversal {
	struct walk *walk;
	uint32_t link;
	size_t position, first, end; /* it takes the references from @first on, and stops at @end */
};

static struct shape cached_shape(struct walk *walk, const void *type)
{
	size_t slot = hash_add(0, (uintptr_t)type) % WALK_SHAPE_SLOTS;

	if (walk->shapes[slot].type != type) {
		walk->shapes[slot].type = type;
		walk->shapes[slot].shape = shape_of(type);
	}
	return walk->shapes[slot].shape;
}

/* An object with a single owner cannot be reached twice, and need not be remembered. */
static uint32_t link_object_once(struct walk *walk, const py_object *object, uint32_t parent)
{
	if (count_references(object) == 1)
		return link_add(walk, object, LINK_OBJECT, parent);
	return link_add_once(walk, object, LINK_OBJECT, parent);
}

/*
 * A type hides an object from the collector while that is half made or half destroyed, and then its
 * traversal is unsafe. Tuples and dicts are hidden only to save time.
 */
static bool is_unfinished(const py_object *object)
{
	return py.PyObject_IS_GC(object) && !py.PyObject_GC_IsTracked(object) &&
	       !is_tuple(object) && !is_dict(object);
}

static void gather(struct walk *walk, const py_object *object, uint32_t parent)
{
	const py_object **place;

	if (is_unfinished(object) || !link_object_once(walk, object, parent))
		return;
	place = vector_add(&walk->instances);
	if (place)
		*place = object;
	walk->full |= !place || walk->instances.count == MOST_INSTANCES;
}

static void take(struct walk *walk, const py_object *child, uint32_t parent)
{
	struct target *target;
	uint32_t link = 0;

	/* Compiled code may still point to an object while that is being destroyed. */
	if (!child || !count_references(child) || !child->type || walk->full)
		return;
	if (child->type == walk->wanted_type) {
		gather(walk, child, parent);
		return;
	}
	if (cached_shape(walk, child->type).kind != SHAPE_LEAF) {
		link = link_object_once(walk, child, parent);
		link_enqueue(walk, walk->current, link);
	}
	target = targets_at(&walk->targets, (uintptr_t)child);
	if (target)
		targets_claim(&walk->targets, target,
			      link ?: link_add(walk, child, LINK_OBJECT, parent));
}

static int take_traversed(const py_object *child, void *argument)
{
	struct traversal *traversal = argument;

	if (traversal->position >= traversal->end)
		return 1;
	if (traversal->position++ >= traversal->first)
		take(traversal->walk, child, traversal->link);
	return 0;
}

/* Returns the position that it reached, which is @end if there may be more. */
static size_t traverse(struct walk *walk, uint32_t link, size_t first, size_t end)
{
	const py_object *object = link_object(walk, link);
	py_traverse *function = AT(py_traverse *, object->type, TYPE_TRAVERSE);
	struct traversal traversal = { .walk = walk, .link = link, .first = first, .end = end };
	size_t skipped;

	if (function && py.PyObject_IS_GC(object) && !is_unfinished(object))
		function(object, take_traversed, &traversal);
	skipped = MIN(first, traversal.position);
	walk->steps += skipped / SKIPPED_PER_STEP + (traversal.position - skipped) / TAKEN_PER_STEP;
	return traversal.position;
}

static void take_entries(struct walk *walk, struct large *dict, size_t end)
{
	const py_object *object = link_object(walk, dict->link), *key, *value;

	for (; dict->taken < end && py.PyDict_Next(object, &dict->position, &key, &value);
	     dict->taken++) {
		take(walk, key, dict->link);
		take(walk, value, dict->link);
	}
}

/* Returns whether there is more. */
static bool take_part(struct walk *walk, struct large *large, size_t count)
{
	const py_object *object = link_object(walk, large->link);
	enum shape_kind kind = cached_shape(walk, object->type).kind;
	const struct numpy_array *array = (const void *)object;
	size_t end = MIN(large->taken + count, large->total);

	if (kind == SHAPE_DICT) {
		take_entries(walk, large, end);
	} else if (kind == SHAPE_ARRAY && array_owns_objects(array)) {
		for (; large->taken < end; large->taken++)
			take(walk, ((py_object *const *)array->data)[large->taken], large->link);
	} else {
		end = large->taken + MAX(count, large->taken / PART_GROWTH);
		large->taken = traverse(walk, large->link, large->taken, end);
		return large->taken == end;
	}
	walk->steps += count / TAKEN_PER_STEP;
	return large->taken == end && end < large->total;
}

static struct large *large_with(const struct walk *walk, uint32_t link)
{
	uint32_t number = index_find(&walk->large_by_link, hash_add(0, link));

	return number ? &walk->large.items[number - 1] : NULL;
}

static void join_rotation(struct walk *walk, uint32_t link)
{
	struct queue *rotation = &walk->current->rotation;

	*(rotation->length++ ? &large_with(walk, rotation->last)->next : &rotation->first) = link;
	rotation->last = link;
}

void visit_next_large(struct walk *walk)
{
	struct queue *rotation = &walk->current->rotation;
	struct large *large = large_with(walk, rotation->first);

	rotation->first = large->next;
	rotation->length--;
	walk->steps++;
	if (take_part(walk, large, PART))
		join_rotation(walk, large->link);
}

double walk_part_read(const struct walk *walk, uint32_t link)
{
	const struct large *large = large_with(walk, link);

	if (!large || !large->taken || large->taken >= large->total)
		return 1;
	return (double)large->taken / (double)large->total;
}

/* Takes the first part, and leaves the rest to the rotation. */
static void take_items(struct walk *walk, uint32_t link, size_t length)
{
	bool is_root = link_at(walk, link).kind == LINK_GLOBALS;
	struct large first = { .link = link, .total = length }, *large;

	if (!take_part(walk, &first, is_root ? PART_OF_GLOBALS : PART))
		return;
	first.total = length ?: traverse(walk, link, MOST_COUNTED, MOST_COUNTED);
	large = vector_add(&walk->large);
	if (!large || !index_add(&walk->large_by_link, hash_add(0, link), walk->large.count)) {
		walk->full = true;
		return;
	}
	*large = first;
	join_rotation(walk, link);
}

/* The collector is not shown keys that are all strings. */
static void visit_dict(struct walk *walk, uint32_t link, size_t length)
{
	const py_object *dict = link_object(walk, link), *key, *value;

	if (length > PART / 2) {
		take(walk, instance_dict(dict), link);
		take_items(walk, link, length);
		return;
	}
	traverse(walk, link, 0, PART_OF_GLOBALS);
	for (ssize_t position = 0; py.PyDict_Next(dict, &position, &key, &value);)
		if (is_str(key))
			take(walk, key, link);
}

/* A view's data lies anywhere inside its block. */
static void visit_array(struct walk *walk, uint32_t link, size_t length)
{
	const struct numpy_array *array = link_at(walk, link).thing;

	targets_claim(&walk->targets, targets_around(&walk->targets, (uintptr_t)array->data), link);
	take(walk, array->base, link);
	traverse(walk, link, 0, PART);
	if (array_owns_objects(array) && !walk->arrays_may_dangle)
		take_items(walk, link, length);
}

static void visit_object(struct walk *walk, uint32_t link)
{
	const py_object *object = link_object(walk, link);
	struct shape shape = cached_shape(walk, object->type);
	size_t length = length_of(object, shape.kind);
	struct targets *targets = &walk->targets;
	const void *values;

	if (walk->current == &walk->near && is_library_class(walk, object)) {
		link_enqueue(walk, &walk->far, link);
		return;
	}
	values = instance_values(object).values;
	if (values)
		targets_claim(targets, targets_around(targets, (uintptr_t)values), link);
	for (size_t i = HEAD_WORDS; i < shape.words; i++)
		targets_claim(targets, targets_at(targets, ((const uintptr_t *)object)[i]), link);
	if (shape.kind == SHAPE_TORCH && targets->blocks.count)
		torch_visit_object(walk, link, shape.words);

	if (shape.kind == SHAPE_DICT)
		visit_dict(walk, link, length);
	else if (shape.kind == SHAPE_ARRAY)
		visit_array(walk, link, length);
	else
		take_items(walk, link, length);
}

void visit_link(struct walk *walk, uint32_t link)
{
	struct link visited = link_at(walk, link);

	walk->steps++;
	if (visited.kind == LINK_NODE)
		torch_visit_node(walk, link);
	else if (visited.kind == LINK_FRAME)
		for (size_t i = 0; i < frame_variable_count(visited.thing); i++)
			take(walk, frame_variable(visited.thing, i), link);
	else
		visit_object(walk, link);
}

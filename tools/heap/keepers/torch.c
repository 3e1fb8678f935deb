// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * PyTorch's data and autograd graphs, which the collector does not see. Asking PyTorch for them
 * would make objects and run hooks. So its C++ objects are searched for pointers to each other, and
 * known by their classes. That needs little of their layout, and is safe beside a backward pass.
 */
#include <sys/param.h>

#include "native.h"
#include "walk.h"

#define WORD sizeof(uintptr_t)
#define OBJECT_WORDS (sizeof(py_object) / WORD)

/* A tensor's storage and history, and a storage's data, follow a vtable and reference counts. */
#define HEAD_WORDS 8
#define FIRST_FIELD 2
#define FIELDS 3

#define HISTORY_WORDS 48
#define NODE_WORDS 192
#define GUESSED_NODE_WORDS 96
#define PIECE_WORDS 32
#define LONGEST_VECTOR_BYTES 65536

/* Enough for a view, its history, its base, the base's history, the gradient and its storage. */
#define MOST_DEPTH 6
#define STEPS_PER_READ 4

enum torch_class {
	OTHER,
	TENSOR,
	STORAGE,
	HISTORY,
	HOOKS,
	NODE,
	PYTHON_NODE,
	LEAF_NODE, /* it leads to a parameter, which the graph is not to blame for */
	CLASSES
};

static const char *const class_names[CLASSES] = {
	[TENSOR] = "N3c1010TensorImplE",
	[STORAGE] = "N3c1011StorageImplE",
	[HISTORY] = "N5torch8autograd12AutogradMetaE",
	[HOOKS] = "N5torch8autograd18SavedVariableHooksE",
	[NODE] = "N5torch8autograd4NodeE",
	[PYTHON_NODE] = "N5torch8autograd6PyNodeE",
	[LEAF_NODE] = "N5torch8autograd14AccumulateGradE",
};

struct scan {
	struct walk *walk;
	uint32_t link; /* what is found is credited to it */
	uint32_t graph; /* the same for nodes, once there is one */
	bool in_graph;
};

static void follow(struct scan *scan, uintptr_t address, int depth);

static enum torch_class class_of(struct walk *walk, uintptr_t vtable)
{
	return native_class(&walk->native_classes, vtable, class_names, CLASSES);
}

static size_t read_words(struct scan *scan, uintptr_t address, uintptr_t *words, size_t count)
{
	scan->walk->steps += STEPS_PER_READ;
	return native_read(address, words, count);
}

/* Reads at most @most words. Where the allocator does not tell the size, it reads @guess. */
static size_t read_object(struct scan *scan, uintptr_t address, uintptr_t *words, size_t guess,
			  size_t most)
{
	size_t count = native_block_words(address) ?: guess;

	count = read_words(scan, address, words, MIN(count, most));
	for (size_t i = 1; i < count; i++) {
		if (class_of(scan->walk, words[i]))
			return i;
		/* A pointer into the object itself leads to nothing new. */
		if (words[i] - address < count * WORD)
			words[i] = 0;
	}
	return count;
}

static void claim(struct scan *scan, uintptr_t address)
{
	struct targets *targets = &scan->walk->targets;

	targets_claim(targets, targets_at(targets, address), scan->link);
}

static void follow_all(struct scan *scan, const uintptr_t *words, size_t count, int depth)
{
	for (size_t i = 0; i < count; i++)
		follow(scan, words[i], depth);
}

static void add_node(struct scan *scan, uintptr_t address)
{
	struct walk *walk = scan->walk;

	if (!scan->graph)
		scan->graph = link_add(walk, NULL, LINK_GRAPH, scan->link);
	if (scan->graph)
		link_enqueue(walk, walk->current,
			     link_add_once(walk, (void *)address, LINK_NODE, scan->graph));
}

static __attribute__((noinline)) void follow_history(struct scan *scan, uintptr_t address,
						     int depth)
{
	uintptr_t words[HISTORY_WORDS];
	size_t count = read_object(scan, address, words, HISTORY_WORDS / 2, HISTORY_WORDS);

	if (count)
		follow_all(scan, words + 1, count - 1, depth);
}

/* With hooks, a saved tensor is what the pack hook returned. That may be a tensor of Python's. */
static void follow_packed(struct scan *scan, uintptr_t object, int depth)
{
	uintptr_t fields[FIELDS];

	if (may_be_pointer(object) && read_words(scan, object + sizeof(py_object), fields, FIELDS))
		follow_all(scan, fields, FIELDS, depth);
}

static void follow(struct scan *scan, uintptr_t address, int depth)
{
	struct targets *targets = &scan->walk->targets;
	uintptr_t head[HEAD_WORDS];
	enum torch_class class;

	if (!may_be_pointer(address) || ++depth > MOST_DEPTH)
		return;
	read_words(scan, address, head, HEAD_WORDS);
	class = class_of(scan->walk, head[0]);
	if (class == NODE || class == PYTHON_NODE) {
		add_node(scan, address);
		return;
	}
	claim(scan, address);
	if (class == TENSOR) {
		follow_all(scan, head + FIRST_FIELD, FIELDS, depth);
	} else if (class == STORAGE) {
		for (size_t i = FIRST_FIELD; i < FIRST_FIELD + FIELDS; i++)
			targets_claim(targets, targets_around(targets, head[i]), scan->link);
	} else if (class == HISTORY && !scan->in_graph) {
		follow_history(scan, address, depth);
	} else if (class == HOOKS) {
		for (size_t i = 1; i <= FIELDS; i++)
			follow_packed(scan, head[i], depth);
	}
}

/* A std::vector is the start of its items, their end, and the end of its capacity. */
static bool is_vector(const uintptr_t *words)
{
	return may_be_pointer(words[0]) && words[0] < words[1] && words[1] <= words[2] &&
	       words[2] - words[0] <= LONGEST_VECTOR_BYTES && !((words[1] | words[2]) % WORD);
}

static void follow_vector(struct scan *scan, uintptr_t start, uintptr_t end)
{
	uintptr_t piece[PIECE_WORDS];

	claim(scan, start);
	for (; start < end; start += sizeof(piece))
		follow_all(scan, piece,
			   read_words(scan, start, piece, MIN(PIECE_WORDS, (end - start) / WORD)),
			   0);
}

/* A node has its edges in a vector, and its saved tensors there or in itself. */
static void follow_fields(struct scan *scan, const uintptr_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (i + 2 < count && is_vector(words + i)) {
			follow_vector(scan, words[i], words[i + 1]);
			i += 2;
		} else {
			follow(scan, words[i], 0);
		}
	}
}

/* A function that is written in Python saves its tensors in an object that points to its node. */
static void follow_context(struct scan *scan, uintptr_t object, uintptr_t node)
{
	uintptr_t words[HISTORY_WORDS];
	size_t count = may_be_pointer(object) ? read_words(scan, object, words, HISTORY_WORDS) : 0;

	for (size_t i = OBJECT_WORDS; i < count; i++)
		if (words[i] == node) {
			follow_fields(scan, words + OBJECT_WORDS, i - OBJECT_WORDS);
			return;
		}
}

void torch_visit_node(struct walk *walk, uint32_t link)
{
	static uintptr_t
		words[NODE_WORDS]; /* the GIL guards it, and a thread's stack may be small */
	struct link node = link_at(walk, link);
	struct scan scan = { walk, node.parent, node.parent, true };
	uintptr_t address = (uintptr_t)node.thing;
	size_t count = read_object(&scan, address, words, GUESSED_NODE_WORDS, NODE_WORDS);

	if (!count)
		return;
	claim(&scan, address);
	follow_fields(&scan, words + 1, count - 1);
	if (class_of(walk, words[0]) == PYTHON_NODE)
		for (size_t i = 1; i < count; i++)
			follow_context(&scan, words[i], address);
}

void torch_visit_object(struct walk *walk, uint32_t link, size_t words)
{
	const uintptr_t *object = link_at(walk, link).thing;
	struct scan scan = { .walk = walk, .link = link };

	follow_fields(&scan, object + OBJECT_WORDS, words - OBJECT_WORDS);
}

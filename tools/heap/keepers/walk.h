/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A breadth-first walk of the object graph, bounded in time and in memory. It only reads, and holds
 * no reference: what it has seen is valid until the GIL is released or Python code runs.
 *
 * What the user's variables and the running frames reach is near, and comes first. The libraries'
 * globals and classes are far, and get a share of the turns. Large containers are read a part at a
 * time and in rotation, so that none can hide another.
 */
#ifndef HEAP_KEEPERS_WALK_H
#define HEAP_KEEPERS_WALK_H

#include "shapes.h"
#include "targets.h"

#define WALK_SEEN_SLOTS (1 << 20)
#define WALK_SHAPE_SLOTS 1024

enum link_kind {
	LINK_OBJECT,
	LINK_GLOBALS, /* a dict at the root */
	LINK_FRAME, /* a running frame, also at the root */
	LINK_GRAPH, /* all of the autograd graph behind its parent */
	LINK_NODE, /* a C++ node of a graph, which is credited to its parent */
};

/* How the walk came to a thing. Links are known by their indexes, and 0 is none. */
struct link {
	const void *thing;
	uint32_t parent : 28, kind : 4;
	uint32_t next; /* in its queue */
};

/* A large container. A part of it stands for the whole, since samples are spread evenly. */
struct large {
	uint32_t link;
	uint32_t next; /* the link of the next in its rotation */
	size_t taken, total;
	ssize_t position; /* in a dict */
};

struct queue {
	uint32_t first, last, length;
};

struct frontier {
	struct queue links, rotation;
};

struct running_frame {
	const void *frame;
	bool users;
};

struct walk {
	struct targets targets;
	bool exhaustive; /* it reads all that is near, and nothing else, whatever it finds */
	const void *wanted_type; /* if set, @instances are gathered */
	VECTOR(const py_object *) instances;

	VECTOR(struct link) links;
	VECTOR(struct large) large;
	VECTOR(struct running_frame) frames; /* outermost first */
	struct frontier near, far, *current;
	struct index large_by_link, library_modules, native_classes;
	struct index *file_owners; /* outlives the walk */
	size_t steps, seen_count;
	bool full;
	bool arrays_may_dangle; /* see thread_is_freeing_a_chain() */

	struct {
		const void *type;
		struct shape shape;
	} shapes[WALK_SHAPE_SLOTS];
	uint32_t seen[WALK_SEEN_SLOTS]; /* links, by the hash of their things */
};

/* NULL if there is no memory. */
struct walk *walk_new(struct index *file_owners);
void walk_free(struct walk *walk);

/* The time is this thread's processor time, so a busy host finds the same. */
void walk_run(struct walk *walk, uint64_t limit_ns);
uint64_t thread_time_ns(void);

/* Whether it has read all that the roots reach. */
bool walk_is_complete(const struct walk *walk);

/* Of a container's items: from 0, exclusive, to 1. */
double walk_part_read(const struct walk *walk, uint32_t link);

/* links.c. Both return 0 if the walk is full, and the second also if @thing has a link by it. */
uint32_t link_add(struct walk *walk, const void *thing, enum link_kind kind, uint32_t parent);
uint32_t link_add_once(struct walk *walk, const void *thing, enum link_kind kind, uint32_t parent);
void link_enqueue(struct walk *walk, struct frontier *frontier, uint32_t link);
uint32_t link_dequeue(struct walk *walk, struct frontier *frontier);

static inline struct link link_at(const struct walk *walk, uint32_t link)
{
	return walk->links.items[link];
}

/* The Python object of a link, which may be 0, or NULL if it has none. */
static inline const py_object *link_object(const struct walk *walk, uint32_t link)
{
	struct link found = link_at(walk, link);

	return found.kind == LINK_OBJECT || found.kind == LINK_GLOBALS ? found.thing : NULL;
}

/* visit.c. Each finds what one thing refers to, and queues that in the current frontier. */
void visit_link(struct walk *walk, uint32_t link);
void visit_next_large(struct walk *walk);

/* roots.c. The first adds all but the libraries' frames. */
void roots_add(struct walk *walk);
void roots_add_frames(struct walk *walk, bool users);
bool is_library_class(const struct walk *walk, const py_object *type);

/* torch.c */
void torch_visit_object(struct walk *walk, uint32_t link, size_t words);
void torch_visit_node(struct walk *walk, uint32_t link);

#endif

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What counts as a container, how full it is, and what bounds it. */
#ifndef HEAP_KEEPERS_CONTAINERS_H
#define HEAP_KEEPERS_CONTAINERS_H

#include "places.h"

struct container {
	const char *type;
	uint64_t items, bound;
	bool bounded, queue;
	bool opaque; /* the containers that it is made of are its own business */
};

/* Returns false if @object is no container. */
bool container_describe(const py_object *object, struct container *container);

/* Gives a hand-written buffer the bound that its owner has for it. */
void container_add_owners_bound(struct container *container, const struct place *place);

/* A running function of the user's that can reach @queue and calls get(), or "". */
void consumer_of(const struct walk *walk, const py_object *queue, const struct place *place,
		 char *out, size_t size);

#endif

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Puts a chain of links into the words of the program: `Env.history`, `stats['loss'] in main()`. */
#ifndef HEAP_KEEPERS_PLACES_H
#define HEAP_KEEPERS_PLACES_H

#include "walk.h"

#define PATH_SIZE 200

struct place {
	char path[PATH_SIZE];
	struct name variable;
	const py_object *owner; /* the instance whose attribute it is, or NULL */
};

/* The nearest attribute or variable above a thing, and the subscripts from there. */
void place_of(const struct walk *walk, uint32_t link, struct place *place);

/* Whether it holds variables or attributes, and not items. */
bool is_namespace(const struct walk *walk, uint32_t link);

/* The name of its thing's type. */
const char *link_type_name(const struct walk *walk, uint32_t link);

#endif

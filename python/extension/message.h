/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Between Python objects and the blocks that head.h describes. */
#ifndef OA_MESSAGE_H
#define OA_MESSAGE_H

#include "extension.h"
#include "head.h"

/* pack.c */

/* A part without OBJARENA_BLOCK_KEEP is a hold of the parcel's, until @nr_parts is set to 0. */
struct parcel {
	struct handle *handle;
	struct caller caller;
	struct objarena_block *parts;
	size_t nr_parts;
	struct source *sources;
	size_t nr_sources;
};

/*
 * @args are the kind, the stream's chunks and the buffers. If @wait has an end, it replaces the arena's
 * timeout. End the parcel, also if this fails.
 */
bool parcel_pack(struct parcel *parcel, struct handle *handle, PyObject *const *args,
		 struct wait *wait);
void parcel_end(struct parcel *parcel);

/* unpack.c */

/* Most messages have few parts, and a thread's stack may be small. */
#define USUAL_PARTS 32

/* A tuple of Block. Takes the holds, also on failure. */
PyObject *make_blocks(struct handle *handle, const struct objarena_block *parts, size_t count);

static inline struct block *block_at(PyObject *blocks, size_t index)
{
	return (struct block *)PyTuple_GetItem(blocks, (Py_ssize_t)index);
}

/*
 * Returns the kind, the stream and the buffers. If they are @to_write, those of a block that others
 * hold too are copy-on-write.
 */
PyObject *unpack(PyObject *blocks, bool to_write);

#endif

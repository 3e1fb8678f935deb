// SPDX-License-Identifier: LGPL-2.1-or-later
/* From the parts of a message to views of its pickle stream and its buffers. */
#include "message.h"

#include <sys/param.h>

PyObject *make_blocks(struct handle *handle, const struct objarena_block *parts, size_t count)
{
	PyObject *blocks = PyTuple_New((Py_ssize_t)count);
	size_t taken = 0;

	while (blocks && taken < count) {
		struct block *block = block_new(handle, &parts[taken]);

		if (block)
			PyTuple_SetItem(blocks, (Py_ssize_t)taken, (PyObject *)block);
		else
			Py_CLEAR(blocks);
		taken++;
	}
	if (taken < count)
		objarena_release_many(handle->arena, parts + taken, count - taken);
	return blocks;
}

static PyObject *raise_damaged(void)
{
	return PyErr_Format(
		PyExc_ValueError,
		"cannot read the object: its head is damaged (did a client write past a block?)");
}

static struct block *block_of_span(PyObject *blocks, struct span span)
{
	struct block *block = NULL;

	if (span.part < (uint64_t)PyTuple_Size(blocks))
		block = block_at(blocks, span.part);
	return block && span_fits(span, &block->held) ? block : (struct block *)raise_damaged();
}

/* A message may have one row of a huge block, and a private view should then cover no more. */
static bool note_used_bytes(PyObject *blocks, const struct span *spans, size_t count)
{
	for (size_t i = 0; i < (size_t)PyTuple_Size(blocks); i++) {
		block_at(blocks, i)->used_start = SIZE_MAX;
		block_at(blocks, i)->used_end = 0;
	}
	for (size_t i = 0; i < count; i++) {
		struct block *block = block_of_span(blocks, spans[i]);
		size_t start;

		if (!block)
			return false;
		/* An empty buffer may lie at the block's end, where no view can start. */
		start = spans[i].offset - (!spans[i].size && spans[i].offset);
		block->used_start = MIN(block->used_start, start - start % ALIGNMENT);
		block->used_end = MAX(block->used_end, spans[i].offset + spans[i].size);
	}
	return true;
}

static PyObject *view_span(struct block *block, struct span span, bool to_write)
{
	bool writable = block->held.flags & OBJARENA_BLOCK_WRITABLE;
	char *data = (char *)block->held.data + span.offset;

	if (to_write && !writable)
		return block_private_view(block, data, span.size);
	return view_new((PyObject *)block, data, span.size, writable);
}

static PyObject *view_buffers(PyObject *blocks, const struct head *head, bool to_write)
{
	size_t count = head->nr_buffers;
	PyObject *buffers = note_used_bytes(blocks, head->buffers, count) ?
				    PyTuple_New((Py_ssize_t)count) :
				    NULL;

	for (size_t i = 0; buffers && i < count; i++) {
		struct span span = head->buffers[i];
		struct block *block = block_of_span(blocks, span);
		PyObject *view = block ? view_span(block, span, to_write) : NULL;

		if (view)
			PyTuple_SetItem(buffers, (Py_ssize_t)i, view);
		else
			Py_CLEAR(buffers);
	}
	return buffers;
}

static PyObject *unpack_object(PyObject *blocks, const struct head *head, bool to_write)
{
	struct block *block = block_of_span(blocks, head->stream);
	PyObject *stream = block ? view_span(block, head->stream, false) : NULL;
	PyObject *buffers = stream ? view_buffers(blocks, head, to_write) : NULL;

	if (buffers)
		return Py_BuildValue("iNN", head->kind, stream, buffers);
	Py_XDECREF(stream);
	return NULL;
}

PyObject *unpack(PyObject *blocks, bool to_write)
{
	struct block *first = block_at(blocks, 0);
	const struct head *head = read_head(&first->held);
	unsigned int version;

	if (head)
		return unpack_object(blocks, head, to_write);
	version = head_version(&first->held);
	if (!version)
		return Py_BuildValue("iOO", KIND_RAW, first, blocks);
	return version == HEAD_VERSION ? raise_damaged() : raise_later_format(version);
}

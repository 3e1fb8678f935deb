// SPDX-License-Identifier: LGPL-2.1-or-later
/* A hold as a Python object, and its copy-on-write view. */
#include "extension.h"

#include <search.h>
#include <sys/param.h>

#define CAPSULE_NAME "objarena.private"

struct block *block_new(struct handle *handle, const struct objarena_block *held)
{
	struct block *block = new_object(block_type);

	if (!block) {
		objarena_release_many(handle->arena, held, 1);
		return NULL;
	}
	block->handle = (struct handle *)Py_NewRef((PyObject *)handle);
	block->held = *held;
	block->generation = generation;
	block->used_end = held->size;
	return block;
}

static bool is_held(const struct block *block)
{
	return block->generation >= block->handle->dropped_before;
}

static void block_dealloc(struct block *self)
{
	struct handle *handle = self->handle;

	if (is_held(self))
		objarena_release_many(handle->arena, &self->held, 1);
	free_object(self);
	Py_DECREF(handle);
}

bool block_check_held(const struct block *block)
{
	if (!is_held(block))
		PyErr_SetString(PyExc_ValueError,
				"cannot use the block: drop_inherited() has dropped its hold");
	return is_held(block);
}

static bool is_writable(const struct block *block)
{
	return block->held.flags & OBJARENA_BLOCK_WRITABLE;
}

static int block_get_buffer(struct block *self, Py_buffer *buffer, int flags)
{
	if (!block_check_held(self))
		return -1;
	return PyBuffer_FillInfo(buffer, (PyObject *)self, self->held.data,
				 (Py_ssize_t)self->held.size, !is_writable(self), flags);
}

struct block *block_of_private(PyObject *owner)
{
	return PyCapsule_IsValid(owner, CAPSULE_NAME) ? PyCapsule_GetPointer(owner, CAPSULE_NAME) :
							NULL;
}

static bool is_before(const struct block *left, const struct block *right)
{
	return (uintptr_t)left->private_data + MAX(left->used_end - left->used_start, 1) <=
	       (uintptr_t)right->private_data;
}

static int compare_private_views(const void *a, const void *b)
{
	return is_before(b, a) - is_before(a, b);
}

static void end_private_view(PyObject *capsule)
{
	struct block *block = block_of_private(capsule);

	tdelete(block, &block->handle->private_blocks, compare_private_views);
	objarena_unmap_private(block->handle->arena, block->private_data);
	block->private_capsule = NULL;
	Py_DECREF(block);
}

static PyObject *begin_private_view(struct block *block)
{
	struct handle *handle = block->handle;
	PyObject *capsule = PyCapsule_New(block, CAPSULE_NAME, NULL);

	if (!capsule)
		return NULL;
	block->private_data =
		objarena_map_private_range(handle->arena,
					   (char *)block->held.data + block->used_start,
					   block->used_end - block->used_start);
	if (!block->private_data) {
		raise_error(FOR_ANY, -errno);
		Py_DECREF(capsule);
		return NULL;
	}
	Py_INCREF((PyObject *)block);
	PyCapsule_SetDestructor(capsule, end_private_view);
	block->private_capsule = capsule;
	if (tsearch(block, &handle->private_blocks, compare_private_views))
		return capsule;
	Py_DECREF(capsule);
	return PyErr_NoMemory();
}

/* A block has one private view at a time, so that ranges which overlap go on doing so. */
PyObject *block_private_view(struct block *block, const char *data, size_t size)
{
	PyObject *capsule, *view;

	if (!block_check_held(block))
		return NULL;
	capsule = block->private_capsule ? Py_NewRef(block->private_capsule) :
					   begin_private_view(block);
	if (!capsule)
		return NULL;
	view = view_new(capsule,
			block->private_data + (data - (char *)block->held.data - block->used_start),
			size, true);
	Py_DECREF(capsule);
	return view;
}

static const struct block *find_private(const struct handle *handle, const char *address)
{
	const struct block key = { .private_data = (char *)address };
	const struct block *const *found = tfind(&key, &handle->private_blocks,
						 compare_private_views);

	return found ? *found : NULL;
}

const char *shared_address(const struct handle *handle, const char *address)
{
	const struct block *block = find_private(handle, address);

	if (!block)
		return address;
	return (char *)block->held.data + block->used_start + (address - block->private_data);
}

bool is_in_private_view(const struct handle *handle, const char *address, size_t size)
{
	const struct block *block = find_private(handle, address);

	return block && is_held(block) &&
	       size <= block->used_end - block->used_start -
			       (size_t)(address - block->private_data);
}

static PyObject *block_private(struct block *self, PyObject *Py_UNUSED(unused))
{
	return block_private_view(self, self->held.data, self->held.size);
}

static PyObject *block_address(struct block *self, void *Py_UNUSED(closure))
{
	return PyLong_FromVoidPtr(self->held.data);
}

static PyObject *block_nbytes(struct block *self, void *Py_UNUSED(closure))
{
	return PyLong_FromSize_t(self->held.size);
}

static PyObject *block_writable(struct block *self, void *Py_UNUSED(closure))
{
	return PyBool_FromLong(is_writable(self));
}

static PyObject *block_repr(struct block *self)
{
	return PyUnicode_FromFormat("<objarena.Block of %zu bytes at %p%s>", self->held.size,
				    self->held.data, is_writable(self) ? "" : ", read-only");
}

static PyObject *block_reduce(struct block *Py_UNUSED(self), PyObject *Py_UNUSED(unused))
{
	return PyErr_Format(
		PyExc_TypeError,
		"cannot pickle a Block (pass the ticket from Arena.share(), or an array)");
}

static PyMethodDef methods[] = {
	{ "private", (PyCFunction)block_private, METH_NOARGS,
	  "A writable buffer of the block's bytes, whose changes no other holder sees." },
	{ "__reduce__", (PyCFunction)block_reduce, METH_NOARGS, NULL },
	{ 0 },
};

static PyGetSetDef attributes[] = {
	{ .name = "address", .get = (getter)block_address },
	{ .name = "nbytes", .get = (getter)block_nbytes },
	{ .name = "writable", .get = (getter)block_writable },
	{ 0 },
};

static PyType_Slot slots[] = {
	{ Py_tp_doc, "One hold on a block, as a buffer. The hold ends with the last reference." },
	{ Py_tp_dealloc, block_dealloc },
	{ Py_tp_repr, block_repr },
	{ Py_tp_methods, methods },
	{ Py_tp_getset, attributes },
	{ Py_bf_getbuffer, block_get_buffer },
	{ 0 },
};

PyType_Spec block_spec = {
	.name = "objarena.Block",
	.basicsize = sizeof(struct block),
	.flags = TYPE_FLAGS,
	.slots = slots,
};

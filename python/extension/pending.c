// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A hand-over that can still be undone, and that is undone when its last reference goes.
 *
 * Python runs a signal's handler after each call of a C function, before the result is stored. So no
 * call can safely be the last step. It runs none after reading an attribute, or on the return from one
 * Python function to another. In "return begin(...).then(f).committed", an exception at any earlier
 * point drops this object, and after the last step nothing can come between the value and the caller.
 */
#include "extension.h"

struct pending *pending_new(struct handle *handle, const struct pending_kind *kind)
{
	struct pending *pending = new_object(pending_type);

	if (!pending)
		return NULL;
	pending->kind = kind;
	pending->handle = (struct handle *)Py_NewRef((PyObject *)handle);
	pending->generation = generation;
	pending->state = PyMem_Calloc(1, kind->state_size);
	if (pending->state)
		return pending;
	Py_DECREF(pending);
	return (struct pending *)PyErr_NoMemory();
}

/* The child of a fork leaves the call to its parent. */
static void settle(struct pending *self, enum outcome outcome)
{
	void *state = self->state;

	if (!state)
		return;
	self->state = NULL;
	self->kind->end(self->handle, state, self->generation == generation ? outcome : COMMITTED);
	PyMem_Free(state);
}

PyObject *pending_begun(struct pending *pending, PyObject *value)
{
	pending->value = value;
	if (value)
		return (PyObject *)pending;
	settle(pending, FAILED);
	Py_DECREF(pending);
	return NULL;
}

static void pending_dealloc(struct pending *self)
{
	struct handle *handle = self->handle;

	settle(self, ABANDONED);
	Py_XDECREF(self->value);
	free_object(self);
	Py_DECREF(handle);
}

/* Each step takes the value, so that no other thread can make one meanwhile. */
static PyObject *take_value(struct pending *self)
{
	PyObject *value = self->value;

	self->value = NULL;
	if (!value)
		PyErr_SetString(PyExc_ValueError, "the call has been committed or undone already");
	return value;
}

static PyObject *pending_then(struct pending *self, PyObject *function)
{
	PyObject *value = take_value(self);

	if (!value)
		return NULL;
	self->value = PyObject_CallFunctionObjArgs(function, value, NULL);
	Py_DECREF(value);
	if (self->value)
		return Py_NewRef((PyObject *)self);
	settle(self, FAILED);
	return NULL;
}

static PyObject *pending_committed(struct pending *self, void *Py_UNUSED(closure))
{
	PyObject *value = take_value(self);

	if (!value)
		return NULL;
	if (self->kind->commit && !self->kind->commit(self->handle, self->state))
		Py_CLEAR(value);
	settle(self, value ? COMMITTED : FAILED);
	return value;
}

PyObject *commit_now(PyObject *pending)
{
	PyObject *value = pending ? pending_committed((struct pending *)pending, NULL) : NULL;

	Py_XDECREF(pending);
	return value;
}

static PyMethodDef methods[] = {
	{ "then", (PyCFunction)pending_then, METH_O, NULL },
	{ 0 },
};

static PyGetSetDef attributes[] = {
	{ .name = "committed", .get = (getter)pending_committed },
	{ 0 },
};

static PyType_Slot slots[] = {
	{ Py_tp_dealloc, pending_dealloc },
	{ Py_tp_methods, methods },
	{ Py_tp_getset, attributes },
	{ 0 },
};

PyType_Spec pending_spec = {
	.name = "objarena._native.Pending",
	.basicsize = sizeof(struct pending),
	.flags = TYPE_FLAGS,
	.slots = slots,
};

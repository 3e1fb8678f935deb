// SPDX-License-Identifier: LGPL-2.1-or-later
/* An open arena. It closes when its last block, queue and reference have gone. */
#include "extension.h"

/* The library gives a process one client of each arena, so each has one handle here. */
static struct handle *handles;

static PyObject *handle_for(struct objarena *arena)
{
	struct handle *handle;

	for (handle = handles; handle; handle = handle->next) {
		if (handle->arena == arena) {
			objarena_close(arena);
			return Py_NewRef((PyObject *)handle);
		}
	}
	handle = new_object(handle_type);
	if (!handle) {
		objarena_close(arena);
		return NULL;
	}
	handle->arena = arena;
	handle->next = handles;
	handles = handle;
	return (PyObject *)handle;
}

static struct objarena *try_open(const char *name, const struct objarena_options *options, int *err)
{
	struct objarena *arena = objarena_open(name, options);

	*err = arena ? 0 : -errno;
	return arena;
}

/* A converter for bytes or None. */
static int optional_text(PyObject *object, const char **text)
{
	*text = NULL;
	return object == Py_None || !PyBytes_AsStringAndSize(object, (char **)text, NULL);
}

PyObject *native_open(PyObject *Py_UNUSED(module), PyObject *args)
{
	struct objarena_options options = { .size = sizeof(options) };
	unsigned long long id, budget, spill_quota, client_quota;
	int existing, exclusive, no_spill, err;
	struct objarena *arena;
	const char *name;

	if (!PyArg_ParseTuple(args, "O&KpppKO&KKIIi", optional_text, &name, &id, &existing,
			      &exclusive, &no_spill, &budget, optional_text, &options.spill_dir,
			      &spill_quota, &client_quota, &options.mode, &options.when_full,
			      &options.timeout_ms))
		return NULL;
	options.id = id;
	options.budget = budget;
	options.spill_quota = spill_quota;
	options.client_quota = client_quota;
	options.flags = (existing ? OBJARENA_OPEN_EXISTING : 0) |
			(exclusive ? OBJARENA_OPEN_EXCLUSIVE : 0) |
			(no_spill ? OBJARENA_OPEN_NO_SPILL : 0);
	WITHOUT_GIL(arena = try_open(name, &options, &err));
	return arena ? handle_for(arena) : raise_error(FOR_ANY, err);
}

static void handle_dealloc(struct handle *self)
{
	struct handle **link = &handles;

	while (*link != self)
		link = &(*link)->next;
	*link = self->next;
	objarena_close(self->arena);
	free_object(self);
}

static PyObject *handle_info(struct handle *self, PyObject *Py_UNUSED(unused))
{
	struct objarena_info info = { .size = sizeof(info) };
	int err = objarena_get_info(self->arena, &info);

	if (err)
		return raise_error(FOR_ANY, err);
	return Py_BuildValue("KNIKKKKKKIi", (unsigned long long)info.id, decode_text(info.name),
			     info.uid, (unsigned long long)info.budget,
			     (unsigned long long)info.resident, (unsigned long long)info.warm,
			     (unsigned long long)info.spilled, (unsigned long long)info.pinned,
			     (unsigned long long)info.peak, info.when_full, info.timeout_ms);
}

static PyObject *handle_set_label(struct handle *self, PyObject *args)
{
	const char *label;

	if (!PyArg_ParseTuple(args, "y", &label))
		return NULL;
	return none_or_error(FOR_ANY, objarena_set_label(self->arena, label));
}

static PyObject *handle_set_quota(struct handle *self, PyObject *args)
{
	unsigned long long bytes;
	const char *tag;

	if (!PyArg_ParseTuple(args, "O&K", optional_text, &tag, &bytes))
		return NULL;
	return none_or_error(FOR_ANY, tag ? objarena_set_tag_quota(self->arena, tag, bytes) :
					    objarena_set_client_quota(self->arena, bytes));
}

static PyObject *handle_trim(struct handle *self, PyObject *Py_UNUSED(unused))
{
	ssize_t bytes;

	WITHOUT_GIL(bytes = objarena_trim(self->arena));
	return bytes < 0 ? raise_error(FOR_ANY, (int)bytes) : PyLong_FromSsize_t(bytes);
}

static PyObject *handle_drop_inherited(struct handle *self, PyObject *Py_UNUSED(unused))
{
	int err = objarena_drop_inherited(self->arena);

	if (!err)
		self->dropped_before = generation;
	return none_or_error(FOR_ANY, err);
}

/* 1 if a held block has the byte at @address, 0 if none has, and -1 after raising. */
static int look_up(struct handle *self, PyObject *address, struct objarena_block *held)
{
	void *pointer = PyLong_AsVoidPtr(address);
	int err;

	if (PyErr_Occurred())
		return -1;
	err = objarena_lookup(self->arena, pointer, held);
	if (!err || err == -EFAULT || err == -ENOENT)
		return !err;
	raise_error(FOR_ANY, err);
	return -1;
}

static PyObject *handle_holds(struct handle *self, PyObject *address)
{
	struct objarena_block held;
	int found = look_up(self, address, &held);

	return found < 0 ? NULL : PyBool_FromLong(found);
}

static PyObject *handle_shared_address(struct handle *self, PyObject *address)
{
	const char *pointer = PyLong_AsVoidPtr(address);

	return PyErr_Occurred() ? NULL : PyLong_FromVoidPtr((void *)shared_address(self, pointer));
}

static PyObject *handle_find(struct handle *self, PyObject *address)
{
	struct objarena_block around, held;
	struct caller caller;
	int found, err;

	if (!find_caller(&caller))
		return NULL;
	found = look_up(self, address, &around);
	err = found > 0 ? objarena_hold_at(self->arena, around.data, &held, caller.site) : 0;
	Py_DECREF(caller.keeper);
	if (found <= 0)
		return found ? NULL : Py_NewRef(Py_None);
	return err ? raise_error(FOR_ANY, err) : (PyObject *)block_new(self, &held);
}

static bool read_range(struct handle *self, PyObject *args, const char **address, size_t *size)
{
	unsigned long long start, length;

	if (!PyArg_ParseTuple(args, "KK", &start, &length))
		return false;
	*address = shared_address(self, (const char *)(uintptr_t)start);
	*size = length;
	return true;
}

static PyObject *handle_pin(struct handle *self, PyObject *args)
{
	struct wait wait = wait_begin(OBJARENA_FOREVER);
	struct caller caller;
	const char *address;
	size_t size;
	int err;

	if (!read_range(self, args, &address, &size) || !find_caller(&caller))
		return NULL;
	do
		WITHOUT_GIL(err = objarena_pin_at(self->arena, address, size, caller.site));
	while (wait_again(&wait, err));
	Py_DECREF(caller.keeper);
	return err ? raise_after_wait(FOR_ALLOCATE, err) : Py_NewRef(Py_None);
}

static PyObject *call_on_range(struct handle *self, PyObject *args,
			       int (*call)(struct objarena *, const void *, size_t))
{
	const char *address;
	size_t size;

	if (!read_range(self, args, &address, &size))
		return NULL;
	return none_or_error(FOR_ANY, call(self->arena, address, size));
}

static PyObject *handle_unpin(struct handle *self, PyObject *args)
{
	return call_on_range(self, args, objarena_unpin);
}

static PyObject *handle_prefetch(struct handle *self, PyObject *args)
{
	return call_on_range(self, args, objarena_prefetch);
}

static PyMethodDef methods[] = {
	{ "info", (PyCFunction)handle_info, METH_NOARGS, NULL },
	{ "set_label", (PyCFunction)handle_set_label, METH_VARARGS, NULL },
	{ "set_quota", (PyCFunction)handle_set_quota, METH_VARARGS, NULL },
	{ "trim", (PyCFunction)handle_trim, METH_NOARGS, NULL },
	{ "drop_inherited", (PyCFunction)handle_drop_inherited, METH_NOARGS, NULL },
	{ "allocate", FASTCALL(handle_allocate), NULL },
	{ "holds", (PyCFunction)handle_holds, METH_O, NULL },
	{ "shared_address", (PyCFunction)handle_shared_address, METH_O, NULL },
	{ "find", (PyCFunction)handle_find, METH_O, NULL },
	{ "pin", (PyCFunction)handle_pin, METH_VARARGS, NULL },
	{ "unpin", (PyCFunction)handle_unpin, METH_VARARGS, NULL },
	{ "prefetch", (PyCFunction)handle_prefetch, METH_VARARGS, NULL },
	{ "begin_share", (PyCFunction)handle_begin_share, METH_VARARGS, NULL },
	{ "begin_claim", (PyCFunction)handle_begin_claim, METH_O, NULL },
	{ "begin_put", FASTCALL(handle_begin_put), NULL },
	{ "begin_get", (PyCFunction)handle_begin_get, METH_O, NULL },
	{ "revoke", (PyCFunction)handle_revoke, METH_O, NULL },
	{ "put", FASTCALL(handle_put), NULL },
	{ "get", (PyCFunction)handle_get, METH_O, NULL },
	{ "bytes_in_queue", FASTCALL(handle_bytes_in_queue), NULL },
	{ "open_queue", (PyCFunction)handle_open_queue, METH_VARARGS, NULL },
	{ 0 },
};

static PyType_Slot slots[] = {
	{ Py_tp_dealloc, handle_dealloc },
	{ Py_tp_methods, methods },
	{ 0 },
};

PyType_Spec handle_spec = {
	.name = "objarena._native.Handle",
	.basicsize = sizeof(struct handle),
	.flags = TYPE_FLAGS,
	.slots = slots,
};

// SPDX-License-Identifier: LGPL-2.1-or-later
/* An open queue. A waiting thread has a reference to it, so it never closes under one. */
#include "message.h"

struct queue {
	PyObject ob_base;
	struct handle *handle;
	struct objarena_queue *queue;
};

PyObject *handle_open_queue(struct handle *self, PyObject *args)
{
	struct objarena_queue_options options = { .size = sizeof(options) };
	unsigned long long max_bytes, max_items;
	int existing, drop_oldest, need_peer;
	struct queue *queue;
	const char *name;

	if (!PyArg_ParseTuple(args, "yKKppp", &name, &max_bytes, &max_items, &existing,
			      &drop_oldest, &need_peer))
		return NULL;
	options.max_bytes = max_bytes;
	options.max_items = max_items;
	options.flags = (existing ? OBJARENA_QUEUE_EXISTING : 0) |
			(drop_oldest ? OBJARENA_QUEUE_DROP_OLDEST : 0) |
			(need_peer ? OBJARENA_QUEUE_NEED_PEER : 0);
	queue = new_object(queue_type);
	if (!queue)
		return NULL;
	queue->handle = (struct handle *)Py_NewRef((PyObject *)self);
	queue->queue = objarena_queue_open_with(self->arena, name, &options);
	if (!queue->queue) {
		raise_error(FOR_ANY, -errno);
		Py_CLEAR(queue);
	}
	return (PyObject *)queue;
}

static void queue_dealloc(struct queue *self)
{
	struct handle *handle = self->handle;

	objarena_queue_close(self->queue);
	free_object(self);
	Py_DECREF(handle);
}

static bool read_timeout(PyObject *milliseconds, struct wait *wait)
{
	*wait = wait_begin((int)PyLong_AsLong(milliseconds));
	return !PyErr_Occurred();
}

/* The message is sent only when the call is committed, as a receiver may take it at once. */
struct sending {
	struct queue *queue;
	struct parcel parcel;
	struct wait wait;
};

static bool commit_send(struct handle *Py_UNUSED(handle), void *state)
{
	struct sending *sending = state;
	struct parcel *parcel = &sending->parcel;
	int err = -EINTR;

	while (err == -EINTR && wait_resume(&sending->wait))
		WITHOUT_GIL(err = objarena_send_parts_at(sending->queue->queue, parcel->parts,
							 parcel->nr_parts, sending->wait.timeout_ms,
							 parcel->caller.site));
	if (err)
		raise_after_wait(FOR_SEND, err);
	else
		parcel->nr_parts = 0;
	return !err;
}

static void end_send(struct handle *Py_UNUSED(handle), void *state, enum outcome Py_UNUSED(outcome))
{
	struct sending *sending = state;

	parcel_end(&sending->parcel);
	Py_DECREF(sending->queue);
}

static const struct pending_kind send_kind = { sizeof(struct sending), commit_send, end_send };

static PyObject *queue_begin_send(struct queue *self, PyObject *const *args, Py_ssize_t count)
{
	struct pending *pending = has_arguments(count, 4) ? pending_new(self->handle, &send_kind) :
							    NULL;
	struct sending *sending;
	bool packed;

	if (!pending)
		return NULL;
	sending = pending->state;
	sending->queue = (struct queue *)Py_NewRef((PyObject *)self);
	packed = read_timeout(args[3], &sending->wait) &&
		 parcel_pack(&sending->parcel, self->handle, args, &sending->wait);
	return pending_begun(pending, packed ? Py_NewRef(Py_None) : NULL);
}

static PyObject *queue_send(struct queue *self, PyObject *const *args, Py_ssize_t count)
{
	return commit_now(queue_begin_send(self, args, count));
}

/* The message has left the queue, and goes back unless the call is committed. */
struct receiving {
	struct queue *queue;
	struct caller caller;
	PyObject *blocks;
};

/* It runs while another exception is on its way, so its own can only be printed. */
static void put_back(struct receiving *receiving)
{
	size_t count = (size_t)PyTuple_Size(receiving->blocks);
	struct objarena_block *parts = PyMem_New(struct objarena_block, count);
	PyObject *type, *error, *traceback;
	int err;

	for (size_t i = 0; parts && i < count; i++) {
		parts[i] = block_at(receiving->blocks, i)->held;
		parts[i].flags = OBJARENA_BLOCK_KEEP;
	}
	err = parts ? objarena_put_back_at(receiving->queue->queue, parts, count,
					   receiving->caller.site) :
		      -ENOMEM;
	PyMem_Free(parts);
	if (!err)
		return;
	PyErr_Fetch(&type, &error, &traceback);
	raise_error(FOR_ANY, err);
	PyErr_WriteUnraisable((PyObject *)receiving->queue);
	PyErr_Restore(type, error, traceback);
}

/* An object that cannot be rebuilt is dropped, or it would block its queue for ever. */
static void end_receive(struct handle *Py_UNUSED(handle), void *state, enum outcome outcome)
{
	struct receiving *receiving = state;

	if (receiving->blocks &&
	    (outcome == ABANDONED || (outcome == FAILED && !error_is_the_objects())))
		put_back(receiving);
	Py_XDECREF(receiving->blocks);
	Py_XDECREF(receiving->caller.keeper);
	Py_DECREF(receiving->queue);
}

static const struct pending_kind receive_kind = { sizeof(struct receiving), NULL, end_receive };

static int receive(struct queue *self, struct objarena_block *parts, size_t room, struct wait *wait,
		   struct objarena_site *site)
{
	int result;

	do
		WITHOUT_GIL(result = (int)objarena_receive_parts_at(self->queue, parts, room,
								    wait->timeout_ms, site));
	while (wait_again(wait, result));
	return result;
}

static PyObject *receive_blocks(struct queue *self, struct wait *wait, struct objarena_site *site)
{
	struct objarena_block usual[USUAL_PARTS], *parts = usual;
	int result = receive(self, parts, USUAL_PARTS, wait, site);
	PyObject *blocks;

	if (result == -EMSGSIZE) {
		parts = PyMem_New(struct objarena_block, OBJARENA_PARTS_MAX);
		if (!parts)
			return PyErr_NoMemory();
		result = receive(self, parts, OBJARENA_PARTS_MAX, wait, site);
	}
	blocks = result < 0 ? raise_after_wait(FOR_RECEIVE, result) :
			      make_blocks(self->handle, parts, (size_t)result);
	if (parts != usual)
		PyMem_Free(parts);
	return blocks;
}

static PyObject *queue_begin_receive(struct queue *self, PyObject *timeout)
{
	struct pending *pending = pending_new(self->handle, &receive_kind);
	struct receiving *receiving;
	struct caller caller;
	struct wait wait;

	if (!pending)
		return NULL;
	receiving = pending->state;
	receiving->queue = (struct queue *)Py_NewRef((PyObject *)self);
	if (read_timeout(timeout, &wait) && find_caller(&caller)) {
		receiving->caller = caller;
		receiving->blocks = receive_blocks(self, &wait, caller.site);
	}
	return pending_begun(pending, receiving->blocks ? unpack(receiving->blocks, true) : NULL);
}

static PyObject *queue_receive(struct queue *self, PyObject *timeout)
{
	return commit_now(queue_begin_receive(self, timeout));
}

static PyObject *queue_end(struct queue *self, PyObject *Py_UNUSED(unused))
{
	return none_or_error(FOR_ANY, objarena_queue_end(self->queue));
}

static PyObject *queue_fileno(struct queue *self, PyObject *Py_UNUSED(unused))
{
	int fd = objarena_queue_fd(self->queue);

	return fd < 0 ? raise_error(FOR_ANY, fd) : PyLong_FromLong(fd);
}

static PyObject *queue_info(struct queue *self, PyObject *Py_UNUSED(unused))
{
	struct objarena_queue_info info = { .size = sizeof(info) };
	int err = objarena_queue_get_info(self->queue, &info);

	if (err)
		return raise_error(FOR_ANY, err);
	return Py_BuildValue("KKKKKKKIINN", (unsigned long long)info.items,
			     (unsigned long long)info.bytes, (unsigned long long)info.max_items,
			     (unsigned long long)info.max_bytes, (unsigned long long)info.sent,
			     (unsigned long long)info.received, (unsigned long long)info.dropped,
			     info.producers, info.consumers,
			     PyBool_FromLong(info.flags & OBJARENA_QUEUE_DROP_OLDEST),
			     PyBool_FromLong(info.flags & OBJARENA_QUEUE_ENDED));
}

static PyMethodDef methods[] = {
	{ "begin_send", FASTCALL(queue_begin_send), NULL },
	{ "begin_receive", (PyCFunction)queue_begin_receive, METH_O, NULL },
	{ "send", FASTCALL(queue_send), NULL },
	{ "receive", (PyCFunction)queue_receive, METH_O, NULL },
	{ "end", (PyCFunction)queue_end, METH_NOARGS, NULL },
	{ "fileno", (PyCFunction)queue_fileno, METH_NOARGS, NULL },
	{ "info", (PyCFunction)queue_info, METH_NOARGS, NULL },
	{ 0 },
};

static PyType_Slot slots[] = {
	{ Py_tp_dealloc, queue_dealloc },
	{ Py_tp_methods, methods },
	{ 0 },
};

PyType_Spec queue_spec = {
	.name = "objarena._native.Queue",
	.basicsize = sizeof(struct queue),
	.flags = TYPE_FLAGS,
	.slots = slots,
};

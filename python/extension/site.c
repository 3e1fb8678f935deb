// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The site of the calling Python code. Every call hashes its whole stack, and looks that up in the
 * current scope, which is a dict. Only a stack that is new there is read by _sites.py.
 */
#include "extension.h"

#define CAPSULE_NAME "objarena.site"

/* The stable ABI has no call for these. Their descriptors spare a look-up by name at each frame. */
struct frame_attribute {
	PyObject *descriptor;
	descrgetfunc get;
};

static struct frame_attribute frame_back, frame_instruction;
static PyObject *scope_getter;

static int find_frame_attribute(struct frame_attribute *attribute, const char *name)
{
	PyObject *types = PyImport_ImportModule("types");
	PyObject *frame_type = types ? PyObject_GetAttrString(types, "FrameType") : NULL;

	attribute->descriptor = frame_type ? PyObject_GetAttrString(frame_type, name) : NULL;
	Py_XDECREF(frame_type);
	Py_XDECREF(types);
	if (!attribute->descriptor)
		return -1;
	attribute->get = (descrgetfunc)PyType_GetSlot(Py_TYPE(attribute->descriptor),
						      Py_tp_descr_get);
	if (!attribute->get)
		PyErr_Format(PyExc_ImportError, "cannot read '%s' of this Python's frames", name);
	return attribute->get ? 0 : -1;
}

int sites_init(void)
{
	return find_frame_attribute(&frame_back, "f_back") ||
	       find_frame_attribute(&frame_instruction, "f_lasti");
}

static PyObject *read_frame(const struct frame_attribute *attribute, PyObject *frame)
{
	return attribute->get(attribute->descriptor, frame, NULL);
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

/* An entry of the scope keeps its code objects alive, so no other code can get their addresses. */
static PyObject *hash_stack(void)
{
	PyObject *frame = Py_XNewRef((PyObject *)PyEval_GetFrame());
	uint64_t hash = 0;

	while (frame && frame != Py_None) {
		PyObject *instruction = read_frame(&frame_instruction, frame), *back = NULL;
		PyCodeObject *code = PyFrame_GetCode((PyFrameObject *)frame);

		if (instruction) {
			hash = mix(mix(hash, (uintptr_t)code),
				   (uint64_t)PyLong_AsLong(instruction));
			Py_DECREF(instruction);
			back = read_frame(&frame_back, frame);
		}
		Py_DECREF((PyObject *)code);
		Py_DECREF(frame);
		if (!back)
			return NULL;
		frame = back;
	}
	Py_XDECREF(frame);
	return PyLong_FromUnsignedLongLong(hash);
}

/* Returns a tuple that starts with a site's capsule. */
PyObject *native_here(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused))
{
	PyObject *scope = PyObject_CallNoArgs(scope_getter);
	PyObject *key = scope ? hash_stack() : NULL;
	PyObject *entry = key ? Py_XNewRef(PyDict_GetItemWithError(scope, key)) : NULL;

	if (!entry && !PyErr_Occurred())
		entry = PyObject_CallMethod(scope, "learn", "O", key);
	Py_XDECREF(key);
	Py_XDECREF(scope);
	return entry;
}

bool find_caller(struct caller *caller)
{
	PyObject *entry = native_here(NULL, NULL);
	PyObject *capsule = entry ? PyTuple_GetItem(entry, 0) : NULL;

	caller->site = capsule ? PyCapsule_GetPointer(capsule, CAPSULE_NAME) : NULL;
	caller->keeper = entry;
	if (!caller->site)
		Py_XDECREF(entry);
	return caller->site;
}

PyObject *native_set_scope_getter(PyObject *Py_UNUSED(module), PyObject *getter)
{
	Py_XDECREF(scope_getter);
	scope_getter = Py_NewRef(getter);
	return Py_NewRef(Py_None);
}

static void free_site(PyObject *capsule)
{
	struct objarena_site *site = PyCapsule_GetPointer(capsule, CAPSULE_NAME);

	objarena_forget_site(site);
	PyMem_Free(site);
	Py_XDECREF((PyObject *)PyCapsule_GetContext(capsule));
}

/* The site's text stays in the arguments, which the capsule keeps. */
PyObject *native_site(PyObject *Py_UNUSED(module), PyObject *args)
{
	struct objarena_site parsed = { .size = sizeof(parsed) }, *site;
	unsigned long long line;
	PyObject *capsule;
	int user_frame;

	if (!PyArg_ParseTuple(args, "yKyyyp", &parsed.file, &line, &parsed.function, &parsed.tag,
			      &parsed.stack, &user_frame))
		return NULL;
	parsed.line = line;
	parsed.flags = user_frame ? 0 : OBJARENA_SITE_NOT_USER;
	site = PyMem_Malloc(sizeof(*site));
	if (!site)
		return PyErr_NoMemory();
	*site = parsed;
	capsule = PyCapsule_New(site, CAPSULE_NAME, free_site);
	if (capsule)
		PyCapsule_SetContext(capsule, Py_NewRef(args));
	else
		PyMem_Free(site);
	return capsule;
}

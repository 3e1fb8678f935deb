// SPDX-License-Identifier: LGPL-2.1-or-later
#include "extension.h"

#include <pthread.h>

PyTypeObject *handle_type, *block_type, *view_type, *queue_type, *pending_type;
unsigned long generation;

void *new_object(PyTypeObject *type)
{
	return PyType_GenericAlloc(type, 0);
}

void free_object(void *object)
{
	PyTypeObject *type = Py_TYPE((PyObject *)object);

	PyObject_Free(object);
	Py_DECREF(type);
}

bool has_arguments(Py_ssize_t count, Py_ssize_t expected)
{
	if (count != expected)
		PyErr_Format(PyExc_TypeError, "expected %zd arguments, got %zd", expected, count);
	return count == expected;
}

PyObject *decode_text(const char *text)
{
	return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "surrogateescape");
}

static PyObject *parse_with(int (*parse)(const char *, uint64_t *), PyObject *args)
{
	const char *text;
	uint64_t value;
	int err;

	if (!PyArg_ParseTuple(args, "y", &text))
		return NULL;
	err = parse(text, &value);
	return err ? raise_error(FOR_ANY, err) : PyLong_FromUnsignedLongLong(value);
}

static PyObject *native_parse_size(PyObject *Py_UNUSED(module), PyObject *args)
{
	return parse_with(objarena_parse_size, args);
}

static PyObject *native_parse_time(PyObject *Py_UNUSED(module), PyObject *args)
{
	return parse_with(objarena_parse_time, args);
}

static PyMethodDef functions[] = {
	{ "open", native_open, METH_VARARGS, NULL },
	{ "bounds", native_bounds, METH_O, NULL },
	{ "site", native_site, METH_VARARGS, NULL },
	{ "here", native_here, METH_NOARGS, NULL },
	{ "set_scope_getter", native_set_scope_getter, METH_O, NULL },
	{ "parse_size", native_parse_size, METH_VARARGS, NULL },
	{ "parse_time", native_parse_time, METH_VARARGS, NULL },
	{ 0 },
};

static struct PyModuleDef definition = {
	.m_base = PyModuleDef_HEAD_INIT,
	.m_name = "objarena._native",
	.m_size = -1,
	.m_methods = functions,
};

static bool add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **type)
{
	*type = (PyTypeObject *)PyType_FromSpec(spec);
	return *type && !PyModule_AddType(module, *type);
}

static void count_fork(void)
{
	generation++;
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
	PyObject *module;

	if (pthread_atfork(NULL, NULL, count_fork))
		return PyErr_NoMemory();
	if (errors_init() || sites_init())
		return NULL;
	module = PyModule_Create(&definition);
	if (module && !(add_type(module, &handle_spec, &handle_type) &&
			add_type(module, &block_spec, &block_type) &&
			add_type(module, &view_spec, &view_type) &&
			add_type(module, &queue_spec, &queue_type) &&
			add_type(module, &pending_spec, &pending_type)))
		Py_CLEAR(module);
	return module;
}

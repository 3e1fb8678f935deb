// SPDX-License-Identifier: LGPL-2.1-or-later
/* The library's errors as exceptions. _errors.py chooses which. */
#include "extension.h"

static PyObject *translate, *is_the_objects, *later_format;

int errors_init(void)
{
	PyObject *errors = PyImport_ImportModule("objarena._errors");

	translate = errors ? PyObject_GetAttrString(errors, "translate") : NULL;
	is_the_objects = translate ? PyObject_GetAttrString(errors, "is_the_objects") : NULL;
	later_format = is_the_objects ? PyObject_GetAttrString(errors, "LaterFormat") : NULL;
	Py_XDECREF(errors);
	return later_format ? 0 : -1;
}

void *raise_error(const char *purpose, int err)
{
	PyObject *exception = PyObject_CallFunction(translate, "siN", purpose, -err,
						    decode_text(objarena_last_error()));

	if (exception) {
		PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
		Py_DECREF(exception);
	}
	return NULL;
}

PyObject *none_or_error(const char *purpose, int err)
{
	return err ? raise_error(purpose, err) : Py_NewRef(Py_None);
}

void *raise_later_format(unsigned int version)
{
	return PyErr_Format(
		later_format,
		"cannot read the object: a later objarena made it, in format %u (upgrade this one)",
		version);
}

bool error_is_the_objects(void)
{
	PyObject *type, *error, *traceback, *answer;
	bool result;

	PyErr_Fetch(&type, &error, &traceback);
	PyErr_NormalizeException(&type, &error, &traceback);
	answer = PyObject_CallFunctionObjArgs(is_the_objects, error, traceback ?: Py_None, NULL);
	if (!answer) {
		/* A signal's handler has raised, and its exception takes the place of the first. */
		Py_XDECREF(type);
		Py_XDECREF(error);
		Py_XDECREF(traceback);
		return false;
	}
	result = answer == Py_True;
	Py_DECREF(answer);
	PyErr_Restore(type, error, traceback);
	return result;
}

// SPDX-License-Identifier: LGPL-2.1-or-later
/* The built-in functions of the adapter for Ray. python/objarena_agent/calls.pyi describes them. */
#include <string.h>

#include "helper.h"
#include "keepers/search.h"
#include "thread.h"

#define UNUSED __attribute__((unused))
#define MOST_WORDS 16

struct site_blocks {
	VECTOR(struct site_block) all;
};

static bool parse_blocks(py_object *list, struct site_blocks *blocks)
{
	for (ssize_t i = 0; i < AT(ssize_t, list, OBJECT_LENGTH); i++) {
		py_object *arguments = py.Py_BuildValue("(O)", py.PyList_GetItem(list, i));
		struct site_block *block = vector_add(&blocks->all);
		bool parsed = arguments && block &&
			      py.PyArg_ParseTuple(arguments, "(KKKI)", &block->address,
						  &block->size, &block->weight, &block->site);

		py.Py_DecRef(arguments);
		if (!block)
			py.PyErr_NoMemory();
		if (!parsed)
			return false;
	}
	return true;
}

static py_object *str_from(const char *text)
{
	return py.PyUnicode_DecodeUTF8(text, (ssize_t)strlen(text), "surrogateescape");
}

static bool append_keeper(py_object *list, const struct keeper *keeper)
{
	py_object *pair = py.Py_BuildValue(
		"I{sNsNsKsNsNsNsIsd}", keeper->site, "path", str_from(keeper->path), "type",
		str_from(keeper->type), "items", keeper->items, "bound",
		py.Py_BuildValue(keeper->bound ? "K" : "", keeper->bound), "queue",
		py.PyBool_FromLong(keeper->queue), "consumer", str_from(keeper->consumer),
		"containers", keeper->containers, "share", keeper->share);
	bool appended = pair && !py.PyList_Append(list, pair);

	py.Py_DecRef(pair);
	return appended;
}

static py_object *list_keepers(const struct keepers *keepers)
{
	py_object *list = py.PyList_New(0);

	vector_for_each(keeper, &keepers->all)
		if (!list || !append_keeper(list, keeper)) {
			py.Py_DecRef(list);
			return NULL;
		}
	return list;
}

static py_object *call_keepers(py_object *module UNUSED, py_object *arguments)
{
	double seconds = (double)SEARCH_NS / NS_PER_SECOND;
	struct site_blocks blocks = { 0 };
	struct keepers keepers = { 0 };
	py_object *list, *found = NULL;
	int all_alive;

	if (py.PyArg_ParseTuple(arguments, "O!p|d", py.PyList_Type, &list, &all_alive, &seconds) &&
	    parse_blocks(list, &blocks)) {
		self.paused++;
		search_blocks(blocks.all.items, blocks.all.count, all_alive,
			      (uint64_t)(seconds * NS_PER_SECOND), &keepers);
		self.paused--;
		found = list_keepers(&keepers);
	}
	vector_free(&blocks.all);
	vector_free(&keepers.all);
	return found;
}

static py_object *call_instances(py_object *module UNUSED, py_object *type)
{
	py_object *list = py.PyList_New(0);

	self.paused++;
	if (list && !search_instances(type, list)) {
		py.Py_DecRef(list);
		list = NULL;
	}
	self.paused--;
	return list;
}

static py_object *call_address(py_object *module UNUSED, py_object *object)
{
	struct py_buffer buffer;
	uint64_t address;

	if (py.PyObject_GetBuffer(object, &buffer, 0))
		return NULL;
	address = (uintptr_t)buffer.data;
	py.PyBuffer_Release(&buffer);
	return py.Py_BuildValue("K", address);
}

static py_object *call_monotonic(py_object *module UNUSED, py_object *none UNUSED)
{
	return py.Py_BuildValue("d", (double)coarse_now_ns() / NS_PER_SECOND);
}

static py_object *call_thread_time(py_object *module UNUSED, py_object *none UNUSED)
{
	return py.Py_BuildValue("d", (double)thread_time_ns() / NS_PER_SECOND);
}

static py_object *call_is_users(py_object *module UNUSED, py_object *file)
{
	const char *text = py.PyBytes_AsString(file);

	return text ? py.PyBool_FromLong(objarena_heap_is_users(text)) : NULL;
}

static py_object *call_stem(py_object *module UNUSED, py_object *none UNUSED)
{
	return py.Py_BuildValue("y", objarena_heap_stem());
}

static py_object *call_publish_ray(py_object *module UNUSED, py_object *json)
{
	const char *text = py.PyBytes_AsString(json);

	if (!text)
		return NULL;
	agent_publish("ray", text, strlen(text));
	return py.Py_BuildValue("");
}

static py_object *call_append(py_object *module UNUSED, py_object *arguments)
{
	const char *name, *text;
	int create;

	if (!py.PyArg_ParseTuple(arguments, "yyp", &name, &text, &create))
		return NULL;
	agent_append(name, text, create);
	return py.Py_BuildValue("");
}

/* @words has room for MOST_WORDS and their end. */
static void list_words(py_object *list, char **words)
{
	for (ssize_t i = 0; i < AT(ssize_t, list, OBJECT_LENGTH) && i < MOST_WORDS; i++)
		*words++ = py.PyBytes_AsString(py.PyList_GetItem(list, i));
	*words = NULL;
}

static py_object *call_start_helper(py_object *module UNUSED, py_object *arguments)
{
	char *argv[MOST_WORDS + 1], *environment[MOST_WORDS + 1];
	py_object *words, *variables;

	if (!py.PyArg_ParseTuple(arguments, "O!O!", py.PyList_Type, &words, py.PyList_Type,
				 &variables))
		return NULL;
	list_words(words, argv);
	list_words(variables, environment);
	return py.Py_BuildValue("i", helper_start(argv, environment));
}

static py_object *call_wait(py_object *module UNUSED, py_object *arguments)
{
	int pid, timeout_ms;
	void *thread;

	if (!py.PyArg_ParseTuple(arguments, "ii", &pid, &timeout_ms))
		return NULL;
	thread = py.PyEval_SaveThread();
	helper_wait(pid, timeout_ms);
	py.PyEval_RestoreThread(thread);
	return py.Py_BuildValue("");
}

static struct py_method methods[] = {
	{ "keepers", call_keepers, PY_METH_VARARGS, NULL },
	{ "instances", call_instances, PY_METH_O, NULL },
	{ "address", call_address, PY_METH_O, NULL },
	{ "monotonic", call_monotonic, PY_METH_NOARGS, NULL },
	{ "thread_time", call_thread_time, PY_METH_NOARGS, NULL },
	{ "is_users", call_is_users, PY_METH_O, NULL },
	{ "stem", call_stem, PY_METH_NOARGS, NULL },
	{ "publish_ray", call_publish_ray, PY_METH_O, NULL },
	{ "append", call_append, PY_METH_VARARGS, NULL },
	{ "start_helper", call_start_helper, PY_METH_VARARGS, NULL },
	{ "wait", call_wait, PY_METH_VARARGS, NULL },
	{ 0 },
};

py_object *objarena_heap_calls(void)
{
	py_object *module = py.PyModule_New("calls");

	if (!module || !py.PyModule_AddFunctions(module, methods))
		return module;
	py.Py_DecRef(module);
	return NULL;
}

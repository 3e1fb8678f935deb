// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Notices the import of Ray, and runs python/start.py then. The import system asks
 * _imp.find_frozen() about every module before it searches for a file.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agent.h"
#include "keepers/objects.h"
#include "python_builtins.h"
#include "thread.h"
#include "tracker.h"

#define RAY_PREFIX "ray."
#define RAY_CORE "ray._raylet"

static py_object *(*find_frozen)(py_object *module, py_object *const *arguments, ssize_t count,
				 py_object *keywords);
static py_object *importing;

static char *read_source(const char *path)
{
	FILE *stream = fopen(path, "re");
	char *source = NULL;
	size_t size = 0;

	if (!stream)
		return NULL;
	if (getdelim(&source, &size, '\0', stream) < 0) {
		free(source);
		source = NULL;
	}
	fclose(stream);
	return source;
}

static bool run_start(const char *source, const char *path)
{
	py_object *code = py.Py_CompileString(source, path, PY_FILE_INPUT);
	py_object *globals = NULL, *result = NULL;

	if (code)
		globals = py.Py_BuildValue("{sssNsOsN}", "__name__", "_objarena_agent", "__file__",
					   py.PyUnicode_DecodeFSDefault(path), "__builtins__",
					   py.PyEval_GetBuiltins(), "calls", objarena_heap_calls());
	if (globals)
		result = py.PyEval_EvalCode(code, globals, globals);
	if (result)
		importing = py.PyMapping_GetItemString(globals, "importing");
	py.Py_DecRef(result);
	py.Py_DecRef(globals);
	py.Py_DecRef(code);
	return importing;
}

/* Returns false with an exception. */
static bool load(void)
{
	char *path, *source = NULL;
	bool raised = false;

	if (asprintf(&path, "%sstart.py", agent_directory()) >= 0) {
		source = read_source(path);
		raised = source && !run_start(source, path);
		free(source);
		free(path);
	}
	if (!importing)
		tracker_add_caveat(CAVEAT_NO_AGENT);
	return !raised;
}

/* A debugger or a profiler is not to see the adapter. Returns false with an exception. */
static bool tell_adapter(py_object *name)
{
	void *thread = py.PyThreadState_Get();
	bool passed;

	self.paused++;
	py.PyThreadState_EnterTracing(thread);
	passed = importing || load();
	if (importing) {
		py_object *result = py.PyObject_CallFunction(importing, "O", name);

		passed = result;
		py.Py_DecRef(result);
	}
	py.PyThreadState_LeaveTracing(thread);
	self.paused--;
	return passed;
}

/* A package of the program's own that is called ray has no such core. */
static bool is_for_adapter(const py_object *name)
{
	if (!importing)
		return str_is(name, RAY_CORE);
	return !strncmp(name_from(name).text, RAY_PREFIX, strlen(RAY_PREFIX));
}

static py_object *see_import(py_object *module, py_object *const *arguments, ssize_t count,
			     py_object *keywords)
{
	if (count > 0 && is_for_adapter(arguments[0]) &&
	    py.PyInterpreterState_Get() == py.PyInterpreterState_Main() &&
	    !tell_adapter(arguments[0]))
		return NULL;
	return find_frozen(module, arguments, count, keywords);
}

bool ray_watch(void)
{
	struct py_method *method = builtin_method("_imp", "find_frozen",
						  PY_METH_FASTCALL | PY_METH_KEYWORDS);

	if (!method)
		return false;
	find_frozen = method->call;
	method->call = see_import;
	return true;
}

// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Only atexit tells that a program has ended while its threads and objects are still there. The
 * sampler's entry is kept apart from the program's, which cannot count, clear, run or remove it.
 */
#include <string.h>

#include "keepers/layout.h"
#include "python_builtins.h"

typedef py_object *with_argument(py_object *module, py_object *argument);
typedef py_object *with_keywords(py_object *module, py_object *arguments, py_object *keywords);

static with_argument count_entries, clear_entries, run_entries, remove_entries;

enum {
	COUNT,
	CLEAR,
	RUN,
	REMOVE,
	HOOKS
};

static struct hook {
	const char *name;
	int flags;
	with_argument *own, *original;
	struct py_method *method;
} hooks[HOOKS] = {
	[COUNT] = { .name = "_ncallbacks", .flags = PY_METH_NOARGS, .own = count_entries },
	[CLEAR] = { .name = "_clear", .flags = PY_METH_NOARGS, .own = clear_entries },
	[RUN] = { .name = "_run_exitfuncs", .flags = PY_METH_NOARGS, .own = run_entries },
	[REMOVE] = { .name = "unregister", .flags = PY_METH_O, .own = remove_entries },
};

/* Its type is static, so that neither the collector nor object.__subclasses__() knows of it. */
static union {
	py_object head;
	char bytes[TYPE_MOST_BYTES];
} entry_type;

/* With a function, it stands in for that in comparisons with the program's entries. */
static struct entry {
	py_object head;
	py_object *function;
} entry = { { 1, &entry_type }, NULL };

static void (*exit_handler)(void);
static with_keywords *register_entry;
static bool registered;
static unsigned int runs_by_program;

static bool is_main_interpreter(void)
{
	return py.PyInterpreterState_Get() == py.PyInterpreterState_Main();
}

static void add_entry(void)
{
	py_object *arguments = py.Py_BuildValue("(O)", &entry);

	/* The entries belong to the interpreter, and the module is not looked at. */
	py_object *result = arguments ? register_entry(NULL, arguments, NULL) : NULL;

	registered = result;
	if (!result)
		py.PyErr_Clear();
	py.Py_DecRef(result);
	py.Py_DecRef(arguments);
}

static py_object *count_entries(py_object *module, py_object *unused)
{
	py_object *count = hooks[COUNT].original(module, unused);
	long value;

	if (!count || !registered || !is_main_interpreter())
		return count;
	value = py.PyLong_AsLong(count);
	py.Py_DecRef(count);
	return py.Py_BuildValue("l", value - 1);
}

static py_object *clear_entries(py_object *module, py_object *unused)
{
	py_object *result = hooks[CLEAR].original(module, unused);

	if (result && is_main_interpreter())
		add_entry();
	return result;
}

/* This clears them too. */
static py_object *run_entries(py_object *module, py_object *unused)
{
	py_object *result;

	if (!is_main_interpreter())
		return hooks[RUN].original(module, unused);
	runs_by_program++;
	result = hooks[RUN].original(module, unused);
	runs_by_program--;
	if (result)
		add_entry();
	return result;
}

/* The argument's own __eq__ is not to be shown the sampler's entry. */
static py_object *remove_entries(py_object *module, py_object *function)
{
	struct entry stand_in = { { 1, &entry_type }, function };

	return hooks[REMOVE].original(module,
				      unregister_asks_its_argument() ? &stand_in.head : function);
}

static py_object *call_entry(py_object *called __attribute__((unused)),
			     py_object *arguments __attribute__((unused)),
			     py_object *keywords __attribute__((unused)))
{
	if (!runs_by_program) {
		for (struct hook *hook = hooks; hook < hooks + HOOKS; hook++)
			hook->method->call = hook->original;
		exit_handler();
	}
	return py.Py_BuildValue("");
}

static py_object *compare_entry(const struct entry *own, py_object *other, int operation)
{
	int result = operation == PY_NOT_EQUAL;

	if (own->function && other != &entry.head)
		result = py.PyObject_RichCompareBool(own->function, other, operation);
	return result < 0 ? NULL : py.PyBool_FromLong(result);
}

static void set_slot(size_t offset, uintptr_t value)
{
	memcpy(entry_type.bytes + offset, &value, sizeof(value));
}

bool exit_watch(void (*handler)(void))
{
	struct py_method *method = builtin_method("atexit", "register",
						  PY_METH_VARARGS | PY_METH_KEYWORDS);

	for (struct hook *hook = hooks; hook < hooks + HOOKS; hook++) {
		hook->method = builtin_method("atexit", hook->name, hook->flags);
		if (!method || !hook->method)
			return false;
	}
	entry_type.head = (py_object){ 1, py.PyType_Type };
	set_slot(TYPE_NAME, (uintptr_t) "objarena_heap_exit");
	set_slot(TYPE_BASIC_SIZE, sizeof(entry));
	set_slot(TYPE_CALL, (uintptr_t)call_entry);
	set_slot(TYPE_COMPARE, (uintptr_t)compare_entry);
	exit_handler = handler;
	register_entry = method->call;
	for (struct hook *hook = hooks; hook < hooks + HOOKS; hook++) {
		hook->original = hook->method->call;
		hook->method->call = hook->own;
	}
	add_entry();
	return registered;
}

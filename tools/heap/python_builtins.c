// SPDX-License-Identifier: LGPL-2.1-or-later
#include "python_builtins.h"

#include <string.h>

#include "keepers/layout.h"

struct builtin_module {
	const char *name;
	py_object *(*initialize)(void);
};

/* The modules in question are initialized in phases, so this only returns a static definition. */
static const py_object *definition_of(const char *name)
{
	const struct builtin_module *module = AT(struct builtin_module *, py.PyImport_Inittab, 0);

	for (; module->name; module++)
		if (!strcmp(module->name, name) && module->initialize)
			return module->initialize();
	return NULL;
}

struct py_method *builtin_method(const char *module, const char *name, int flags)
{
	const py_object *definition = definition_of(module);
	struct py_method *method;

	if (!definition || definition->type != py.PyModuleDef_Type)
		return NULL;
	method = AT(struct py_method *, definition, MODULE_DEFINITION_METHODS);
	for (; method && method->name; method++)
		if (!strcmp(method->name, name) && method->flags == flags)
			return method;
	return NULL;
}

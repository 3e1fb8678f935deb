/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Stands in front of functions of CPython's built-in modules, through their tables of methods. That
 * imports nothing, and the program sees the same objects as ever. All of it needs the GIL.
 */
#ifndef HEAP_PYTHON_BUILTINS_H
#define HEAP_PYTHON_BUILTINS_H

#include "cpython.h"

/* NULL unless there is such a function, with the calling convention of @flags. */
struct py_method *builtin_method(const char *module, const char *name, int flags);

/* python_exit.c. Has @handler called after the program's atexit handlers, before its teardown. */
bool exit_watch(void (*handler)(void));

/* python_ray.c. Loads the adapter for Ray, if and when the program imports Ray. */
bool ray_watch(void);

#endif

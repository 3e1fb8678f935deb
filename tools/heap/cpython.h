/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parts of CPython's API that the sampler uses, and what its python_*.c files share. */
#ifndef HEAP_CPYTHON_H
#define HEAP_CPYTHON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "format.h"

#define PY_FILE_INPUT 257
#define PY_METH_VARARGS 1
#define PY_METH_KEYWORDS 2
#define PY_METH_NOARGS 4
#define PY_METH_O 8
#define PY_METH_FASTCALL 128
#define PY_NOT_EQUAL 3

typedef struct py_object {
	ssize_t references;
	const void *type;
} py_object;

struct py_method {
	const char *name;
	void *call; /* its type depends on the flags */
	int flags;
	const char *doc;
};

struct py_buffer {
	void *data;
	void *rest[9];
};

enum py_domain {
	PY_DOMAIN_MEM = 1,
	PY_DOMAIN_OBJECT
};

struct py_allocator {
	void *context;
	void *(*malloc)(void *context, size_t size);
	void *(*calloc)(void *context, size_t count, size_t size);
	void *(*realloc)(void *context, void *block, size_t size);
	void (*free)(void *context, void *block);
};

struct py_arena_allocator {
	void *context;
	void *(*alloc)(void *context, size_t size);
	void (*free)(void *context, void *arena, size_t size);
};

#define CPYTHON_FUNCTIONS(F)                                                                      \
	F(int, Py_IsInitialized, void)                                                            \
	F(int, Py_AddPendingCall, int (*)(void *), void *)                                        \
	F(void, Py_GetArgcArgv, int *, wchar_t ***)                                               \
	F(py_object *, Py_CompileString, const char *, const char *, int)                         \
	F(py_object *, Py_BuildValue, const char *, ...)                                          \
	F(void, Py_DecRef, py_object *)                                                           \
	F(py_object *, PyEval_EvalCode, py_object *, py_object *, py_object *)                    \
	F(py_object *, PyEval_GetBuiltins, void)                                                  \
	F(void *, PyEval_SaveThread, void)                                                        \
	F(void, PyEval_RestoreThread, void *)                                                     \
	F(void, PyErr_Clear, void)                                                                \
	F(py_object *, PyObject_GetAttrString, py_object *, const char *)                         \
	F(py_object *, PyObject_CallFunction, py_object *, const char *, ...)                     \
	F(py_object *, PyMapping_GetItemString, py_object *, const char *)                        \
	F(long, PyLong_AsLong, py_object *)                                                       \
	F(py_object *, PyList_New, ssize_t)                                                       \
	F(char *, PyBytes_AsString, py_object *)                                                  \
	F(py_object *, PyBool_FromLong, long)                                                     \
	F(py_object *, PyUnicode_DecodeFSDefault, const char *)                                   \
	F(py_object *, PyUnicode_DecodeUTF8, const char *, ssize_t, const char *)                 \
	F(py_object *, PyImport_GetModuleDict, void)                                              \
	F(py_object *, PyModule_New, const char *)                                                \
	F(int, PyModule_AddFunctions, py_object *, struct py_method *)                            \
	F(int, PyArg_ParseTuple, py_object *, const char *, ...)                                  \
	F(py_object *, PyErr_NoMemory, void)                                                      \
	F(int, PyList_Append, py_object *, const py_object *)                                     \
	F(py_object *, PyList_GetItem, py_object *, ssize_t)                                      \
	F(int, PyDict_Next, const py_object *, ssize_t *, const py_object **, const py_object **) \
	F(long, PyLong_AsLongAndOverflow, const py_object *, int *)                               \
	F(int, PyType_IsSubtype, const void *, const void *)                                      \
	F(int, PyObject_RichCompareBool, py_object *, py_object *, int)                           \
	F(int, PyObject_IS_GC, const py_object *)                                                 \
	F(int, PyObject_GC_IsTracked, const py_object *)                                          \
	F(int, PyObject_GetBuffer, py_object *, struct py_buffer *, int)                          \
	F(void, PyBuffer_Release, struct py_buffer *)                                             \
	F(py_object **, _PyObject_GetDictPtr, const py_object *)                                  \
	F(int, _PyEval_AddPendingCall, void *, int (*)(void *), void *, int)                      \
	F(void *, PyInterpreterState_ThreadHead, void *)                                          \
	F(void *, PyThreadState_Next, void *)                                                     \
	F(void *, PyInterpreterState_Get, void)                                                   \
	F(void *, PyInterpreterState_Main, void)                                                  \
	F(void *, PyThreadState_Get, void)                                                        \
	F(void, PyThreadState_EnterTracing, void *)                                               \
	F(void, PyThreadState_LeaveTracing, void *)                                               \
	F(void *, PyGILState_GetThisThreadState, void)                                            \
	F(int, PyGILState_Check, void)                                                            \
	F(int, PyGILState_Ensure, void)                                                           \
	F(void, PyGILState_Release, int)                                                          \
	F(void, PyMem_GetAllocator, enum py_domain, struct py_allocator *)                        \
	F(void, PyMem_SetAllocator, enum py_domain, struct py_allocator *)                        \
	F(void, PyObject_GetArenaAllocator, struct py_arena_allocator *)                          \
	F(void, PyObject_SetArenaAllocator, struct py_arena_allocator *)

#define CPYTHON_VARIABLES(F)      \
	F(void, PyAsyncGen_Type)  \
	F(void, PyCFunction_Type) \
	F(void, PyCell_Type)      \
	F(void, PyCoro_Type)      \
	F(void, PyFloat_Type)     \
	F(void, PyFunction_Type)  \
	F(void, PyGen_Type)       \
	F(void, PyImport_Inittab) \
	F(void, PyList_Type)      \
	F(void, PyLong_Type)      \
	F(void, PyMethod_Type)    \
	F(void, PyModuleDef_Type) \
	F(void, PyModule_Type)    \
	F(void, PyType_Type)      \
	F(void, PyUnicode_Type)

#define CPYTHON_MEMBER(result, name, ...) result (*name)(__VA_ARGS__);
#define CPYTHON_ADDRESS(type, name) const type *name;

extern struct cpython {
	CPYTHON_FUNCTIONS(CPYTHON_MEMBER)
	CPYTHON_VARIABLES(CPYTHON_ADDRESS)
	const void *code_type;
} py;

/* python_frames.c */
bool frames_know_version(int minor);

/* With the GIL: checks the layout against a real code object, and starts to read frames. */
bool frames_start(void);
void frames_stop(void);

/* python_cells.c. With the tracker's lock; may rewrite @file. */
void cells_note_file(char *file, size_t size);
void cells_attend(void);

/* python_names.c */
void names_prepare(char **argv);
enum heap_frame_kind kind_of_frame(const char *file, const char *function);

/* python_objects.c. Before the interpreter starts. */
void objects_prepare(void);

/* With the GIL; returns false if malloc() sees the small objects anyway. */
bool objects_start(void);

/* Has the next small object call agent_attend() and cells_attend(). */
void objects_hurry(void);

/* python_agent.c. With the GIL. */
void agent_start(void);
bool agent_is_wanted(void);

/* With the GIL. */
void agent_attend(bool may_start_thread);

#endif

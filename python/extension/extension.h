/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * objarena._native: libobjarena for the typed Python above it. _native.pyi describes the interface.
 *
 *   View -> Block -> Handle <- Queue <- Pending
 *
 * An arrow is a reference. None points back, so a hold ends with its last view and no type needs the
 * cycle collector. All state here is guarded by the GIL.
 */
#ifndef OA_EXTENSION_H
#define OA_EXTENSION_H

#define PY_SSIZE_T_CLEAN
#define Py_LIMITED_API 0x030b0000
#include <Python.h>

/* That of Python 3.12 takes no reference, which would crash 3.11. */
#undef Py_RETURN_NONE

#include <errno.h>
#include <objarena.h>
#include <string.h>

/* This process as a client of one arena. */
struct handle {
	PyObject ob_base;
	struct objarena *arena;
	struct handle *next;
	void *private_blocks; /* a tsearch() tree of those that have a copy-on-write view */
	unsigned long dropped_before; /* blocks of an earlier generation have lost their holds */
};

/* One hold. */
struct block {
	PyObject ob_base;
	struct handle *handle;
	struct objarena_block held;
	unsigned long generation;
	size_t used_start, used_end; /* the bytes that a private view needs: those of its message */

	/* While it has a copy-on-write view. The capsule that ends the view refers to the block. */
	PyObject *private_capsule;
	char *private_data; /* the view of @used_start */
};

/* Bytes that @owner keeps alive: a block, the capsule of a private view, or any other object. */
struct view {
	PyObject ob_base;
	PyObject *owner;
	char *data;
	size_t size;
	bool writable;
};

extern PyTypeObject *handle_type, *block_type, *view_type, *queue_type, *pending_type;
extern PyType_Spec handle_spec, block_spec, view_spec, queue_spec, pending_spec;

/* How many forks lie between the first process and this one. */
extern unsigned long generation;

#define FASTCALL(function) (PyCFunction)(void (*)(void))(function), METH_FASTCALL
#define TYPE_FLAGS \
	(Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION)

/* module.c */

void *new_object(PyTypeObject *type);
void free_object(void *object);

/* Raises TypeError unless a function got @expected arguments. */
bool has_arguments(Py_ssize_t count, Py_ssize_t expected);

/* Users' text, in which invalid UTF-8 survives as it does in file names. */
PyObject *decode_text(const char *text);

/* error.c */

/* What a call was for, which decides the exception. The names are those of _errors.py. */
#define FOR_ANY "any"
#define FOR_ALLOCATE "allocate"
#define FOR_TICKET "ticket"
#define FOR_SEND "send"
#define FOR_RECEIVE "receive"

int errors_init(void);

/* Raises the library's last error, which was @err, and returns NULL. */
void *raise_error(const char *purpose, int err);

/* None, or else as raise_error(). */
PyObject *none_or_error(const char *purpose, int err);

/* Raises the error for an object that a later release made, in the format @version. */
void *raise_later_format(unsigned int version);

/* Whether the exception that is set says that a received object is at fault. It stays set. */
bool error_is_the_objects(void);

/* pending.c */

enum outcome {
	COMMITTED,
	ABANDONED,
	FAILED, /* with an exception set */
};

struct pending_kind {
	size_t state_size;
	/* Makes the call final, or raises. NULL if there is nothing to do. */
	bool (*commit)(struct handle *handle, void *state);
	/* Undoes the call unless it was committed, and frees what @state refers to. */
	void (*end)(struct handle *handle, void *state, enum outcome outcome);
};

struct pending {
	PyObject ob_base;
	const struct pending_kind *kind;
	struct handle *handle;
	void *state; /* starts as zeroes; NULL once the call has ended */
	PyObject *value;
	unsigned long generation;
};

struct pending *pending_new(struct handle *handle, const struct pending_kind *kind);

/* Takes both references. Returns @pending, or undoes the call if @value is NULL. */
PyObject *pending_begun(struct pending *pending, PyObject *value);

/* Takes the reference to @pending, which may be NULL, and returns its value. */
PyObject *commit_now(PyObject *pending);

/* wait.c */

struct wait {
	int timeout_ms; /* what is left */
	int64_t since_ms;
};

struct wait wait_begin(int timeout_ms);

/*
 * Runs the handlers of signals that came since, as they would not end the next sleep, and deducts
 * the time that has passed. Returns false if a handler raised.
 */
bool wait_resume(struct wait *wait);

/* Whether to repeat a call that failed with @err. */
bool wait_again(struct wait *wait, int err);

/* Raises, unless a signal's handler has. */
void *raise_after_wait(const char *purpose, int err);

/* Runs @statement while other threads run. */
#define WITHOUT_GIL(statement)                                    \
	do {                                                      \
		PyThreadState *this_thread = PyEval_SaveThread(); \
                                                                  \
		statement;                                        \
		PyEval_RestoreThread(this_thread);                \
	} while (0)

/* site.c */

/* @keeper must be released when @site is no longer needed. */
struct caller {
	struct objarena_site *site;
	PyObject *keeper;
};

int sites_init(void);
bool find_caller(struct caller *caller);
PyObject *native_site(PyObject *module, PyObject *args);
PyObject *native_here(PyObject *module, PyObject *unused);
PyObject *native_set_scope_getter(PyObject *module, PyObject *getter);

/* handle.c */

PyObject *native_open(PyObject *module, PyObject *args);

/* allocate.c */

/* A cache line, which is also what PyTorch's own allocator gives. */
#define ALIGNMENT 64

/* Waits without the GIL, as @options or the arena say. */
void *allocate(struct handle *handle, size_t size, struct objarena_alloc_options options,
	       struct objarena_site *site);
PyObject *handle_allocate(struct handle *self, PyObject *const *args, Py_ssize_t count);

/* block.c */

/* Takes the hold, also on failure. */
struct block *block_new(struct handle *handle, const struct objarena_block *held);

/* Raises ValueError if drop_inherited() has dropped the hold. */
bool block_check_held(const struct block *block);

/* A copy-on-write view of a range of the block. */
PyObject *block_private_view(struct block *block, const char *data, size_t size);

/* The block whose private view @owner keeps alive, or NULL. */
struct block *block_of_private(PyObject *owner);

/* The address in the arena that @address shows, if it lies in a private view, or else @address. */
const char *shared_address(const struct handle *handle, const char *address);

/* Whether the @size bytes at @address lie in one private view. */
bool is_in_private_view(const struct handle *handle, const char *address, size_t size);

/* view.c */

PyObject *view_new(PyObject *owner, char *data, size_t size, bool writable);
PyObject *native_bounds(PyObject *module, PyObject *exporter);

/* share.c */

PyObject *handle_begin_share(struct handle *self, PyObject *args);
PyObject *handle_begin_put(struct handle *self, PyObject *const *args, Py_ssize_t count);
PyObject *handle_put(struct handle *self, PyObject *const *args, Py_ssize_t count);

/* claim.c */

PyObject *handle_begin_claim(struct handle *self, PyObject *object);
PyObject *handle_begin_get(struct handle *self, PyObject *object);
PyObject *handle_get(struct handle *self, PyObject *object);
PyObject *handle_revoke(struct handle *self, PyObject *object);

/* pack.c */

/* What a message would count towards a queue's bound. */
PyObject *handle_bytes_in_queue(struct handle *self, PyObject *const *args, Py_ssize_t count);

/* queue.c */

PyObject *handle_open_queue(struct handle *self, PyObject *args);

#endif

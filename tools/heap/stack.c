// SPDX-License-Identifier: LGPL-2.1-or-later
#include "stack.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <unwind.h>

#include "intern.h"
#include "python.h"
#include "side_stack.h"
#include "thread.h"

struct native_stack {
	uint32_t depth;
	uintptr_t calls[HEAP_DEPTH];
};

struct unwinding {
	struct native_stack *stack;
	uintptr_t own_start, own_end;
	void *way_out[5]; /* for __builtin_longjmp() */
};

static __thread struct unwinding *unwinding;

static void add_address(uintptr_t address)
{
	if (address && (address < unwinding->own_start || address >= unwinding->own_end))
		unwinding->stack->calls[unwinding->stack->depth++] = address;
}

static _Unwind_Reason_Code add_call(struct _Unwind_Context *context,
				    void *unused __attribute__((unused)))
{
	int interrupted = 0;
	uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);

	/* A return address may belong to the line after the call. */
	if (address)
		add_address(address - !interrupted);
	return unwinding->stack->depth < HEAP_DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/*
 * The linker puts this in the way of the unwinder's look-ups. Where an address has no entry, the
 * unwinder would read the code there, and a coroutine's outermost frame may return to anywhere.
 */
const void *__real__Unwind_Find_FDE(void *address, void *bases);
const void *__wrap__Unwind_Find_FDE(void *address, void *bases);
const void *__wrap__Unwind_Find_FDE(void *address, void *bases)
{
	const void *entry = __real__Unwind_Find_FDE(address, bases);

	if (entry || !unwinding)
		return entry;
	add_address((uintptr_t)address);
	__builtin_longjmp(unwinding->way_out, 1);
}

static void unwind(void *stack)
{
	struct unwinding state = { .stack = stack };
	struct dl_find_object own;

	if (_dl_find_object(add_call, &own))
		return;
	state.own_start = (uintptr_t)own.dlfo_map_start;
	state.own_end = (uintptr_t)own.dlfo_map_end;
	self.paused++;
	unwinding = &state;
	if (!__builtin_setjmp(state.way_out))
		_Unwind_Backtrace(add_call, NULL);
	unwinding = NULL;
	self.paused--;
}

/* The program's own name is empty, and a library's may be relative. */
static uint32_t intern_module(const struct link_map *module)
{
	static char path[2 * PATH_MAX];
	ssize_t length;

	if (*module->l_name == '/')
		return intern_text(module->l_name);
	length = readlink(*module->l_name ? "/proc/self/cwd" : "/proc/self/exe", path,
			  PATH_MAX - 1);
	if (length < 0)
		return intern_text(*module->l_name ? module->l_name : tracker.file->header.comm);
	path[length] = '\0';
	if (*module->l_name) {
		path[length] = '/';
		*stpncpy(path + length + 1, module->l_name, PATH_MAX - 1) = '\0';
	}
	return intern_text(path);
}

static uint32_t intern_call(uintptr_t address)
{
	uint64_t hash = hash_add(FRAME_NATIVE, address);
	uint32_t id = index_find(&tracker.seen, hash);
	struct heap_frame frame = { .kind = FRAME_NATIVE, .position = address };
	struct dl_find_object module;

	if (id)
		return id;
	if (!_dl_find_object((void *)address, &module)) {
		frame.file = intern_module(module.dlfo_link_map);
		frame.position -= module.dlfo_link_map->l_addr;
	}
	return remember_seen(hash, intern_frame(&frame));
}

static uint32_t intern_native(const struct native_stack *stack)
{
	struct heap_trace trace;
	uint64_t hash = hash_add(1, stack->depth);
	uint32_t id;

	for (uint32_t i = 0; i < stack->depth; i++)
		hash = hash_add(hash, stack->calls[i]);
	id = index_find(&tracker.seen, hash);
	if (id)
		return id;
	trace = (struct heap_trace){ .depth = stack->depth };
	for (uint32_t i = 0; i < stack->depth; i++)
		trace.frames[i] = intern_call(stack->calls[i]);
	return remember_seen(hash, intern_stack(&trace));
}

bool enter_with_stack(uint32_t *stack)
{
	struct native_stack native;

	if (self.paused || !tracker_enter())
		return false;
	if (python_stack(stack))
		return true;

	/* Unwinding is slow enough to hold other threads up. */
	tracker_leave();
	native.depth = 0;
	on_side_stack(unwind, &native);
	if (!tracker_enter())
		return false;
	*stack = intern_native(&native);
	return true;
}

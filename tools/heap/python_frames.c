// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The calling thread's Python stack. Only that thread changes its frames, and they keep their code
 * alive, so they can be read whether or not it holds the GIL.
 */
#include <string.h>

#include "intern.h"
#include "python.h"
#include "python_code.h"
#include "side_stack.h"

#define MOST_FRAMES 512
#define FILE_SIZE 1024
#define FUNCTION_SIZE 128

/* The tracker's lock guards these, which would be too much for a small thread's stack. */
static struct call {
	const void *code, *instruction;
	uint64_t hash;
} calls[MOST_FRAMES];
static uint32_t frame_ids[MOST_FRAMES];

static bool readable;

static bool has_at(py_object *code, const char *name, size_t offset)
{
	py_object *value = py.PyObject_GetAttrString(code, name);
	bool same = value && value == AT(py_object *, code, offset);

	py.Py_DecRef(value);
	return same;
}

bool frames_start(void)
{
	static const char file[] = "<objarena \xc3\xa9>";
	py_object *code = py.Py_CompileString("", file, PY_FILE_INPUT);
	char name[FUNCTION_SIZE] = "";

	if (code && has_at(code, "co_filename", CODE_FILE) &&
	    has_at(code, "co_qualname", CODE_QUALIFIED_NAME) &&
	    has_at(code, "co_linetable", CODE_LINE_TABLE) &&
	    AT(int, code, layout->code_first_line) == 1)
		copy_str(name, sizeof(name), AT(void *, code, CODE_QUALIFIED_NAME));
	py.Py_DecRef(code);
	py.PyErr_Clear();
	readable = !strcmp(name, "<module>");
	return readable;
}

/* Finalization frees the frames of the threads that are still running. */
void frames_stop(void)
{
	bool entered = tracker_enter();

	readable = false;
	if (entered)
		tracker_leave();
}

static const void *innermost_frame(void)
{
	const void *thread = py.PyGILState_GetThisThreadState();
	const void *frame = thread ? AT(void *, thread, layout->thread_frame) : NULL;

	return frame && layout->cframe_frame >= 0 ? AT(void *, frame, layout->cframe_frame) : frame;
}

/* A notebook's next cell may get the very addresses of the last, but its name ends otherwise. */
static uint64_t end_of_name(const void *str)
{
	size_t width;
	const char *data = str_data(str, &width);
	size_t bytes = AT(size_t, str, OBJECT_LENGTH) * width;
	uint64_t words[2] = { 0 };

	if (bytes < sizeof(words))
		memcpy(words, data, bytes);
	else
		memcpy(words, data + bytes - sizeof(words), sizeof(words));
	return words[0] + words[1] * HASH_MULTIPLIER;
}

static uint64_t names_of(const void *code)
{
	return end_of_name(AT(void *, code, CODE_FILE)) +
	       AT(uintptr_t, code, CODE_QUALIFIED_NAME) * HASH_MULTIPLIER +
	       AT(uintptr_t, code, CODE_LINE_TABLE);
}

static uint64_t hash_of_call(const void *code, const void *instruction)
{
	uint64_t place = (uintptr_t)instruction +
			 ((uint64_t)AT(int, code, layout->code_first_line) << 48);

	return hash_add(hash_add(0, place), names_of(code));
}

static size_t gather_calls(uint64_t *hash)
{
	size_t count = 0;

	for (const void *frame = innermost_frame(); frame && count < MOST_FRAMES;
	     frame = AT(void *, frame, layout->frame_previous)) {
		/* The low bits are tags. */
		const py_object *code = (void *)(AT(uintptr_t, frame, layout->frame_code) & ~3UL);
		struct call *call = &calls[count];

		if (AT(uint8_t, frame, layout->frame_owner) >= FIRST_FOREIGN_OWNER || !code ||
		    code->type != py.code_type)
			continue;
		call->code = code;
		call->instruction = AT(void *, frame, layout->frame_instruction);
		call->hash = hash_of_call(code, call->instruction);
		*hash = hash_add(*hash, call->hash);
		count++;
	}
	return count;
}

static uint32_t intern_call(const struct call *call)
{
	static char file[FILE_SIZE], function[FUNCTION_SIZE];
	uint32_t id = index_find(&tracker.seen, call->hash);
	struct heap_frame frame = { 0 };

	if (id)
		return id;
	copy_str(file, sizeof(file), AT(void *, call->code, CODE_FILE));
	copy_str(function, sizeof(function), AT(void *, call->code, CODE_QUALIFIED_NAME));
	frame.kind = kind_of_frame(file, function);
	cells_note_file(file, sizeof(file));
	frame.file = intern_text(file);
	frame.function = intern_text(function);
	frame.position = indexed_line_of(call->code, call->instruction,
					 hash_of_call(call->code, call->code));
	return remember_seen(call->hash, intern_frame(&frame));
}

static enum heap_frame_kind kind_at(size_t index)
{
	return tracker.file->frames[frame_ids[index]].kind;
}

static size_t find_site(size_t count)
{
	static const enum heap_frame_kind wanted[] = { FRAME_USER, FRAME_NAMELESS, FRAME_LIBRARY };

	for (size_t choice = 0; choice < sizeof(wanted) / sizeof(*wanted); choice++)
		for (size_t i = 0; i < count; i++)
			if (kind_at(i) == wanted[choice])
				return i;
	return 0;
}

struct interning {
	size_t count; /* of calls */
	uint32_t stack; /* the result */
};

static void intern_calls(void *argument)
{
	struct interning *interning = argument;
	size_t site, count = interning->count;
	struct heap_trace trace = { 0 };

	for (size_t i = 0; i < count; i++) {
		frame_ids[i] = intern_call(&calls[i]);
		if (kind_at(i) == FRAME_BOUNDARY)
			count = i + 1;
	}
	site = find_site(count);
	for (size_t i = 0; i < count; i++) {
		if (i != site && kind_at(i) == FRAME_IMPORT)
			trace.importing |= i < site || kind_at(site) == FRAME_LIBRARY;
		else if (i >= site && trace.depth < HEAP_DEPTH)
			trace.frames[trace.depth++] = frame_ids[i];
	}
	interning->stack = intern_stack(&trace);
}

bool python_stack(uint32_t *stack)
{
	uint64_t hash = 2;
	size_t count = readable && py.Py_IsInitialized() ? gather_calls(&hash) : 0;

	if (!count)
		return false;
	*stack = index_find(&tracker.seen, hash);
	if (!*stack) {
		struct interning interning = { .count = count };

		on_side_stack(intern_calls, &interning);
		*stack = remember_seen(hash, interning.stack);
	}
	return true;
}

// SPDX-License-Identifier: LGPL-2.1-or-later
/* Where a walk starts: the modules' globals, and the variables of every thread's frames. */
#include <limits.h>
#include <string.h>

#include "walk.h"

#define MOST_FRAMES_OF_THREAD 2000
#define MOST_KNOWN_FILES 32768

enum owner {
	OWNER_USER = 1,
	OWNER_LIBRARY,
	OWNER_AGENT,
};

/* The answer is kept, as it may take system calls. */
static enum owner owner_of_file(struct walk *walk, const py_object *file)
{
	static char path[PATH_MAX]; /* the GIL guards it, and a thread's stack may be small */
	uint64_t hash = hash_of_str(file);
	enum owner owner = index_find(walk->file_owners, hash);

	if (owner)
		return owner;
	copy_str(path, sizeof(path), file);
	if (!strncmp(path, agent_directory(), strlen(agent_directory())))
		owner = OWNER_AGENT;
	else
		owner = objarena_heap_is_users(path) ? OWNER_USER : OWNER_LIBRARY;
	if (walk->file_owners->used >= MOST_KNOWN_FILES)
		index_clear(walk->file_owners);
	index_add(walk->file_owners, hash, owner);
	return owner;
}

static void add_module(struct walk *walk, const py_object *globals)
{
	const py_object *name = dict_value(globals, "__name__");
	const py_object *file = dict_value(globals, "__file__");
	uint32_t link = link_add_once(walk, globals, LINK_GLOBALS, 0);
	enum owner owner = str_is(name, "__main__") ? OWNER_USER : OWNER_LIBRARY;

	if (is_str(file))
		owner = owner_of_file(walk, file);
	if (owner == OWNER_AGENT)
		return;
	link_enqueue(walk, owner == OWNER_USER ? &walk->near : &walk->far, link);
	if (owner == OWNER_LIBRARY && is_str(name) && !str_is(name, "__main__") &&
	    !index_find(&walk->library_modules, hash_of_str(name)))
		index_add(&walk->library_modules, hash_of_str(name), 1);
}

bool is_library_class(const struct walk *walk, const py_object *type)
{
	const py_object *module = type_has(type->type, TYPE_IS_TYPE) ? type_module(type) : NULL;

	return module && index_find(&walk->library_modules, hash_of_str(module));
}

static void gather_frames_of(struct walk *walk, const void *thread)
{
	size_t depth = 0;

	for (const void *frame = thread_frame(thread); frame; frame = frame_caller(frame))
		depth++;
	for (const void *frame = thread_frame(thread); frame; frame = frame_caller(frame)) {
		struct running_frame *running;
		enum owner owner;

		if (depth-- > MOST_FRAMES_OF_THREAD || !frame_function(frame))
			continue;
		owner = owner_of_file(walk, AT(py_object *, frame_code(frame), CODE_FILE));
		running = owner == OWNER_AGENT ? NULL : vector_add(&walk->frames);
		if (running)
			*running = (struct running_frame){ frame, owner == OWNER_USER };
	}
}

/* The oldest thread and the outermost frame come first: a caller's name says more. */
static void gather_frames(struct walk *walk)
{
	void *thread = py.PyInterpreterState_ThreadHead(py.PyInterpreterState_Get());

	for (; thread; thread = py.PyThreadState_Next(thread)) {
		gather_frames_of(walk, thread);
		walk->arrays_may_dangle |= thread_is_freeing_a_chain(thread);
	}
	for (size_t low = 0, high = walk->frames.count; low + 1 < high; low++, high--) {
		struct running_frame swapped = walk->frames.items[low];

		walk->frames.items[low] = walk->frames.items[high - 1];
		walk->frames.items[high - 1] = swapped;
	}
}

void roots_add_frames(struct walk *walk, bool users)
{
	vector_for_each(running, &walk->frames) {
		const py_object *globals = AT(py_object *, frame_function(running->frame),
					      FUNCTION_GLOBALS);

		if (running->users != users)
			continue;
		/* They may be no module's: a notebook's cells, or a function that came by pickle. */
		if (users && is_dict(globals))
			link_enqueue(walk, &walk->near,
				     link_add_once(walk, globals, LINK_GLOBALS, 0));
		link_enqueue(walk, &walk->near, link_add(walk, running->frame, LINK_FRAME, 0));
	}
}

void roots_add(struct walk *walk)
{
	const py_object *modules = py.PyImport_GetModuleDict(), *name, *module;

	link_add_once(walk, modules, LINK_GLOBALS, 0);
	for (ssize_t position = 0; py.PyDict_Next(modules, &position, &name, &module);)
		if (is_module(module) && instance_dict(module))
			add_module(walk, instance_dict(module));
	gather_frames(walk);
	roots_add_frames(walk, true);
}

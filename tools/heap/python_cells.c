// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A notebook's cell is called what its tracebacks call it, "Cell In[3]". Jupyter's kernel gives it
 * a made-up file, whose number only IPython knows, so its frames are renamed by a pending call.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "intern.h"
#include "keepers/objects.h"
#include "thread.h"

#define NUMBERED_PREFIX "<ipython-input-"
#define CELL_FORMAT "Cell In[%ld]"

void cells_note_file(char *file, size_t size)
{
	if (!strncmp(file, NUMBERED_PREFIX, strlen(NUMBERED_PREFIX)))
		snprintf(file, size, CELL_FORMAT, strtol(file + strlen(NUMBERED_PREFIX), NULL, 10));
	else if (strstr(file, "/ipykernel_"))
		tracker.cells.wanted = true;
}

static const py_object *running_shell(void)
{
	const py_object *module = dict_value(py.PyImport_GetModuleDict(), "IPython");

	return attribute_value(attribute_value(module, "InteractiveShell"), "_instance");
}

/* Only reads: code that ran here could be the program's, or take an exception of the program's. */
static long number_of_cell(const char *file)
{
	const py_object *compiler = attribute_value(running_shell(), "compile");
	const py_object *numbers = attribute_value(compiler, "_filename_map"), *name, *number;
	static char text[PATH_MAX]; /* the GIL guards it */

	for (ssize_t at = 0; is_dict(numbers) && py.PyDict_Next(numbers, &at, &name, &number);) {
		if (!is_str(name))
			continue;
		copy_str(text, sizeof(text), name);
		if (!strcmp(text, file))
			return (long)positive_number(number);
	}
	return -1;
}

static void rename_frame(struct heap_frame *frame)
{
	const char *file = tracker.file->text + frame->file;
	long number = strstr(file, "/ipykernel_") ? number_of_cell(file) : -1;
	char name[sizeof(CELL_FORMAT) + 20];

	if (number < 0 || !tracker_enter())
		return;
	snprintf(name, sizeof(name), CELL_FORMAT, number);
	frame->file = intern_text(name) ?: frame->file;
	__atomic_add_fetch(&tracker.file->header.renamings, 1, __ATOMIC_RELEASE);
	tracker_leave();
}

static int rename_frames(void *unused __attribute__((unused)))
{
	self.paused++;
	while (tracker.file && py.Py_IsInitialized() &&
	       tracker.cells.frames_done < tracker.file->header.frames)
		rename_frame(&tracker.file->frames[tracker.cells.frames_done++]);
	self.paused--;
	return 0;
}

void cells_attend(void)
{
	if (tracker.cells.wanted && layout_is_known())
		tracker.cells.wanted = py.Py_AddPendingCall(rename_frames, NULL);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads CPython's own structures, without allocating and without the GIL. */
#ifndef HEAP_PYTHON_CODE_H
#define HEAP_PYTHON_CODE_H

#include "cpython.h"

/* Offsets in bytes, on 64-bit builds. */
struct py_layout {
	int minor;
	uint8_t thread_frame; /* in a PyThreadState: the frame, or a _PyCFrame that has it */
	int8_t cframe_frame; /* or -1 */
	uint8_t frame_code, frame_previous, frame_instruction, frame_owner;
	uint8_t code_first_line, code_instructions;
	uint8_t ascii_data, compact_data;
	uint8_t kind_shift; /* of the bit fields of a str: kind, and above it compact and ascii */
};

/* These have stayed where they are. */
#define CODE_FILE 112
#define CODE_QUALIFIED_NAME 128
#define CODE_LINE_TABLE 136
#define OBJECT_LENGTH 16
#define STR_STATE 32
#define BYTES_DATA 32
#define FIRST_FOREIGN_OWNER 3 /* a frame of the interpreter's or of C, which has no lines */

#define AT(type, object, offset) (*(type const *)((const char *)(object) + (offset)))

/* NULL until frames_know_version() has said yes. */
extern const struct py_layout *layout;

/* The characters of @str, and how many bytes each takes. */
static inline const char *str_data(const void *str, size_t *width)
{
	uint32_t state = AT(uint32_t, str, STR_STATE) >> layout->kind_shift;

	*width = state & 7;
	if (!(state & 8))
		return AT(const char *, str, layout->compact_data);
	return (const char *)str + (state & 16 ? layout->ascii_data : layout->compact_data);
}

/* As UTF-8, with a file name's undecodable bytes as they were. What is too long keeps its end. */
void copy_str(char *out, size_t size, const void *str);

uint32_t line_of(const void *code, const void *instruction);

/*
 * The same, in a time that does not grow with the code's length. It needs the tracker's lock.
 * @identity tells @code from others that have had its address.
 */
uint32_t indexed_line_of(const void *code, const void *instruction, uint64_t identity);

#endif

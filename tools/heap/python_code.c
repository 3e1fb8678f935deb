// SPDX-License-Identifier: LGPL-2.1-or-later
#include "python_code.h"

#include <string.h>

#define CODE_UNIT 2

/* A line table can only be read from its beginning, so places in the long ones are remembered. */
#define LEAST_STRIDE 1024
#define MOST_PLACES 1024
#define INDEXES 32

/* The forms of an entry in co_linetable; CPython's InternalDocs/code_objects.md explains them. */
enum {
	FORM_ONE_LINE = 10,
	FORM_NO_COLUMNS = 13,
	FORM_LONG,
	FORM_NONE
};

static const struct py_layout layouts[] = {
	{ 11, 56, 8, 32, 48, 56, 69, 72, 184, 48, 72, 2 },
	{ 12, 56, 0, 0, 8, 56, 70, 68, 192, 40, 56, 2 },
	{ 13, 72, -1, 0, 8, 56, 70, 68, 200, 40, 56, 2 },
	{ 14, 72, -1, 0, 8, 56, 74, 68, 208, 40, 56, 2 },
};

const struct py_layout *layout;

bool frames_know_version(int minor)
{
	for (size_t i = 0; i < sizeof(layouts) / sizeof(*layouts); i++)
		if (layouts[i].minor == minor && sizeof(void *) == 8)
			layout = &layouts[i];
	return layout;
}

/* Writes backwards from @end, and returns the new beginning. */
static char *prepend_character(char *end, uint32_t character)
{
	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	int trailing = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

	if (character >= 0xdc80 && character <= 0xdcff)
		trailing = 0;
	for (int i = 0; i < trailing; i++, character >>= 6)
		*--end = (char)(0x80 | (character & 0x3f));
	*--end = (char)(leads[trailing] | character);
	return end;
}

void copy_str(char *out, size_t size, const void *str)
{
	size_t width, left = AT(size_t, str, OBJECT_LENGTH);
	const char *data = str_data(str, &width);
	char *start = out + size - 1;

	*start = '\0';
	while (left && start - out >= 4 + 3) {
		uint32_t character = 0;

		memcpy(&character, data + --left * width, width);
		start = prepend_character(start, character);
	}
	if (left)
		start = memset(start - 3, '.', 3);
	memmove(out, start, out + size - start);
}

static int signed_varint(const uint8_t *bytes, const uint8_t *end)
{
	uint32_t value = 0;

	for (int shift = 0; bytes < end && shift < 32; shift += 6) {
		value |= (uint32_t)(*bytes & 63) << shift;
		if (!(*bytes++ & 64))
			break;
	}
	return value & 1 ? -(int)(value >> 1) : (int)(value >> 1);
}

/* How far a line table has been read. */
struct place {
	uint32_t offset; /* in the table */
	uint32_t covered; /* bytes of instructions */
	int line;
};

struct line_index {
	uint64_t identity;
	uint32_t length, count;
	struct place places[MOST_PLACES];
};

static uint32_t table_length(const void *code)
{
	return AT(size_t, AT(void *, code, CODE_LINE_TABLE), OBJECT_LENGTH);
}

static struct place beginning(const void *code)
{
	return (struct place){ .line = AT(int, code, layout->code_first_line) };
}

static ptrdiff_t position_of(const void *code, const void *instruction)
{
	return (const char *)instruction - ((const char *)code + layout->code_instructions);
}

/* Reads on until the instruction at @position is covered, or up to the offset @limit. */
static struct place advance(const void *code, struct place place, ptrdiff_t position,
			    uint32_t limit)
{
	const uint8_t *table = AT(uint8_t *, code, CODE_LINE_TABLE) + BYTES_DATA;
	const uint8_t *end = table + table_length(code);

	/* Only the first byte of an entry has its top bit set. */
	for (; place.offset < limit && place.covered <= position; place.offset++) {
		const uint8_t *entry = table + place.offset;
		int form = *entry >> 3 & 15;

		if (!(*entry & 128))
			continue;
		if (form == FORM_NO_COLUMNS || form == FORM_LONG)
			place.line += signed_varint(entry + 1, end);
		else if (form >= FORM_ONE_LINE && form != FORM_NONE)
			place.line += form - FORM_ONE_LINE;
		place.covered += ((*entry & 7) + 1) * CODE_UNIT;
	}
	return place;
}

static uint32_t line_from(const void *code, struct place place, ptrdiff_t position)
{
	place = advance(code, place, position, table_length(code));
	return place.line > 0 ? place.line : beginning(code).line;
}

uint32_t line_of(const void *code, const void *instruction)
{
	return line_from(code, beginning(code), position_of(code, instruction));
}

static struct line_index *index_of(const void *code, uint64_t identity)
{
	static struct line_index indexes[INDEXES];
	static unsigned int made;
	struct line_index *index;

	for (index = indexes; index < indexes + INDEXES && index->count; index++)
		if (index->identity == identity && index->length == table_length(code))
			return index;
	index = &indexes[made++ % INDEXES];
	index->count = 1;
	index->places[0] = beginning(code);
	index->length = table_length(code);
	index->identity = identity;
	return index;
}

uint32_t indexed_line_of(const void *code, const void *instruction, uint64_t identity)
{
	uint32_t length = table_length(code), stride = LEAST_STRIDE + length / MOST_PLACES, i = 0;
	ptrdiff_t position = position_of(code, instruction);
	struct line_index *index;

	if (length <= 4 * LEAST_STRIDE)
		return line_of(code, instruction);
	index = index_of(code, identity);
	for (; (i + 1) * stride < length; i++) {
		if (i + 1 == index->count) {
			index->places[i + 1] = advance(code, index->places[i], PTRDIFF_MAX,
						       (i + 1) * stride);
			index->count++;
		}
		if (index->places[i + 1].covered > position)
			break;
	}
	return line_from(code, index->places[i], position);
}

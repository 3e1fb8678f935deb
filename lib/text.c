// SPDX-License-Identifier: LGPL-2.1-or-later
#include "text.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define ELLIPSIS "..."
#define LONGEST_ESCAPE sizeof("\\U0010ffff")

static bool is_continuation(char byte)
{
	return ((unsigned char)byte & 0xc0) == 0x80;
}

size_t oa_decode_utf8(const char *text, uint32_t *character)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	uint32_t value = (unsigned char)*text;
	size_t length;

	if (value < 0x80) {
		*character = value;
		return 1;
	}
	if (value < 0xc0 || value >= 0xf8)
		return 0;

	length = value < 0xe0 ? 2 : value < 0xf0 ? 3 : 4;
	value &= 0x7fu >> length;
	for (size_t i = 1; i < length; i++) {
		if (!is_continuation(text[i]))
			return 0;
		value = value << 6 | ((unsigned char)text[i] & 0x3f);
	}
	if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
		return 0;
	*character = value;
	return length;
}

/* The joiners U+200C and U+200D are not here: Persian, Indic scripts and emoji need them. */
static bool is_unsafe(uint32_t character)
{
	static const uint32_t ranges[][2] = {
		{ 0x00, 0x1f }, /* C0 */
		{ 0x7f, 0x9f }, /* delete, C1 */
		{ 0x061c, 0x061c }, /* Arabic letter mark */
		{ 0x200b, 0x200b }, /* zero-width space */
		{ 0x200e, 0x200f }, /* direction marks */
		{ 0x2028, 0x202e }, /* line and paragraph separators, embeddings, overrides */
		{ 0x2060, 0x206f }, /* invisible operators, isolates */
		{ 0xfeff, 0xfeff }, /* byte order mark */
		{ 0xfff9, 0xfffb }, /* interlinear annotation */
		{ 0xe0000, 0xe007f }, /* tags */
	};

	for (size_t i = 0; i < sizeof(ranges) / sizeof(*ranges); i++)
		if (character >= ranges[i][0] && character <= ranges[i][1])
			return true;
	return false;
}

/* Writes the safe form of the first character of @text, and returns how many bytes that was. */
static size_t escape_character(char out[LONGEST_ESCAPE], const char *text)
{
	static const char special[] = "\\\n\r\t", letters[] = "\\nrt";
	const char *found = strchr(special, *text);
	uint32_t character;
	size_t length = oa_decode_utf8(text, &character);

	if (found)
		snprintf(out, LONGEST_ESCAPE, "\\%c", letters[found - special]);
	else if (length && !is_unsafe(character))
		snprintf(out, LONGEST_ESCAPE, "%.*s", (int)length, text);
	else if (length <= 1)
		snprintf(out, LONGEST_ESCAPE, "\\x%02x", (unsigned char)*text);
	else if (character <= 0xffff)
		snprintf(out, LONGEST_ESCAPE, "\\u%04x", character);
	else
		snprintf(out, LONGEST_ESCAPE, "\\U%08x", character);
	return length ? length : 1;
}

char *oa_escape(char *out, size_t size, const char *text)
{
	size_t used = 0, ellipsis_at = 0;

	while (*text) {
		char escaped[LONGEST_ESCAPE];
		size_t length;

		text += escape_character(escaped, text);
		length = strlen(escaped);
		if (used + length >= size) {
			memcpy(out + ellipsis_at, ELLIPSIS, sizeof(ELLIPSIS));
			return out;
		}
		memcpy(out + used, escaped, length);
		used += length;
		if (used + sizeof(ELLIPSIS) <= size)
			ellipsis_at = used;
	}
	out[used] = '\0';
	return out;
}

static bool copy_if_it_fits(char *out, size_t size, const char *text)
{
	size_t length = text ? strnlen(text, size) : 0;

	if (length == size)
		return false;
	memcpy(out, text ? text : "", length + 1);
	return true;
}

void oa_copy_name(char *out, size_t size, const char *text)
{
	size_t length = size - sizeof(ELLIPSIS);

	if (copy_if_it_fits(out, size, text))
		return;
	for (int i = 0; i < 3 && length && is_continuation(text[length]); i++)
		length--;
	memcpy(out, text, length);
	memcpy(out + length, ELLIPSIS, sizeof(ELLIPSIS));
}

void oa_copy_path(char *out, size_t size, const char *text)
{
	if (copy_if_it_fits(out, size, text))
		return;
	text += strlen(text) - (size - sizeof(ELLIPSIS));
	for (int i = 0; i < 3 && is_continuation(*text); i++)
		text++;
	snprintf(out, size, ELLIPSIS "%s", text);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Users' text: fitting it into the ledger's fields, and making it safe to show. */
#ifndef OA_TEXT_H
#define OA_TEXT_H

#include <stddef.h>
#include <stdint.h>

/* Room for the escaped form of any text that fits in @size bytes. */
#define OA_ESCAPED_SIZE(size) (4 * (size))

/* Reads one character, and returns its length in bytes, or 0 if @text starts with invalid UTF-8. */
size_t oa_decode_utf8(const char *text, uint32_t *character);

/*
 * Copies @text so that it cannot steer a terminal or pose as other text. Control characters,
 * invisible and bidirectional marks, and invalid UTF-8 become \n, \x1b or \u202e, and a backslash
 * is doubled. What does not fit in @size, which is at least 4, becomes "...". Returns @out.
 */
char *oa_escape(char *out, size_t size, const char *text);

/* Escapes into a buffer that lasts to the end of the enclosing block. */
#define OA_ESCAPE(text) oa_escape((char[512]){ 0 }, 512, text)

/*
 * Each copies @text, which may be NULL, and splits no character. What does not fit in @size, which
 * is at least 4, becomes "...": the end of a name, or the start of a path.
 */
void oa_copy_name(char *out, size_t size, const char *text);
void oa_copy_path(char *out, size_t size, const char *text);

#endif

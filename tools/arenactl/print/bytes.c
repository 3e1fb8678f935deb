// SPDX-License-Identifier: GPL-2.0
#include "print/bytes.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/pool.h"
#include "lib/text.h"

#define MOST_FOR_A_TERMINAL (1 << 20)

/* @bytes has a NUL after its end. Trailing NULs pass, as a block is often larger than its text. */
static bool is_plain_text(const char *bytes, size_t length)
{
	while (length && !bytes[length - 1])
		length--;
	for (size_t i = 0, step; i < length; i += step) {
		uint32_t character = 0;

		step = oa_decode_utf8(bytes + i, &character);
		if (!step || (character >= 0x7f && character < 0xa0))
			return false;
		if (character < ' ' && character != '\n' && character != '\t' &&
		    strncmp(bytes + i, "\r\n", 2) != 0)
			return false;
	}
	return true;
}

static enum status refuse(const char *reason)
{
	return fail("cannot write the region to a terminal: %s (redirect it, or pipe it to 'od')",
		    reason);
}

enum status print_bytes(uint64_t length, bytes_writer *write, void *context)
{
	enum status status;
	size_t gathered = 0;
	char *bytes = NULL;
	FILE *memory;

	if (!isatty(STDOUT_FILENO))
		return write(stdout, context);
	if (length > MOST_FOR_A_TERMINAL)
		return refuse("it is larger than 1 MiB");

	memory = must(open_memstream(&bytes, &gathered));
	status = write(memory, context);
	fclose(memory);
	if (!status && !is_plain_text(bytes, gathered))
		status = refuse("it is binary");
	if (!status)
		fputs(bytes, stdout);
	free(bytes);
	return status;
}

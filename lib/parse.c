// SPDX-License-Identifier: LGPL-2.1-or-later
/* The public face of units.c, so that bindings read sizes and times as the command line does. */
#include <objarena.h>

#include "error.h"
#include "text.h"
#include "units.h"

static int explain(int err, const char *text, const char *kind, const char *examples)
{
	if (!err)
		return 0;
	return oa_fail(err, "cannot read '%s' as a %s: it is %s (write it like %s)",
		       OA_ESCAPE(text), kind,
		       err == -ERANGE ? "too large" : "malformed, negative or ambiguous", examples);
}

int objarena_parse_size(const char *text, uint64_t *bytes)
{
	return explain(oa_parse_size(text, bytes), text, "size", "4G, 512MiB or 1.5g");
}

int objarena_parse_time(const char *text, uint64_t *nanoseconds)
{
	return explain(oa_parse_time(text, nanoseconds), text, "time", "90s, 5m or 1h30m");
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Words for an enum objarena_limit. A limit from a newer module gets general ones. */
#ifndef OA_LIMIT_H
#define OA_LIMIT_H

#include <stdint.h>

struct oa_limit_words {
	const char *name; /* "spill quota" */
	const char *reason; /* "the spill quota is used up" */
	const char *remedy; /* "raise it with 'arenactl set --spill-quota', or release blocks" */
};

const struct oa_limit_words *oa_limit_words(uint32_t limit);

#endif

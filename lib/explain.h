/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The report that names who filled an arena. */
#ifndef OA_EXPLAIN_H
#define OA_EXPLAIN_H

#include "arena.h"

/* Records "@lead: the limit (its remedy)" and then the largest sites, a line each. Returns @err. */
__attribute__((cold)) int oa_explain_failure(struct objarena *arena, int err, const char *lead,
					     const struct objarena_ioc_refusal *refusal);

/* Prints the same on stderr. */
__attribute__((cold)) void oa_explain_wait(struct objarena *arena, const char *lead,
					   const struct objarena_ioc_refusal *refusal);

#endif

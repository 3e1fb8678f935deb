/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A new arena: its settings from the options and the environment, and its spill file. */
#ifndef OA_CREATE_H
#define OA_CREATE_H

#include "opening.h"

/* The settings that @options give, but for the spill directory. The environment gives none. */
struct objarena_ioc_settings oa_given_settings(const struct objarena_options *options);

/* Returns the descriptor of the new arena's first client, or -EAGAIN if it exists by now. */
int oa_create(const struct oa_opening *opening);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_PEEK_H
#define OBJARENA_PEEK_H

#include "base.h"

long oa_peek(struct oa_arena *arena, const struct objarena_ioc_read *call);

#endif

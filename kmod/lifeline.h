/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_LIFELINE_H
#define OBJARENA_LIFELINE_H

#include "base.h"

struct oa_lifeline;

/* Not under an arena's lock, as it takes mmap_lock. The result is then tied, or else dropped. */
struct oa_lifeline *oa_lifeline_new(void);
void oa_lifeline_drop(struct oa_lifeline *lifeline);

void oa_lifeline_tie(struct oa_lifeline *lifeline, struct oa_client *client);
void oa_lifeline_cut(struct oa_lifeline *lifeline);

#endif

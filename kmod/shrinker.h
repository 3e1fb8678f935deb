/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_SHRINKER_H
#define OBJARENA_SHRINKER_H

#include "base.h"

/* Each struct oa_cgroup is listed under the cgroup that it is about. */
extern struct list_lru oa_shrinker_lru;

int oa_shrinker_init(void);
void oa_shrinker_exit(void);

#endif

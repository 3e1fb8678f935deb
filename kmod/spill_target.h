/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_SPILL_TARGET_H
#define OBJARENA_SPILL_TARGET_H

#include "base.h"

/* The module's own handle on a file that it has accepted for spill. Both may be NULL. */
struct oa_spill_target {
	struct file *file;
	char *directory;
};

int oa_spill_target_open(struct oa_spill_target *target, int fd);
void oa_spill_target_close(struct oa_spill_target *target);

#endif

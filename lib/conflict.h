/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Comparing the settings that are asked for with those of an arena that exists. */
#ifndef OA_CONFLICT_H
#define OA_CONFLICT_H

#include <stdint.h>

#include "device.h"

#define OA_CONFLICT_SIZE 2560

/* Calls GET on @device, with @flags. */
int oa_get_settings(int device, const struct objarena_ioc_address *address, uint32_t flags,
		    struct objarena_ioc_values *values);

/*
 * A setting conflicts if the arena neither was made with that value, nor has it now. Returns 1 if any
 * of @asked or @spill_dir does, 0 if none, or -errno. @spill_dir may be NULL. @out then reads like:
 *
 *	its budget is 256 MiB, not 1 GiB; its when_full is fail, not spill
 */
int oa_find_conflicts(char out[OA_CONFLICT_SIZE], int device,
		      const struct objarena_ioc_address *address,
		      const struct objarena_ioc_settings *asked, const char *spill_dir);

#endif

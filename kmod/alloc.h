/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_ALLOC_H
#define OBJARENA_ALLOC_H

#include "base.h"

long oa_ioctl_alloc(struct oa_client *client, void *argument);

#endif

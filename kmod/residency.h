/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_RESIDENCY_H
#define OBJARENA_RESIDENCY_H

#include "base.h"

long oa_ioctl_pin(struct oa_client *client, void *argument);
long oa_ioctl_unpin(struct oa_client *client, void *argument);
long oa_ioctl_prefetch(struct oa_client *client, void *argument);

#endif

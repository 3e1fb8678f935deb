/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_LOOKUP_H
#define OBJARENA_LOOKUP_H

#include "hold.h"

struct oa_hold *oa_hold_find(struct oa_client *client, const struct objarena_ioc_block *name);
struct oa_hold *oa_hold_around(struct oa_client *client, u64 offset, u64 length);

struct oa_hold *oa_hold_take(struct oa_client *client, const struct objarena_ioc_block *name);
void oa_hold_settle(struct oa_client *client, struct oa_hold *hold, u32 name_flags, int err);

struct oa_hold *oa_hold_enter_queue(struct oa_client *client, struct objarena_ioc_block *name,
				    struct oa_holder *queue, struct oa_site *site);
int oa_release(struct oa_client *client, struct objarena_ioc_block *blocks, unsigned int count);
long oa_ioctl_hold(struct oa_client *client, void *argument);
long oa_ioctl_lookup(struct oa_client *client, void *argument);

#endif

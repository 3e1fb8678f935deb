/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_TICKET_H
#define OBJARENA_TICKET_H

#include "hold.h"

long oa_ioctl_share(struct oa_client *client, void *argument);
long oa_ioctl_claim(struct oa_client *client, void *argument);
int oa_share_parts(struct oa_client *client, void *argument, struct objarena_ioc_block *blocks);
int oa_claim_parts(struct oa_client *client, void *argument, struct objarena_ioc_block *blocks);
long oa_ioctl_revoke(struct oa_client *client, void *argument);

struct oa_hold *oa_ticket_part(struct oa_hold *hold, unsigned int index);
void oa_ticket_drop(struct oa_hold *hold);
int oa_tickets_drop_tethered(struct oa_client *client);
void oa_tickets_drop_all(struct oa_arena *arena);

#endif

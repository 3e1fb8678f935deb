/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_NETLINK_H
#define OBJARENA_NETLINK_H

#include "base.h"

extern struct genl_family oa_family;

int oa_netlink_init(void);
void oa_netlink_exit(void);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_DUMP_H
#define OBJARENA_DUMP_H

#include "base.h"

int oa_dump_start(struct netlink_callback *callback);
int oa_dump_continue(struct sk_buff *message, struct netlink_callback *callback);
int oa_dump_done(struct netlink_callback *callback);

#endif

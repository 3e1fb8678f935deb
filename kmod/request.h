/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_REQUEST_H
#define OBJARENA_REQUEST_H

#include "select.h"

/* A netlink request that has passed its policy. */
struct oa_request {
	struct nlattr **attributes;
	struct netlink_ext_ack *ack; /* may be NULL */
};

int oa_request_check_sender(const struct oa_request *request, struct sk_buff *message);
struct oa_arena *oa_request_arena(const struct oa_request *request);
void oa_request_selector(const struct oa_request *request, struct oa_selector *selector);

static inline u64 oa_request_u64(const struct oa_request *request, int attribute, u64 otherwise)
{
	return request->attributes[attribute] ? nla_get_u64(request->attributes[attribute]) :
						otherwise;
}

#endif

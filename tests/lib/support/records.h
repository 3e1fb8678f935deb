/* SPDX-License-Identifier: GPL-2.0 */
/* What the ledger says of each region: over netlink from the module, or straight from the double. */
#ifndef TESTS_LIB_SUPPORT_RECORDS_H
#define TESTS_LIB_SUPPORT_RECORDS_H

#include <linux/objarena.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct region_record {
	uint64_t offset, length;
	uint64_t owner; /* as objarena_info.client */
	struct objarena_ioc_place site;
};

/* In address order. The caller frees @regions. */
struct records {
	struct region_record *regions;
	size_t count;
};

extern const bool on_module;

/* Each backend has its own. */
struct records records_read(void);

struct region_record *records_append(struct records *records);
const struct region_record *records_find(const struct records *records, uint64_t offset);

/* The record of the page at @address. */
struct region_record record_of(const void *address);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_LISTING_H
#define OBJARENA_LISTING_H

#include "report.h"

void oa_report_region(struct oa_report *report, struct oa_arena *arena, struct oa_region *region,
		      bool with_pages);

#endif

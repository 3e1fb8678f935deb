/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_SUMMARY_H
#define OBJARENA_SUMMARY_H

#include "report.h"

void oa_report_summary(struct oa_report *report, struct oa_arena *arena);
void oa_report_events(struct oa_report *report, struct oa_arena *arena, u64 after, u64 until);

#endif

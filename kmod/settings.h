/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_SETTINGS_H
#define OBJARENA_SETTINGS_H

#include "base.h"
#include "spill_target.h"

/* Settings that have been checked, with the spill file opened. */
struct oa_settings {
	struct objarena_ioc_settings asked;
	kgid_t gid;
	struct oa_spill_target target;
};

/* What an arena is set to, in the form that GET returns but for the group. */
struct oa_setting_values {
	struct objarena_ioc_values values;
	kgid_t gid;
};

void oa_settings_record(const struct oa_arena *arena, struct oa_setting_values *record);
int oa_settings_read(struct oa_settings *settings, u64 pointer);
int oa_settings_apply(struct oa_arena *arena, struct oa_settings *settings);
void oa_settings_free(struct oa_settings *settings);
unsigned long oa_settings_budget(const struct oa_settings *settings);

#endif

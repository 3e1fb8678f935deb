/* SPDX-License-Identifier: GPL-2.0 */
/* What create and set have in common. */
#ifndef ARENACTL_SETTINGS_H
#define ARENACTL_SETTINGS_H

#include "command.h"

extern const struct flag setting_flags[];

/* Whether the module's refusal, @err, is about the spill file. */
bool spill_file_is_refused(int err);
const char *spill_file_error(const char *directory, int err);

/* NULL if the variable is not set, or empty. */
const char *from_environment(const char *name);

/* Whether @settings are of no use without a spill file. */
bool asks_for_spill(const struct settings *settings);

/* As spill_file_error(), for such settings and a @directory that no option named. */
const char *default_spill_file_error(const char *directory, int err);

/* Why the module refused @settings, and what to do. */
const char *settings_error(const struct settings *settings, int err);

/* Returns 0, or the -errno of the first that failed. */
int set_tag_quotas(uint64_t arena, const struct settings *settings);

/* With --json, prints the arena as `stat --json` does. */
enum status report_settings(const struct arguments *arguments, uint64_t arena);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* Memory cgroups. Each is named by its path from the root, as in reports. */
#ifndef TESTS_SYSTEM_SUPPORT_CGROUP_H
#define TESTS_SYSTEM_SUPPORT_CGROUP_H

#include <stdint.h>

#define CGROUP_ROOT "/"

/* Makes a new one under @parent. A @limit of 0 is none. It lasts as long as the guest. */
const char *cgroup_create(const char *parent, uint64_t limit);

/* Moves the calling process. What it was charged so far stays behind. */
void cgroup_enter(const char *cgroup);

/* The path of one of its files, such as "memory.stat". */
const char *cgroup_file(const char *cgroup, const char *name);

void cgroup_set_limit(const char *cgroup, uint64_t limit);
int64_t cgroup_current(const char *cgroup);
int64_t cgroup_oom_kills(const char *cgroup);

#endif

// SPDX-License-Identifier: GPL-2.0
#include "system.h"

#define MOUNT_POINT "/sys/fs/cgroup"

const char *cgroup_file(const char *cgroup, const char *name)
{
	return format(MOUNT_POINT "%s/%s", cgroup, name);
}

const char *cgroup_create(const char *parent, uint64_t limit)
{
	char *path = format(MOUNT_POINT "%s/test-XXXXXX",
			    strcmp(parent, CGROUP_ROOT) ? parent : "");
	const char *cgroup = path + strlen(MOUNT_POINT);

	write_file(cgroup_file(parent, "cgroup.subtree_control"), "+memory");
	REQUIRE(mkdtemp(path), "cannot make %s: %s", path, strerror(errno));
	if (limit)
		cgroup_set_limit(cgroup, limit);
	return cgroup;
}

void cgroup_enter(const char *cgroup)
{
	write_file(cgroup_file(cgroup, "cgroup.procs"), "0");
}

void cgroup_set_limit(const char *cgroup, uint64_t limit)
{
	write_file(cgroup_file(cgroup, "memory.max"), format("%lu", limit));
}

int64_t cgroup_current(const char *cgroup)
{
	return strtoll(read_file(cgroup_file(cgroup, "memory.current")), NULL, 10);
}

int64_t cgroup_oom_kills(const char *cgroup)
{
	return read_field(cgroup_file(cgroup, "memory.events"), "oom_kill");
}

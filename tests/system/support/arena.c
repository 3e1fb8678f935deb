// SPDX-License-Identifier: GPL-2.0
#include "system.h"

const char *case_name(void)
{
	static const char *name;

	if (!name)
		name = format("test-%d-%jd", getpid(), (intmax_t)now_ms());
	return name;
}

struct objarena_info info_of(struct objarena *arena)
{
	struct objarena_info info = { .size = sizeof(info) };

	OK(objarena_get_info(arena, &info));
	return info;
}

uint64_t id_of(struct objarena *arena)
{
	return info_of(arena).id;
}

uint64_t in_use(struct objarena *arena)
{
	struct objarena_info info = info_of(arena);

	return info.resident - info.warm;
}

bool arena_exists(uint64_t arena_id)
{
	struct request request = request_for(OBJARENA_CMD_SUMMARY, arena_id);
	struct netlink link = netlink_open();
	int error = netlink_call(&link, &request, NULL, NULL);

	REQUIRE(!error || error == -ESTALE, "no summary: %s", strerror(-error));
	close(link.fd);
	return !error;
}

void *alloc_filled_at(struct objarena *arena, size_t size, uint64_t seed,
		      struct objarena_site *site)
{
	void *block = MUST(objarena_alloc_at(arena, size, site));

	pattern_fill(block, size, seed);
	return block;
}

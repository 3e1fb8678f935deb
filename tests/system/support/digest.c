// SPDX-License-Identifier: GPL-2.0
#include "digest.h"

#include "system.h"

static void mix(uint64_t *digest, uint64_t value)
{
	*digest = (*digest ^ value) * 0x100000001b3;
	*digest ^= *digest >> 29;
}

static bool follows_the_clock(int type)
{
	return type == OBJARENA_A_AGE_NS || type == OBJARENA_A_IDLE_NS || type == OBJARENA_A_IDLE ||
	       type == OBJARENA_A_ORPHAN_NS || type == OBJARENA_A_SEND_RATE ||
	       type == OBJARENA_A_RECEIVE_RATE || type == OBJARENA_A_BUSY_BYTES;
}

static void add_record(const struct record *record, void *digest)
{
	mix(digest, record->kind);
	for (int type = OBJARENA_A_PAD + 1; type < OBJARENA_A_END; type++) {
		if (!record->has[type] || follows_the_clock(type))
			continue;
		mix(digest, type);
		mix(digest, record->value[type]);
	}
}

uint64_t ledger_digest(uint64_t arena_id)
{
	struct request summary = request_for(OBJARENA_CMD_SUMMARY, arena_id);
	struct request regions = request_for(OBJARENA_CMD_REGIONS, arena_id);
	struct netlink link = netlink_open();
	uint64_t digest = 0;

	REQUIRE(!netlink_call(&link, &summary, add_record, &digest) &&
			!netlink_call(&link, &regions, add_record, &digest),
		"cannot dump arena %lu", arena_id);
	close(link.fd);
	return digest;
}

// SPDX-License-Identifier: LGPL-2.1-or-later
#include "limit.h"

#include <linux/objarena.h>
#include <stdio.h>

#define PARAMETERS "/sys/module/objarena/parameters"

static const struct oa_limit_words words[] = {
	[OBJARENA_LIMIT_NONE] = {
		"none",
		"there is no memory for it",
		"release blocks",
	},
	[OBJARENA_LIMIT_BUDGET] = {
		"budget",
		"the budget has no room",
		"release blocks, spill some with 'arenactl spill', or raise it with 'arenactl set --budget'",
	},
	[OBJARENA_LIMIT_CLIENT_QUOTA] = {
		"client quota",
		"the client's quota has no room",
		"release blocks that this client made, or raise the quota",
	},
	[OBJARENA_LIMIT_TAG_QUOTA] = {
		"tag quota",
		"the tag's quota has no room",
		"release blocks with this tag, or raise the quota",
	},
	[OBJARENA_LIMIT_CGROUP] = {
		"cgroup",
		"the cgroup's memory limit has no room",
		"release blocks, spill some with 'arenactl spill', or raise the cgroup's limit",
	},
	[OBJARENA_LIMIT_HOST] = {
		"host memory",
		"the host has too little memory available",
		"release blocks, or spill some with 'arenactl spill'",
	},
	[OBJARENA_LIMIT_SPILL_QUOTA] = {
		"spill quota",
		"the spill quota has no room",
		"release blocks, or raise it with 'arenactl set --spill-quota'",
	},
	[OBJARENA_LIMIT_DISK] = {
		"disk",
		"the spill file's disk has no room",
		"release blocks, or free space on that disk; unless 'arenactl set --spill-quota' gives a size, spill leaves a fifth of it free",
	},
	[OBJARENA_LIMIT_NO_SPILL_FILE] = {
		"no spill file",
		"the arena has no spill file",
		"give it one with 'arenactl set --spill-dir'",
	},
	[OBJARENA_LIMIT_UNSPILLABLE] = {
		"pinned or busy pages",
		"the budget has no room, and all that is resident is pinned or busy",
		"unpin blocks, or raise it with 'arenactl set --budget'",
	},
	[OBJARENA_LIMIT_SPILL_ERROR] = {
		"spill error",
		"the spill file cannot be written",
		"see 'arenactl events' and the kernel's log",
	},
	[OBJARENA_LIMIT_ADDRESS_SPACE] = {
		"address space",
		"the arena's address space has no room",
		"release blocks, spilled ones too",
	},
	[OBJARENA_LIMIT_QUEUE] = {
		"queue bound",
		"the queue is full",
		"receive faster, or give the queue a larger bound",
	},
	[OBJARENA_LIMIT_USER] = {
		"user's limit",
		"the module's max_resident_bytes for all of this user's arenas has no room",
		"release blocks, spill some with 'arenactl spill', or ask root to raise it",
	},
};

static const struct oa_limit_words unknown = {
	"unknown limit",
	"a limit that this program does not know has no room",
	"see 'arenactl events'",
};

const struct oa_limit_words *oa_limit_words(uint32_t limit)
{
	return limit < sizeof(words) / sizeof(*words) ? &words[limit] : &unknown;
}

void oa_word_exceeded(char *text, size_t size, const struct objarena_ioc_exceeded *exceeded)
{
	if (!exceeded->parameter[0])
		snprintf(text, size, "a limit of the module is reached (see " PARAMETERS ")");
	else
		snprintf(
			text, size,
			"the arena's user has reached the module's limit %s=%llu (give some up, or ask root to raise it in " PARAMETERS
			")",
			exceeded->parameter, exceeded->allowed);
}

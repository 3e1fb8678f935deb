// SPDX-License-Identifier: GPL-2.0
#include "print/names.h"

#include <string.h>

#include "model/group.h"
#include "print/verdicts.h"
#include "top/top.h"

#define DEFINE_NAMES(name, ...)                                    \
	static const char *const name##_words[] = { __VA_ARGS__ }; \
	const struct names name##_names = { name##_words, ARRAY_SIZE(name##_words) }

/* clang-format off */
DEFINE_NAMES(event,
	[OBJARENA_EVENT_REFUSED] = "refused",
	[OBJARENA_EVENT_LONG_WAIT] = "long_wait",
	[OBJARENA_EVENT_SPILL] = "spill",
	[OBJARENA_EVENT_AUTO_SPILL] = "auto_spill",
	[OBJARENA_EVENT_DEATH] = "death",
	[OBJARENA_EVENT_WRITE_ERROR] = "write_error",
	[OBJARENA_EVENT_READ_ERROR] = "read_error");

DEFINE_NAMES(grouping,
	[BY_SITE] = "site",
	[BY_OWNER] = "owner",
	[BY_HOLDER] = "holder",
	[BY_CGROUP] = "cgroup",
	[BY_STATE] = "state");

DEFINE_NAMES(hold,
	[OBJARENA_HOLD_CLIENT] = "hold",
	[OBJARENA_HOLD_INHERITED] = "inherited",
	[OBJARENA_HOLD_TICKET] = "ticket",
	[OBJARENA_HOLD_STANDING_TICKET] = "standing_ticket",
	[OBJARENA_HOLD_QUEUE] = "queue",
	[OBJARENA_HOLD_PIN] = "pin");

DEFINE_NAMES(job,
	[OBJARENA_JOB_SPILL] = "spill",
	[OBJARENA_JOB_RESTORE] = "restore",
	[OBJARENA_JOB_RELEASE] = "release");

DEFINE_NAMES(limit,
	[OBJARENA_LIMIT_BUDGET] = "budget",
	[OBJARENA_LIMIT_CLIENT_QUOTA] = "client_quota",
	[OBJARENA_LIMIT_TAG_QUOTA] = "tag_quota",
	[OBJARENA_LIMIT_CGROUP] = "cgroup",
	[OBJARENA_LIMIT_HOST] = "host",
	[OBJARENA_LIMIT_SPILL_QUOTA] = "spill_quota",
	[OBJARENA_LIMIT_DISK] = "disk",
	[OBJARENA_LIMIT_NO_SPILL_FILE] = "no_spill_file",
	[OBJARENA_LIMIT_UNSPILLABLE] = "unspillable",
	[OBJARENA_LIMIT_SPILL_ERROR] = "spill_error",
	[OBJARENA_LIMIT_ADDRESS_SPACE] = "address_space",
	[OBJARENA_LIMIT_QUEUE] = "queue",
	[OBJARENA_LIMIT_USER] = "user");

DEFINE_NAMES(order,
	[ORDER_VERDICT] = "verdict",
	[ORDER_SIZE] = "size",
	[ORDER_RATE] = "rate",
	[ORDER_COUNT] = "count",
	[ORDER_SITE] = "site");

DEFINE_NAMES(state,
	[STATE_UNPINNED] = "unpinned",
	[STATE_PINNED] = "pinned",
	[STATE_SPILLED] = "spilled",
	[STATE_WARM] = "warm");

DEFINE_NAMES(when_full,
	[OBJARENA_IOC_FULL_FAIL] = "fail",
	[OBJARENA_IOC_FULL_WAIT] = "wait",
	[OBJARENA_IOC_FULL_SPILL] = "spill");

DEFINE_NAMES(verdict,
	[VERDICT_LEAK] = "leak",
	[VERDICT_BACKLOG] = "backlog",
	[VERDICT_GROWING] = "growing",
	[VERDICT_IN_USE] = "in_use",
	[VERDICT_TOO_EARLY] = "too_early",
	[VERDICT_PLATEAU] = "plateau");

DEFINE_NAMES(store,
	[STORE_ARENA] = "arena",
	[STORE_HEAP] = "heap",
	[STORE_RAY] = "ray");

DEFINE_NAMES(limit_kind,
	[LIMIT_NONE] = "none",
	[LIMIT_BUDGET] = "budget",
	[LIMIT_CGROUP] = "cgroup",
	[LIMIT_HOST] = "host",
	[LIMIT_RAY_STORE] = "ray_store",
	[LIMIT_SPILL] = "spill");

DEFINE_NAMES(keeper,
	[KEEPER_CLIENT] = "hold",
	[KEEPER_INHERITED] = "inherited",
	[KEEPER_TICKET] = "ticket",
	[KEEPER_STANDING_TICKET] = "standing_ticket",
	[KEEPER_QUEUE] = "queue",
	[KEEPER_PIN] = "pin",
	[KEEPER_OBJECT] = "object",
	[KEEPER_REFERENCE] = "reference",
	[KEEPER_PENDING_TASK] = "pending_task",
	[KEEPER_OBJECT_QUEUE] = "object_queue");

DEFINE_NAMES(ground,
	[GROUND_SHORT_WATCH] = "short_watch",
	[GROUND_ROSE_LATELY] = "rose_lately",
	[GROUND_LEVEL] = "level",
	[GROUND_FALLS_BACK] = "falls_back",
	[GROUND_GROWS] = "grows",
	[GROUND_GROWS_BY_AGES] = "grows_by_ages",
	[GROUND_SLOWING] = "slowing",
	[GROUND_STOPPED] = "stopped",
	[GROUND_UNTOUCHED] = "untouched",
	[GROUND_ORPHANED] = "orphaned",
	[GROUND_REUSED] = "reused",
	[GROUND_SELDOM_REUSED] = "seldom_reused",
	[GROUND_USE_UNKNOWN] = "use_unknown",
	[GROUND_NEVER_FREED] = "never_freed",
	[GROUND_OLD_FREED] = "old_freed",
	[GROUND_UNBOUNDED] = "unbounded",
	[GROUND_BOUNDED] = "bounded",
	[GROUND_NO_KEEPER] = "no_keeper",
	[GROUND_QUEUED] = "queued",
	[GROUND_AT_LIMIT] = "at_limit",
	[GROUND_UNCLAIMED] = "unclaimed",
	[GROUND_PENDING_TASKS] = "pending_tasks",
	[GROUND_YOUNG] = "young",
	[GROUND_IMPORT] = "import",
	[GROUND_SLIGHT] = "slight",
	[GROUND_PAST_PATIENCE] = "past_patience",
	[GROUND_KEPT_AT_EXIT] = "kept_at_exit",
	[GROUND_KILLED_AT_LIMIT] = "killed_at_limit",
	[GROUND_MANY_PROCESSES] = "many_processes",
	[GROUND_MANY_SITES] = "many_sites",
	[GROUND_NEW_HIGHS] = "new_highs");
/* clang-format on */

const char *name_of(const struct names *names, unsigned int value)
{
	return value < names->count && names->words[value] ? names->words[value] : "unknown";
}

bool value_of(const struct names *names, const char *word, unsigned int *value)
{
	for (*value = 0; *value < names->count; ++*value)
		if (names->words[*value] && !strcmp(names->words[*value], word))
			return true;
	return false;
}

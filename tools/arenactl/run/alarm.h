/* SPDX-License-Identifier: GPL-2.0 */
/* Names the largest growers, once, as a job nears its limit: a container's log outlives its files. */
#ifndef ARENACTL_RUN_ALARM_H
#define ARENACTL_RUN_ALARM_H

#include "watch/verdict.h"

/* Empty when zeroed. */
struct alarm {
	bool raised;
	uint64_t clock_ns, bytes, peak; /* of the job, as of the last snapshot */
	uint64_t limit_in_ns; /* at its pace since the one before; or 0 */
};

/* For each snapshot, once @history has it. */
void alarm_check(struct alarm *alarm, const struct history *history,
		 const struct snapshot *snapshot);

#endif

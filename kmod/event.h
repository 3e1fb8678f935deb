/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_EVENT_H
#define OBJARENA_EVENT_H

#include "culprit.h"

struct oa_event_facts {
	enum objarena_event_kind kind;
	int error;
	struct oa_holder *holder;
	struct oa_holder *queue;
	struct oa_site *site;
	u64 region;
	u64 bytes;
	u64 count;
	struct objarena_ioc_refusal refusal;
};

struct oa_event {
	struct list_head link;
	u64 serial;
	u64 time; /* exact, as it is also the cursor */
	struct oa_event_facts facts;
	struct oa_culprits culprits;
};

struct oa_events {
	struct list_head list; /* oldest first */
	unsigned int count;
	u64 last_serial;
	u64 read_until;
};

void oa_events_init(struct oa_events *events);
void oa_events_free(struct oa_arena *arena);
void oa_events_polled(void);
unsigned long oa_events_linger(const struct oa_arena *arena);

void oa_event_log(struct oa_arena *arena, const struct oa_event_facts *facts);
void oa_event_log_error(struct oa_arena *arena, enum objarena_event_kind kind,
			struct oa_region *region, unsigned long pages, int error);

#endif

// SPDX-License-Identifier: GPL-2.0
/* Which regions a report or a job is about. */

#include "select.h"
#include "client.h"
#include "idle.h"
#include "pin.h"
#include "queue.h"
#include "region.h"
#include "site.h"

#include <linux/ctype.h>
#include <linux/pid_namespace.h>

/* Returns whether a client has the message's queue open. */
static bool note_message(struct oa_transit *transit, struct oa_hold *message, u64 *since)
{
	struct oa_queue *queue = oa_to_queue(oa_hold_holder(message));

	transit->backlog |= queue->readers > 0;
	transit->newest_message = max_t(u64, transit->newest_message, message->id);
	*since = max(*since, queue->last_close);
	return !list_empty(&queue->members);
}

/* The one definition of an orphan and of backlog. Jobs, selectors and reports all use it. */
struct oa_transit oa_region_transit(struct oa_region *region, u64 now)
{
	bool reachable = region->client_holds;
	struct oa_transit transit = {};
	u64 since = region->unheld_since;
	struct oa_block *block;
	struct oa_hold *hold;

	if (reachable && !region->queue_holds)
		return transit;
	oa_for_each_block(region, block) {
		oa_for_each_hold(hold, &block->transit_holds) {
			if (oa_hold_kind(hold) == OBJARENA_HOLD_QUEUE)
				reachable |= note_message(&transit, hold, &since);
			else
				reachable |= oa_hold_kind(hold) == OBJARENA_HOLD_STANDING_TICKET;
		}
	}
	transit.orphan = !reachable;
	transit.unheld_ns = region->client_holds ? 0 : oa_age(now, since);
	return transit;
}

void oa_selector_set_site(struct oa_selector *selector, const char *text)
{
	char *colon;

	strscpy(selector->site, text, sizeof(selector->site));
	colon = strrchr(selector->site, ':');
	if (colon && isdigit(colon[1]) && !kstrtou32(colon + 1, 10, &selector->line) &&
	    selector->line)
		*colon = '\0';
}

/* As the caller sees it. */
void oa_selector_set_pid(struct oa_selector *selector, u32 pid)
{
	selector->pid = pid;
	selector->pid_ns = get_pid_ns(task_active_pid_ns(current));
}

void oa_selector_free(struct oa_selector *selector)
{
	if (selector->pid_ns)
		put_pid_ns(selector->pid_ns);
}

bool oa_selector_is_empty(const struct oa_selector *selector)
{
	return !selector->leaked && !selector->pinned && !selector->by_idle &&
	       !selector->by_region && !selector->older_ns && !selector->pid_ns &&
	       !selector->line && !selector->site[0];
}

static bool ends_with(const char *text, const char *end)
{
	size_t length = strlen(text), end_length = strlen(end);

	return length >= end_length && !strcmp(text + length - end_length, end);
}

/* A tag such as "shard:3" looks like FILE:LINE, so the text is tried both ways. */
static bool site_matches(const struct oa_selector *selector, struct oa_holder *holder,
			 const struct oa_site *site)
{
	char whole[OBJARENA_FILE_SIZE];
	const char *text = selector->site;

	if (selector->line) {
		if (site->line == selector->line && ends_with(site->file, text))
			return true;
		scnprintf(whole, sizeof(whole), "%s:%u", text, selector->line);
		text = whole;
	}
	return strstr(site->file, text) || strstr(site->function, text) ||
	       strstr(oa_site_tag(site), text);
}

static bool pid_matches(const struct oa_selector *selector, struct oa_holder *holder,
			const struct oa_site *site)
{
	return !holder->is_queue && selector->pid &&
	       pid_nr_ns(oa_to_client(holder)->pid, selector->pid_ns) == selector->pid;
}

typedef bool (*matcher)(const struct oa_selector *selector, struct oa_holder *holder,
			const struct oa_site *site);

static bool any_hold(const struct oa_selector *selector, struct list_head *holds, matcher matches)
{
	struct oa_hold *hold;

	oa_for_each_hold(hold, holds)
		if (matches(selector, oa_hold_holder(hold), hold->stake.holding->site))
			return true;
	return false;
}

/* Whether the region's making @matches, or any hold or pin on it. */
static bool any_party(const struct oa_selector *selector, struct oa_region *region, matcher matches)
{
	struct oa_block *block;
	struct oa_pin *pin;

	if (matches(selector, &region->line->owner->holder, region->line->site))
		return true;
	oa_for_each_block(region, block)
		if (any_hold(selector, &block->client_holds, matches) ||
		    any_hold(selector, &block->transit_holds, matches))
			return true;
	oa_for_each_pin(region, pin, oa_region_start(region), oa_region_end(region))
		if (matches(selector, pin->stake.holding->holder, pin->stake.holding->site))
			return true;
	return false;
}

static bool is_leaked(struct oa_region *region, u64 now, u64 threshold)
{
	struct oa_transit transit = oa_region_transit(region, now);

	if (transit.orphan)
		return transit.unheld_ns >= threshold;
	return !transit.backlog && oa_idle_ns(region, now) >= threshold;
}

bool oa_selects(struct oa_arena *arena, const struct oa_selector *selector,
		struct oa_region *region)
{
	u64 now = oa_now();

	if ((selector->by_region && region->id != selector->region) ||
	    (selector->pinned && !region->pinned) ||
	    oa_age(now, region->created) < selector->older_ns)
		return false;
	if ((selector->site[0] || selector->line) && !any_party(selector, region, site_matches))
		return false;
	if (selector->pid_ns && !any_party(selector, region, pid_matches))
		return false;
	if (!selector->leaked && !selector->by_idle)
		return true;

	if (selector->leaked ?
		    !is_leaked(region, now, selector->by_idle ? selector->idle_ns : OA_IDLE_NS) :
		    oa_idle_ns(region, now) < selector->idle_ns)
		return false;
	return !oa_region_busy_pages(arena, region);
}

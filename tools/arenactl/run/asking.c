// SPDX-License-Identifier: GPL-2.0
#include "run/asking.h"

#include <search.h>
#include <string.h>

#include "model/group.h"

#define LEAST_BYTES (2 << 20)
#define LEAST_GAIN_BYTES (1 << 20)

/* A part of a site that has less is also asked about when the sum of all such parts grows. */
#define SMALL_PART_BYTES (4 << 20)

/* A site is asked about whenever it has gained one part in so many. */
#define GAIN_SHARE 8

/* One process's part of a site or, with "" for a process, the sum of its small parts. */
struct watched_site {
	const char *process;
	struct site site;
	uint64_t bytes;
	uint64_t base; /* what it had when it was first seen, or last found to have grown */
	bool has_grown, just_grew;
};

static int compare_watched(const void *a, const void *b)
{
	const struct watched_site *left = a, *right = b;

	return strcmp(left->process, right->process) ?: compare_sites(&left->site, &right->site);
}

static struct watched_site *find(const struct asking *asking, const char *process,
				 const struct site *site)
{
	struct watched_site key = { .process = process, .site = *site };
	struct watched_site **found = tfind(&key, &asking->index, compare_watched);

	return found ? *found : NULL;
}

static void add_bytes(struct asking *now, const char *process, const struct heap_site *site)
{
	struct watched_site *watched = find(now, process, &site->site);

	if (!watched) {
		watched = pool_new(&now->pool, struct watched_site);
		watched->process = pool_strdup(&now->pool, process);
		watched->site = (struct site){
			.file = pool_strdup(&now->pool, site->site.file),
			.line = site->site.line,
			.function = pool_strdup(&now->pool, site->site.function),
			.tag = "",
		};
		must(tsearch(watched, &now->index, compare_watched));
		list_append(&now->pool, &now->sites, watched);
	}
	watched->bytes += site->bytes;
}

static void note_growth(const struct asking *before, struct watched_site *watched)
{
	const struct watched_site *known = find(before, watched->process, &watched->site);
	uint64_t base = known ? known->base : watched->bytes;
	uint64_t least_gain = *watched->process ? LEAST_GAIN_BYTES : SMALL_PART_BYTES;

	watched->just_grew = watched->bytes >= base + base / GAIN_SHARE + least_gain;
	watched->has_grown = watched->just_grew || (known && known->has_grown);
	watched->base = watched->just_grew ? watched->bytes : base;
}

static bool can_have_keeper(const struct heap_site *site)
{
	return site->id && !site->importing;
}

static void watch_process(struct asking *now, const struct heap_process *process)
{
	const struct heap_site *site;

	list_for_each(site, &process->sites) {
		if (can_have_keeper(site) && site->peak_bytes >= LEAST_BYTES)
			add_bytes(now, process->id, site);
		if (can_have_keeper(site) && site->peak_bytes < SMALL_PART_BYTES)
			add_bytes(now, "", site);
	}
}

enum urgency {
	NOT_GROWN,
	GREW_EARLIER,
	JUST_GREW
};

static enum urgency urgency_of(const struct asking *now, const struct heap_process *process,
			       const struct heap_site *site)
{
	const struct watched_site *part = find(now, process->id, &site->site), *sum = NULL;

	if (site->peak_bytes < SMALL_PART_BYTES)
		sum = find(now, "", &site->site);
	if ((part && part->just_grew) || (sum && sum->just_grew))
		return JUST_GREW;
	return (part && part->has_grown) || (sum && sum->has_grown) ? GREW_EARLIER : NOT_GROWN;
}

/* A request replaces one that is still waiting, so those that grew earlier come along. */
static void ask(const struct asking *now, struct heap_reader *reader,
		const struct heap_process *process)
{
	uint32_t asked[HEAP_MOST_ASKED];
	const struct heap_site *site;
	size_t count = 0;

	for (enum urgency urgency = JUST_GREW; urgency != NOT_GROWN; urgency--) {
		list_for_each(site, &process->sites)
			if (count < HEAP_MOST_ASKED && can_have_keeper(site) &&
			    urgency_of(now, process, site) == urgency)
				asked[count++] = site->id;
		if (!count)
			return;
	}
	heap_ask_keepers(reader, process, asked, count);
}

void ask_about_growth(struct asking *asking, struct heap_reader *reader, const struct heap_run *run)
{
	const struct heap_process *process;
	struct watched_site *watched;
	struct asking now = { 0 };

	list_for_each(process, &run->processes)
		watch_process(&now, process);
	list_for_each(watched, &now.sites)
		note_growth(asking, watched);
	list_for_each(process, &run->processes)
		ask(&now, reader, process);
	asking_free(asking);
	*asking = now;
}

void asking_free(struct asking *asking)
{
	tdestroy(asking->index, leave_to_pool);
	pool_free(&asking->pool);
	*asking = (struct asking){ 0 };
}

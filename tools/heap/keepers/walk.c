// SPDX-License-Identifier: LGPL-2.1-or-later
#include "walk.h"

#include <time.h>

#include "../tracker.h"

/* A step is about the work of one small object. Even a slow machine gets through these turns. */
#define HEAD_START_TURNS 4
#define LEAST_TURNS 6
#define NEAR_STEPS 4096
#define FAR_STEPS 1024

#define SHORT_QUEUE 25000

/* Of each site: enough to stop at once, and enough to leave the libraries unread. */
#define NEARLY_ALL_PERCENT 90
#define MOST_PERCENT 60

struct walk *walk_new(struct index *file_owners)
{
	struct walk *walk = NULL;

	if (!table_grow(&walk, 0, sizeof(*walk)))
		return NULL;
	walk->file_owners = file_owners;

	/* Link 0 stands for none. */
	if (vector_add(&walk->links))
		return walk;
	walk_free(walk);
	return NULL;
}

void walk_free(struct walk *walk)
{
	if (!walk)
		return;
	targets_free(&walk->targets);
	vector_free(&walk->instances);
	vector_free(&walk->links);
	vector_free(&walk->large);
	vector_free(&walk->frames);
	index_clear(&walk->large_by_link);
	index_clear(&walk->library_modules);
	index_clear(&walk->native_classes);
	table_free(walk, sizeof(*walk));
}

uint64_t thread_time_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static bool is_done(const struct frontier *frontier)
{
	return !frontier->links.length && !frontier->rotation.length;
}

bool walk_is_complete(const struct walk *walk)
{
	return !walk->full && !walk->arrays_may_dangle && is_done(&walk->near) &&
	       is_done(&walk->far);
}

static void take_turn(struct walk *walk, struct frontier *frontier, size_t steps)
{
	size_t end = walk->steps + steps;

	walk->current = frontier;
	if (frontier->rotation.length && frontier->links.length < SHORT_QUEUE)
		visit_next_large(walk);
	while (walk->steps < end && !is_done(frontier) && !walk->full) {
		if (frontier->links.length)
			visit_link(walk, link_dequeue(walk, frontier));
		else
			visit_next_large(walk);
	}
}

static bool has_found_enough(const struct walk *walk)
{
	if (is_done(&walk->near))
		return walk->exhaustive || is_done(&walk->far) ||
		       targets_found_to(&walk->targets, MOST_PERCENT, true);
	return !walk->exhaustive && targets_found_to(&walk->targets, NEARLY_ALL_PERCENT, false);
}

void walk_run(struct walk *walk, uint64_t limit_ns)
{
	uint64_t deadline_ns;

	roots_add(walk);
	deadline_ns = thread_time_ns() + limit_ns;

	/* With a head start, a thing goes by the user's name for it, and not by a library's. */
	for (int turn = 0; turn < HEAD_START_TURNS; turn++)
		take_turn(walk, &walk->near, NEAR_STEPS);
	roots_add_frames(walk, false);
	for (int turn = 0; turn < LEAST_TURNS || thread_time_ns() < deadline_ns; turn++) {
		if (walk->full || has_found_enough(walk))
			return;
		take_turn(walk, &walk->near, NEAR_STEPS);
		if (is_done(&walk->near) || turn >= LEAST_TURNS)
			take_turn(walk, &walk->far, FAR_STEPS);
	}
}

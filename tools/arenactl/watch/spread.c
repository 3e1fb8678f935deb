// SPDX-License-Identifier: GPL-2.0
#include "watch/spread.h"

#include <sys/param.h>

#include "watch/series.h"
#include "watch/strands.h"

/* Less than a few samples can be a process's first trace of an old leak. */
#define LEAST_LOAD_BYTES (2 << 20)

/* The sum of all the odds and ends of a healthy job may creep by less. */
#define LEAST_OTHER_GAIN (16 << 20)

/* A sum, and who has it now. */
struct sum {
	struct series *series;
	bool ended;
	uint64_t noise;
	const struct list *owners;
	uint64_t (*tenure_ns)(const struct party *owner); /* for how long it has had its part */
};

static uint64_t since_start(const struct party *owner)
{
	return owner->age_ns;
}

static uint64_t since_load(const struct party *owner)
{
	return owner->bytes >= LEAST_LOAD_BYTES ? owner->oldest_ns : owner->age_ns;
}

/* A trend is measured after the first quarter of its span. */
static uint64_t measured_ns(const struct trend *trend)
{
	return trend->span_ns / 4 * 3;
}

double gain_of(const struct trend *trend)
{
	return (double)trend->rate * (double)measured_ns(trend) / NS_PER_SECOND;
}

static double share_of_newcomers(const struct sum *sum, uint64_t within_ns)
{
	double all = 1, recent = 0;
	const struct party *owner;

	list_for_each(owner, sum->owners) {
		all += (double)owner->bytes;
		if (sum->tenure_ns(owner) < within_ns)
			recent += (double)owner->bytes;
	}
	return recent / all;
}

/* Cuts the series down to its longest end whose rise is mostly in owners that were there before. */
static bool find_rise_in_place(const struct history *history, const struct sum *sum,
			       struct trend *trend)
{
	struct series *series = sum->series;

	for (;; series->first += (series->end - series->first) / 4) {
		uint64_t since_ns;

		*trend = trend_of(history, series, sum->ended, sum->noise);
		if (trend->shape != SHAPE_RISING)
			return false;
		since_ns = history->times_ns[series->end - 1] - history->times_ns[trend->last];
		if (gain_of(trend) >=
		    2 * (double)trend->bytes *
			    share_of_newcomers(sum, measured_ns(trend) + since_ns))
			return true;
	}
}

static struct party sum_of(const struct list *owners)
{
	struct party sum = { .name = "", .cgroup = "" };
	const struct party *owner;

	list_for_each(owner, owners) {
		sum.count += owner->count;
		sum.bytes += owner->bytes;
		sum.freed_old += owner->freed_old;
		sum.age_ns = MAX(sum.age_ns, owner->age_ns);
		sum.oldest_ns = MAX(sum.oldest_ns, owner->oldest_ns);
		sum.longest_life_ns = MAX(sum.longest_life_ns, owner->longest_life_ns);
	}
	return sum;
}

/* Whether the site has lost its memory because its processes ended, while the job goes on. */
static bool was_abandoned(const struct track *track)
{
	const struct series *series = &track->series;
	const struct party *largest;

	if (series->points[series->end - 1].bytes >= series->peak / 2 ||
	    !track->crest->owners.count)
		return false;
	largest = track->crest->owners.items[0];
	largest = find_process(track->home->store, largest->id);
	return !largest || largest->gone;
}

/* The sum has ended as most of its processes did. */
static void end_sum(const struct track *track, struct strand *whole)
{
	size_t all = 0, kept = 0;

	for (const struct strand *strand = track->strands; strand; strand = strand->next) {
		all++;
		kept += strand->owner.exited && !strand->owner.freed_at_exit &&
			strand->owner.bytes >= strand->crest.bytes;
		whole->ended_at_limit |= strand->ended_at_limit;
	}
	whole->owner.exited = kept > all / 2;
	whole->owner.freed_at_exit = false;
	whole->owner.bytes = whole->series->peak;
}

bool sum_owners(const struct history *history, const struct track *track, uint64_t noise,
		struct owners_sum *sum)
{
	bool abandoned = was_abandoned(track);
	bool ended = abandoned || !track->home->present || track->home->store->ended;
	const struct list *owners = &(ended ? track->crest : track->tally)->owners;
	struct party all = sum_of(owners);
	struct series *series = &sum->series;

	*series = track->series;
	while (abandoned && series->end - 1 > series->first &&
	       series->points[series->end - 1].high < series->peak / 2)
		series->end--;
	sum->strand =
		(struct strand){ .owner = all, .crest = all, .ended = ended, .series = series };
	if (ended)
		end_sum(track, &sum->strand);
	return strand_matters(history, &sum->strand) &&
	       find_rise_in_place(history,
				  &(struct sum){ series, ended, noise, owners, since_load },
				  &sum->trend);
}

/* Such a site is told of by its own verdict, and would only blur the sum of the others. */
static bool stands_alone(const struct verdict *verdict)
{
	return verdict->kind < VERDICT_TOO_EARLY || verdict->tally->importing ||
	       verdict->grounds & GROUND(FALLS_BACK) ||
	       verdict->peak >= verdict->track->home->series.peak / 16;
}

static void subtract(struct series *series, const struct series *part)
{
	series->peak = 0;
	for (size_t i = series->first; i < series->end; i++) {
		uint64_t bytes = series->points[i].bytes;

		bytes -= MIN(bytes, part->points[i].bytes);
		series->points[i] = (struct point){ bytes, bytes, bytes, 0 };
		series->peak = MAX(series->peak, bytes);
	}
}

static struct verdict *verdict_on_others(struct pool *pool, const struct trial *trial,
					 const struct track *model, const struct trend *trend)
{
	struct verdict *verdict = pool_new(pool, struct verdict);
	struct track *track = pool_new(pool, struct track);
	struct tally *tally = pool_new(pool, struct tally);

	*tally = (struct tally){
		.store = model->home->store,
		.site = { "(many small sites)", "", "", "", 0, false },
		.bytes = trend->bytes,
		.made_by = "",
	};
	*track = *model;
	track->tally = track->crest = tally;
	*verdict = verdict_by_trend(trial, track, trend);
	verdict->grounds |= GROUND(MANY_SITES);
	return verdict;
}

void judge_other_sites(struct pool *pool, const struct trial *trial, const struct store_track *home,
		       struct list *verdicts)
{
	struct track others = { .home = home, .present = true, .series = home->series };
	bool ended = !home->present || home->store->ended;
	struct pool scratch = { 0 };
	struct list owners = { 0 };
	const struct verdict *verdict;
	const struct party *owner;
	struct trend trend;

	list_for_each(verdict, verdicts) {
		if (verdict->track->home != home)
			continue;
		if (stands_alone(verdict))
			subtract(&others.series, &verdict->track->series);
		else if (verdict->bytes)
			list_for_each(owner, &verdict->tally->owners)
				list_append(&scratch, &owners, owner);
	}
	if (find_rise_in_place(trial->history,
			       &(struct sum){ &others.series, ended, 0, &owners, since_start },
			       &trend) &&
	    gain_of(&trend) >= LEAST_OTHER_GAIN)
		list_append(pool, verdicts, verdict_on_others(pool, trial, &others, &trend));
	pool_free(&scratch);
}

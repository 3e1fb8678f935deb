// SPDX-License-Identifier: GPL-2.0
#include "model/job.h"

#include <sys/param.h>

#include "model/group.h"

bool selector_is_given(const struct selector *selector)
{
	return selector->all || selector->leaked || selector->pinned || selector->idle_ns.given ||
	       selector->older_ns.given || selector->pid.given || selector->region.given ||
	       selector->bytes.given || selector->site;
}

void job_report_add(struct pool *pool, struct job_report *report, const struct job *job)
{
	struct job_counts *sum = &report->counts;

	list_append(pool, &report->jobs, job);
	sum->regions += job->counts.regions;
	sum->selected += job->counts.selected;
	sum->moved += job->counts.moved;
	sum->warm += job->counts.warm;
	sum->written += job->counts.written;
	sum->left_pinned += job->counts.left_pinned;
	sum->left_busy += job->counts.left_busy;
	sum->left_failed += job->counts.left_failed;
	sum->left_held += job->counts.left_held;
	sum->left_young += job->counts.left_young;
}

uint64_t job_progress(const struct job_counts *counts)
{
	return counts->moved + counts->warm;
}

bool job_goal_is_reached(const struct job_report *report)
{
	const struct optional *goal = &report->request->selector.bytes;

	return goal->given && job_progress(&report->counts) >= goal->value;
}

static bool job_fell_short(const struct job *job)
{
	const struct job_counts *counts = &job->counts;

	return job->cancelled || job->error || job->refusal.limit || counts->left_pinned ||
	       counts->left_busy || counts->left_failed || counts->left_held || counts->left_young;
}

enum status job_status(const struct job_report *report)
{
	const struct job *job;

	if (job_goal_is_reached(report))
		return STATUS_DONE;
	if (report->missed_arena)
		return report->jobs.count ? STATUS_IN_PART : STATUS_FAILED;
	if (report->interrupted)
		return STATUS_IN_PART;
	list_for_each(job, &report->jobs)
		if (job_fell_short(job))
			return STATUS_IN_PART;
	return STATUS_DONE;
}

static int compare_share_sites(const void *a, const void *b)
{
	const struct site_share *left = a, *right = b;

	return compare_sites(left->site, right->site);
}

static int compare_share_sizes(const void *a, const void *b)
{
	const struct site_share *left = a, *right = b;

	return compare_numbers(right->bytes, left->bytes) ?: compare_share_sites(a, b);
}

static void add_part(struct pool *pool, struct list *parts, const struct site *site, uint64_t bytes)
{
	struct site_share *part = pool_new(pool, struct site_share);

	part->site = site;
	part->bytes = bytes;
	list_append(pool, parts, part);
}

/* @parts may be negative, modulo 2^64. */
static void keep_exact_shares(struct pool *pool, struct job *job, struct list *parts)
{
	struct list sums = { 0 }, shares = { 0 };
	struct site_share *part, *sum = NULL;
	uint64_t total = 0;

	list_sort(parts, compare_share_sites);
	list_for_each(part, parts) {
		if (sum && !compare_share_sites(sum, part)) {
			sum->bytes += part->bytes;
		} else {
			sum = part;
			list_append(pool, &sums, sum);
		}
	}
	list_for_each(sum, &sums) {
		if ((int64_t)sum->bytes > 0) {
			list_append(pool, &shares, sum);
			total += sum->bytes;
		}
	}
	if (total == job->counts.moved) {
		list_sort(&shares, compare_share_sizes);
		job->shares = shares;
	}
}

/* A measure that a job of this kind raises by what it moves. */
static uint64_t gauge(enum objarena_job_kind kind, const struct totals *totals)
{
	switch (kind) {
	case OBJARENA_JOB_SPILL:
		return totals->spilled;
	case OBJARENA_JOB_RESTORE:
		return -totals->spilled;
	default:
		return -(totals->resident + totals->spilled);
	}
}

void job_share_by_change(struct pool *pool, struct job *job, enum objarena_job_kind kind,
			 const struct summary *before, const struct summary *after)
{
	struct list parts = { 0 };
	const struct line *line;

	list_for_each(line, &after->lines)
		add_part(pool, &parts, line->site, gauge(kind, &line->totals));
	list_for_each(line, &before->lines)
		add_part(pool, &parts, line->site, -gauge(kind, &line->totals));
	keep_exact_shares(pool, job, &parts);
}

static bool is_only_in_transit(const struct region *region)
{
	const struct hold *hold;

	list_for_each(hold, &region->holds)
		if (hold->kind == OBJARENA_HOLD_CLIENT || hold->kind == OBJARENA_HOLD_INHERITED)
			return false;
	return !region->backlog;
}

static uint64_t movable_bytes(const struct job_request *request, const struct region *region)
{
	uint64_t kept = region->busy;

	switch (request->kind) {
	case OBJARENA_JOB_SPILL:
		if (!request->force && !request->selector.pinned)
			kept += region->pinned;
		return region->resident - MIN(kept, region->resident);
	case OBJARENA_JOB_RESTORE:
		return region->spilled;
	default:
		return region->orphan || (request->force && is_only_in_transit(region)) ?
			       region->length :
			       0;
	}
}

void job_share_by_regions(struct pool *pool, struct job *job, const struct job_request *request,
			  const struct list *regions)
{
	struct list parts = { 0 };
	const struct region *region;

	list_for_each(region, regions)
		add_part(pool, &parts, region->site, movable_bytes(request, region));
	keep_exact_shares(pool, job, &parts);
}

/* SPDX-License-Identifier: GPL-2.0 */
/* Spill, restore and release: what was asked for, and what came of it. */
#ifndef ARENACTL_MODEL_JOB_H
#define ARENACTL_MODEL_JOB_H

#include "base/status.h"
#include "model/ledger.h"

struct optional {
	bool given;
	uint64_t value;
};

/* Each member narrows the choice of regions. */
struct selector {
	bool all, leaked, pinned;
	struct optional idle_ns, older_ns, pid, region;
	struct optional bytes; /* stop after this many */
	const char *site; /* may be NULL */
};

struct job_request {
	enum objarena_job_kind kind;
	struct selector selector;
	bool force, dry_run;
};

/* In bytes, but for @regions. */
struct job_counts {
	uint64_t regions, selected, moved, warm, written;
	uint64_t left_pinned, left_busy, left_failed, left_held, left_young;
};

struct site_share {
	const struct site *site;
	uint64_t bytes;
};

/* The job of one arena. */
struct job {
	const struct arena *arena;
	uint64_t id;
	bool stopping; /* it has been asked to */
	bool done, cancelled;
	struct job_counts counts;
	int error; /* a positive errno, or 0 */
	struct refusal refusal;
	struct list shares; /* of counts.moved, the largest first; empty if not known exactly */
};

struct job_report {
	const struct job_request *request;
	struct list jobs;
	struct job_counts counts;
	bool interrupted;
	bool missed_arena; /* an arena's job could not be run */
};

bool selector_is_given(const struct selector *selector);

void job_report_add(struct pool *pool, struct job_report *report, const struct job *job);

/* What counts towards --bytes. */
uint64_t job_progress(const struct job_counts *counts);
bool job_goal_is_reached(const struct job_report *report);
enum status job_status(const struct job_report *report);

/*
 * The kernel counts a job as a whole. These divide it among sites: by two summaries, or for a dry
 * run by the selected regions. Running clients can blur either, so the shares are kept only if they
 * add up to what the kernel counted.
 */
void job_share_by_change(struct pool *pool, struct job *job, enum objarena_job_kind kind,
			 const struct summary *before, const struct summary *after);
void job_share_by_regions(struct pool *pool, struct job *job, const struct job_request *request,
			  const struct list *regions);

#endif

// SPDX-License-Identifier: GPL-2.0
/* What a spill, restore or release did, and what it left. */
#include <sys/param.h>

#include "base/clock.h"
#include "lib/limit.h"
#include "print/describe.h"
#include "print/fields.h"
#include "print/names.h"
#include "print/reports.h"
#include "print/text.h"

#define SHOWN_SHARES 8

static const struct {
	const char *doing, *done;
} verbs[] = {
	[OBJARENA_JOB_SPILL] = { "spilling", "spilled" },
	[OBJARENA_JOB_RESTORE] = { "restoring", "restored" },
	[OBJARENA_JOB_RELEASE] = { "releasing", "released" },
};

void print_job_progress(const struct screen *screen, const struct job_request *request,
			const struct job *job)
{
	const char *line = "";

	if (job) {
		uint64_t total = job->counts.selected;

		if (request->selector.bytes.given)
			total = MIN(total, request->selector.bytes.value);
		line = textf("%s: %s, %s of %s", describe_arena(job->arena),
			     job->stopping ? "stopping" : verbs[request->kind].doing,
			     size_text(job->counts.moved), size_text(total));
	}
	fprintf(screen->stream, "\r\033[K%s", cut_end(line, screen->width - 1));
	fflush(screen->stream);
}

static const char *outcome_line(const struct job_request *request, const struct job *job)
{
	const struct job_counts *counts = &job->counts;
	const char *verb = verbs[request->kind].done, *line;

	if (request->dry_run)
		verb = textf("would %s", name_of(&job_names, request->kind));
	if (counts->regions)
		line = textf("%s %s (%s selected)", verb, size_text(counts->moved),
			     counted(counts->regions, "region"));
	else
		line = "no region matches";
	if (counts->warm)
		line = textf("%s, %s %s of warm pages", line,
			     request->dry_run ? "would free" : "freed", size_text(counts->warm));
	return textf("%s: %s", describe_arena(job->arena), line);
}

static void print_shares(const struct screen *screen, const struct job *job)
{
	const struct site_share *share;
	uint64_t rest = 0;
	size_t seen = 0;

	list_for_each(share, &job->shares) {
		if (seen++ < SHOWN_SHARES)
			screen_line(screen, NULL,
				    textf("  %10s  %s", size_text(share->bytes),
					  describe_site(share->site, UNLIMITED)));
		else
			rest += share->bytes;
	}
	if (rest)
		screen_line(screen, NULL,
			    textf("  %10s  %s", size_text(rest),
				  counted(seen - SHOWN_SHARES, "more site")));
}

static void print_left(const struct screen *screen, uint64_t bytes, const char *why)
{
	if (bytes)
		screen_line(screen, STYLE_ALERT, textf("  left %s %s", size_text(bytes), why));
}

static void print_obstacles(const struct screen *screen, const struct job_request *request,
			    const struct job *job)
{
	const struct job_counts *counts = &job->counts;
	const struct optional *idle = &request->selector.idle_ns;
	uint64_t idle_ns = idle->given ? idle->value :
					 OBJARENA_DEFAULT_IDLE_SECONDS * NS_PER_SECOND;
	const char *error = textf("%s (see 'arenactl events --no-follow')",
				  describe_error(job->error));

	print_left(screen, counts->left_pinned, "pinned (add --force to spill it too)");
	print_left(screen, counts->left_busy,
		   "busy: the kernel or a device is using it (try again later)");
	print_left(
		screen, counts->left_held,
		request->force ?
			"held by a client, or waiting for one ('arenactl regions' names it)" :
			"held: only orphans are released ('arenactl regions' names the holders)");
	print_left(screen, counts->left_young,
		   textf("%s for less than %s (wait, or give a shorter --idle)",
			 request->force ? "without a client's hold" : "in orphans",
			 time_text(idle_ns)));
	if (counts->left_failed)
		print_left(screen, counts->left_failed,
			   job->error ? textf("after an error: %s", error) : "that failed to move");
	else if (job->error && !job->refusal.limit)
		screen_line(screen, STYLE_ALERT, textf("  met an error: %s", error));

	if (job->refusal.limit) {
		screen_line(screen, STYLE_ALERT,
			    textf("  stopped: %s", describe_refusal(&job->refusal)));
		screen_line(screen, NULL,
			    textf("  to go on: %s", oa_limit_words(job->refusal.limit)->remedy));
	}
}

/* Whoever has just seen a leak in `stat` may not know that it has to be a minute old. */
static void explain_no_leak(const struct screen *screen, const struct job_report *report)
{
	const struct selector *selector = &report->request->selector;

	if (selector->leaked && !selector->idle_ns.given && report->jobs.count &&
	    !report->counts.regions)
		screen_line(screen, NULL,
			    textf("--leaked means idle or orphaned for %ds. Add --idle for less.",
				  OBJARENA_DEFAULT_IDLE_SECONDS));
}

void print_job(const struct screen *screen, const struct job_report *report)
{
	const struct job_request *request = report->request;
	const struct optional *goal = &request->selector.bytes;
	bool reached = job_goal_is_reached(report), cancelled = report->interrupted;
	const struct job *job;

	list_for_each(job, &report->jobs) {
		screen_line(screen, STYLE_BOLD, outcome_line(request, job));
		print_shares(screen, job);
		if (!reached)
			print_obstacles(screen, request, job);
		cancelled |= job->cancelled;
	}
	if (!report->jobs.count && !report->missed_arena && !cancelled)
		screen_line(screen, NULL, "No arenas that you control.");
	if (reached)
		return;
	explain_no_leak(screen, report);
	if (cancelled)
		screen_line(screen, STYLE_ALERT, "Interrupted: the rest was left as it was.");
	else if (goal->given && report->jobs.count)
		screen_line(screen, NULL,
			    textf("That is %s of the %s asked for.",
				  size_text(job_progress(&report->counts)),
				  size_text(goal->value)));
}

static void count_fields(json *object, const struct job_counts *counts)
{
	put_number(object, "regions", counts->regions);
	put_number(object, "selected_bytes", counts->selected);
	put_number(object, "moved_bytes", counts->moved);
	put_number(object, "warm_bytes", counts->warm);
	put_number(object, "written_bytes", counts->written);
	put_number(object, "left_pinned_bytes", counts->left_pinned);
	put_number(object, "left_busy_bytes", counts->left_busy);
	put_number(object, "left_failed_bytes", counts->left_failed);
	put_number(object, "left_held_bytes", counts->left_held);
	put_number(object, "left_young_bytes", counts->left_young);
}

static void job_fields(json *object, const struct job *job)
{
	const struct site_share *share;
	json *sites;

	arena_name_fields(object, job->arena);
	count_fields(object, &job->counts);
	put_bool(object, "cancelled", job->cancelled);
	obstacle_fields(object, job->error, &job->refusal);
	sites = put_array(object, "sites");
	list_for_each(share, &job->shares) {
		json *item = append_object(sites);

		site_fields(item, share->site);
		put_number(item, "moved_bytes", share->bytes);
	}
}

void print_job_json(FILE *stream, const struct job_report *report)
{
	json *object = new_report(), *arenas;
	const struct job *job;

	put_text(object, "job", name_of(&job_names, report->request->kind));
	put_bool(object, "dry_run", report->request->dry_run);
	put_bool(object, "complete", job_status(report) == STATUS_DONE);
	put_bool(object, "interrupted", report->interrupted);
	count_fields(object, &report->counts);
	arenas = put_array(object, "arenas");
	list_for_each(job, &report->jobs)
		job_fields(append_object(arenas), job);
	print_json(stream, object);
}

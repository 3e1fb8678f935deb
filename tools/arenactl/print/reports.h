/* SPDX-License-Identifier: GPL-2.0 */
/* Each report, for people and as JSON. */
#ifndef ARENACTL_PRINT_REPORTS_H
#define ARENACTL_PRINT_REPORTS_H

#include "model/group.h"
#include "model/job.h"
#include "print/json.h"
#include "print/screen.h"

/* @runs are struct heap_run. The text leaves out what does not fit on @screen, and says so. */
void print_stat(const struct screen *screen, const struct list *summaries, const struct list *runs,
		enum grouping by);
void print_stat_json(FILE *stream, const struct list *summaries, const struct list *runs);
void stat_fields(json *report, const struct list *summaries, const struct list *runs);

void print_regions(const struct screen *screen, const struct arena *arena,
		   const struct list *regions);
void print_regions_json(FILE *stream, const struct arena *arena, const struct list *regions);

void print_pages(const struct screen *screen, const struct arena *arena,
		 const struct list *regions);
void print_pages_json(FILE *stream, const struct arena *arena, const struct list *regions);

/* Rewrites the last line of a terminal; with a NULL @job, clears it. */
void print_job_progress(const struct screen *screen, const struct job_request *request,
			const struct job *job);
void print_job(const struct screen *screen, const struct job_report *report);
void print_job_json(FILE *stream, const struct job_report *report);

/* The text is silent unless clients keep the arena alive. */
void print_destroyed(FILE *stream, const struct arena *arena);
void print_destroyed_json(FILE *stream, const struct arena *arena);

struct saved_file;
void print_saved(const struct screen *screen, const struct saved_file *file);
void print_extracted(const struct screen *screen, size_t regions, const char *directory);
void print_saved_json(FILE *stream, const struct saved_file *file);

/* The JSON is one line. @now_ns is the time of the reply, since the epoch. */
void print_event(FILE *stream, const struct event *event, uint64_t now_ns);
void print_event_json(FILE *stream, const struct event *event, uint64_t now_ns);

/* The @count events before @next were overwritten before they could be read. */
void print_lost_events(FILE *stream, const struct event *next, uint64_t count, uint64_t now_ns);
void print_lost_events_json(FILE *stream, const struct event *next, uint64_t count,
			    uint64_t now_ns);

#endif

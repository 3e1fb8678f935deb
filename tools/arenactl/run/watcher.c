// SPDX-License-Identifier: GPL-2.0
#include "run/watcher.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "print/text.h"
#include "print/verdicts.h"
#include "run/asking.h"
#include "watch/outcome.h"
#include "watching.h"

/* Readings come quickly at first, for a job that is soon killed, and take about 1% of a core. */
#define SHORTEST_PAUSE_NS (100 * NS_PER_MS)
#define USUAL_PAUSE_NS NS_PER_SECOND
#define LONGEST_PAUSE_NS (10 * NS_PER_SECOND)
#define READINGS_OF_SHORT_RUN 64
#define READING_SHARE 100

struct watcher {
	struct watched_job *job;
	int status; /* the command's, as from waitpid() */
	struct heap_reader *reader;
	struct history history;
	struct asking asking;
};

/*
 * A reading can see the last process end, and clear it away, before the news of that end arrives.
 * The empty ones that follow must not replace its last figures.
 */
static bool is_after_the_end(const struct history *history, const struct list *runs)
{
	const struct store_track *home;
	const struct heap_run *run;

	list_for_each(run, runs)
		if (run->processes.count)
			return false;
	list_for_each(home, &history->stores)
		if (home->store->kind == STORE_HEAP && home->store->ended)
			return true;
	return false;
}

static void take_reading(struct watcher *watcher, bool last)
{
	struct list runs = { 0 };
	struct scope scope = { .run = watcher->job->place.pid, .runs = &runs };
	struct pool pool = { 0 };
	const struct heap_run *run;
	struct snapshot snapshot;

	heap_read(watcher->reader, &pool, &runs);
	list_for_each(run, &runs) {
		ask_about_growth(&watcher->asking, watcher->reader, run);
		remark_on_run(&watcher->job->remarks, run, last ? 0 : watcher->job->command);
	}
	if (!is_after_the_end(&watcher->history, &runs)) {
		snapshot_take(&pool, &scope, &snapshot);
		history_add(&watcher->history, &snapshot);
		if (watcher->job->recorder)
			recorder_add(watcher->job->recorder, &watcher->history, &snapshot);
	}
	heap_clear_ended(watcher->reader);
	pool_free(&pool);
	text_forget();
}

static void watch_until_end(struct watcher *watcher, int news)
{
	struct pollfd end = { .fd = news, .events = POLLIN };
	uint64_t start_ns = monotonic_ns(), pause_ns = SHORTEST_PAUSE_NS, last_work_ns = 0;

	while (poll(&end, 1, (int)(pause_ns / NS_PER_MS)) <= 0) {
		uint64_t work_ns = processor_ns();

		take_reading(watcher, false);
		work_ns = processor_ns() - work_ns;

		/* One slow reading, which opened debug information, says nothing of the next. */
		pause_ns = MIN(MAX((monotonic_ns() - start_ns) / READINGS_OF_SHORT_RUN,
				   SHORTEST_PAUSE_NS),
			       USUAL_PAUSE_NS);
		pause_ns = MAX(pause_ns,
			       MIN(MIN(work_ns, last_work_ns) * READING_SHARE,
				   MIN((monotonic_ns() - start_ns) / 16, LONGEST_PAUSE_NS)));
		last_work_ns = work_ns;
	}
	take_reading(watcher, true);
}

/* The report is not lost with its file: it then goes to stderr. */
static void print_report(const struct watcher *watcher, FILE *stream, const struct list *verdicts)
{
	const struct arguments *arguments = watcher->job->arguments;
	struct screen screen = arguments->all ? unlimited_screen_of(stream) : screen_of(stream);

	if (arguments->json)
		print_verdicts_json(stream, &watcher->history, verdicts);
	else if (watcher->job->remarks.any_tracked)
		print_verdicts(&screen, &watcher->history, verdicts,
			       arguments->all ? UNLIMITED : USUAL_VERDICTS);
	if (stream == stderr || (!fflush(stream) && !ferror(stream)))
		return;
	complain("cannot write '%s': %s (the report follows here instead)",
		 escaped(arguments->output), strerror(errno));
	(void)!ftruncate(fileno(stream), 0);
	print_report(watcher, stderr, verdicts);
}

/* Returns what --fail-on says. */
static enum status report(struct watcher *watcher)
{
	const struct arguments *arguments = watcher->job->arguments;
	struct rules rules = rules_of(arguments);
	struct list verdicts = judge(arguments->pool, &watcher->history, &rules);
	const char *sentence;

	remark_on_end(&watcher->job->remarks, watcher->status);
	list_for_each(sentence, &watcher->job->remarks.sentences)
		complain("%s", sentence);
	if (!watcher->job->remarks.any_tracked)
		history_miss(&watcher->history, "no process was tracked");
	print_report(watcher, watcher->job->report, &verdicts);
	if (!arguments->fail_on.given)
		return STATUS_DONE;
	return check_outcome(&watcher->history, &verdicts, arguments->fail_on.value);
}

static enum status watch(struct watched_job *job, int news)
{
	static struct watcher watcher;
	enum status status = STATUS_DONE;

	watcher.job = job;
	watcher.reader = heap_reader_new(job->place.path);
	watch_until_end(&watcher, news);
	run_place_remove(&job->place);
	if (read(news, &watcher.status, sizeof(watcher.status)) == sizeof(watcher.status))
		status = report(&watcher);
	if (job->recorder)
		recorder_close(job->recorder);
	return status;
}

void watcher_start(struct watched_job *job)
{
	int news[2];

	job->watcher = job->news = -1;
	if (pipe2(news, O_CLOEXEC))
		return;
	fflush(NULL);
	job->watcher = fork();
	if (!job->watcher) {
		close(news[1]);
		_exit(watch(job, news[0]));
	}
	close(news[0]);
	job->news = news[1];
}

enum status watcher_finish(struct watched_job *job, int status)
{
	int ending;

	/* A watcher that runs out of memory exits with STATUS_FAILED, which is not the job's. */
	if (job->watcher > 0 && write(job->news, &status, sizeof(status)) > 0 &&
	    waitpid(job->watcher, &ending, 0) > 0 && WIFEXITED(ending) &&
	    WEXITSTATUS(ending) != STATUS_FAILED)
		return WEXITSTATUS(ending);
	run_place_remove(&job->place);
	complain("there is no report: the process that watched the heap has failed, or was killed");
	return job->arguments->fail_on.given ? STATUS_INCONCLUSIVE : STATUS_DONE;
}

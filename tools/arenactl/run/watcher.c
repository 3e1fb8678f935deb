// SPDX-License-Identifier: GPL-2.0
#include "run/watcher.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "killed/journal.h"
#include "killed/killed.h"
#include "print/text.h"
#include "print/verdicts.h"
#include "run/alarm.h"
#include "run/asking.h"
#include "watch/outcome.h"
#include "watching.h"

/* Readings come quickly at first, for a job that is soon killed, and take about 1% of a core. */
#define SHORTEST_PAUSE_NS (100 * NS_PER_MS)
#define USUAL_PAUSE_NS NS_PER_SECOND
#define LONGEST_PAUSE_NS (10 * NS_PER_SECOND)
#define READINGS_OF_SHORT_RUN 64
#define READING_SHARE 100

/* Helpers such as multiprocessing's end only when they notice that their parent has. */
#define SURVIVOR_GRACE_NS (3 * NS_PER_SECOND)
#define SURVIVOR_POLL_NS (10 * NS_PER_MS)

struct watcher {
	struct watched_job *job;
	int status; /* the command's, as from waitpid() */
	struct heap_reader *reader;
	struct history history;
	struct asking asking;
	struct alarm alarm;
	struct journal journal;
	struct run_place backup;
	struct list places; /* the run's, and its backup if there is one */
	bool was_lost;
};

/*
 * A reading can see the last process end, and clear it away, before the news of that end arrives.
 * The empty ones that follow must not replace its last figures.
 */
static bool is_after_the_end(const struct history *history, const struct heap_run *run)
{
	const struct store_track *home;

	if (run->processes.count)
		return false;
	list_for_each(home, &history->stores)
		if (home->store->kind == STORE_HEAP && home->store->ended)
			return true;
	return false;
}

/* While the job is emptying the directory, a new file in it would make its rmdir() fail. */
static void restore_places(struct watcher *watcher)
{
	struct run_place *place;
	bool lost = false;

	list_for_each(place, &watcher->places) {
		if (!run_place_is_lost(place))
			continue;
		lost = true;
		if (watcher->was_lost || access(place->path, F_OK))
			run_place_restore(place);
	}
	watcher->was_lost = lost && !watcher->was_lost;
}

static void await_survivors(struct watcher *watcher, const struct heap_run *run)
{
	uint64_t deadline_ns = monotonic_ns() + SURVIVOR_GRACE_NS;
	const struct heap_process *survivor;

	while ((survivor = heap_find_living(watcher->reader, run)) && monotonic_ns() < deadline_ns)
		sleep_ns(SURVIVOR_POLL_NS);
	if (survivor)
		remark_on_survivor(&watcher->job->remarks, survivor);
}

static void keep_snapshot(struct watcher *watcher, struct pool *pool, struct snapshot *snapshot)
{
	struct watched_job *job = watcher->job;
	const char *clause;

	list_for_each(clause, &job->remarks.unseen)
		list_append(pool, &snapshot->unseen, clause);
	history_add(&watcher->history, snapshot);
	if (job->recorder)
		recorder_add(job->recorder, &watcher->history, snapshot);
}

static void take_reading(struct watcher *watcher, bool last)
{
	struct watched_job *job = watcher->job;
	struct list runs = { 0 };
	struct scope scope = { .run = job->place.pid, .runs = &runs };
	struct pool pool = { 0 };
	struct snapshot snapshot;
	bool has_news;

	restore_places(watcher);
	receiver_take(&job->receiver, watcher->reader, &job->remarks);
	heap_read(watcher->reader, &pool, &runs);
	ask_about_growth(&watcher->asking, watcher->reader, runs.items[0]);
	remark_on_run(&job->remarks, runs.items[0], last ? 0 : job->command);
	snapshot_take(&pool, &scope, &snapshot);
	if (last)
		await_survivors(watcher, runs.items[0]);

	has_news = job->remarks.unseen.count > job->place.unseen.count;
	job->place.unseen = job->remarks.unseen;
	if (has_news)
		run_place_publish(&job->place);
	if (is_after_the_end(&watcher->history, runs.items[0]))
		snapshot.stores.count = 0;
	if (snapshot.stores.count || has_news)
		keep_snapshot(watcher, &pool, &snapshot);
	if (snapshot.stores.count && !watcher->was_lost)
		journal_add(&watcher->journal, &watcher->places, &snapshot);
	if (!last)
		alarm_check(&watcher->alarm, &watcher->history, &snapshot);
	heap_tidy(watcher->reader);
	pool_free(&pool);
	text_forget();
}

/* Returns whether the command has ended. Meanwhile it takes what processes hand over. */
static bool pause_for(struct watcher *watcher, int news, uint64_t pause_ns)
{
	struct receiver *receiver = &watcher->job->receiver;
	struct pollfd watched[] = { { .fd = news, .events = POLLIN },
				    { .fd = receiver->listener, .events = POLLIN } };

	for (uint64_t now_ns = monotonic_ns(), end_ns = now_ns + pause_ns; now_ns < end_ns;
	     now_ns = monotonic_ns()) {
		if (poll(watched, ARRAY_SIZE(watched), (int)((end_ns - now_ns) / NS_PER_MS) + 1) <=
		    0)
			continue;
		if (watched[0].revents)
			return true;
		receiver_take(receiver, watcher->reader, &watcher->job->remarks);
	}
	return false;
}

static void watch_until_end(struct watcher *watcher, int news)
{
	uint64_t start_ns = monotonic_ns(), pause_ns = SHORTEST_PAUSE_NS, last_work_ns = 0;

	watcher->job->receiver.command = watcher->job->command;
	while (!pause_for(watcher, news, pause_ns)) {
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
		if (watcher->alarm.limit_in_ns)
			pause_ns = MIN(pause_ns,
				       MAX(watcher->alarm.limit_in_ns / 4, SHORTEST_PAUSE_NS));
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
	else if (watcher->job->remarks.any_tracked || stream != stderr)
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

	/* Otherwise the report's first line has them. */
	if (arguments->json || arguments->output || !watcher->job->remarks.any_tracked)
		list_for_each(sentence, &watcher->history.unseen)
			complain("%s", escaped(sentence));
	remark_on_end(&watcher->job->remarks, watcher->status);
	list_for_each(sentence, &watcher->job->remarks.sentences)
		complain("%s", sentence);
	print_report(watcher, watcher->job->report, &verdicts);
	if (!arguments->fail_on.given)
		return STATUS_DONE;
	return check_outcome(&watcher->history, &verdicts, arguments->fail_on.value);
}

/* The watcher keeps a file of each process open. */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static enum status watch(struct watched_job *job, int news)
{
	static struct watcher watcher;
	struct pool *pool = job->arguments->pool;
	enum status status = STATUS_DONE;
	struct run_place *place;

	allow_many_files();
	watcher.job = job;
	watcher.reader = heap_reader_of(&job->place, 0);
	list_append(pool, &watcher.places, &job->place);
	if (run_place_create_backup(pool, &job->place, &watcher.backup))
		list_append(pool, &watcher.places, &watcher.backup);
	watch_until_end(&watcher, news);
	receiver_close(&job->receiver);

	/* No status comes if arenactl was killed. The files go only once the report is out. */
	if (read(news, &watcher.status, sizeof(watcher.status)) == sizeof(watcher.status)) {
		status = report(&watcher);
		list_for_each(place, &watcher.places)
			run_place_remove(place);
	}
	if (job->recorder)
		recorder_close(job->recorder);
	return status;
}

const char *watcher_prepare(struct watched_job *job)
{
	killed_runs_mention();
	receiver_open(&job->receiver, job->place.path);
	return pool_strdup(job->arguments->pool,
			   textf("%s:%s", job->place.path, job->receiver.key));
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
	receiver_close(&job->receiver);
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
	complain("there is no report: the process that watched the heap has failed, or was killed "
		 "('arenactl leaks' has what is left)");
	return job->arguments->fail_on.given ? STATUS_INCONCLUSIVE : STATUS_DONE;
}

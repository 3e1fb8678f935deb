// SPDX-License-Identifier: GPL-2.0
/* Forced spills that race with restores and with writers. */
#include <pthread.h>
#include <sys/resource.h>

#include "support/churn.h"
#include "support/repeats.h"
#include "support/system.h"

#define PROCESSES 3
#define THREADS 2
#define WRITERS (PROCESSES * THREADS)

/*
 * Each writer counts its sweeps in a word of its own on every page. So a write that is lost stays
 * lost, whenever that happens: no later write makes up for it.
 */
struct page {
	volatile uint64_t sweeps[WRITERS];
	char padding[PAGE - WRITERS * sizeof(uint64_t)];
};

static struct page *pages;
static size_t page_count;
static struct churn *spiller;

static struct {
	atomic_bool stopping;
	atomic_int next_writer;
	volatile uint64_t sweeps[WRITERS];
	atomic_bool has_met_a_spill[WRITERS];
	atomic_uint last_raced, raced; /* spills that a writer ran into */
} * race;

/* A writer takes a major fault only on a page that a spill has, or has had. */
static long major_faults(void)
{
	struct rusage usage;

	SYS(getrusage(RUSAGE_THREAD, &usage));
	return usage.ru_majflt;
}

static void count_raced_spill(int writer)
{
	unsigned int spill = spiller->moves, last = race->last_raced;

	race->has_met_a_spill[writer] = true;
	if (spill > last && atomic_compare_exchange_strong(&race->last_raced, &last, spill))
		race->raced++;
}

static void *write_until_stopped(void *unused)
{
	int writer = race->next_writer++;
	unsigned int seed = writer;

	while (!race->stopping) {
		size_t first = rand_r(&seed);
		long faults = major_faults();

		for (size_t i = 0; i < page_count; i++)
			pages[(first + i) % page_count].sweeps[writer]++;
		race->sweeps[writer]++;
		if (major_faults() > faults)
			count_raced_spill(writer);
		usleep(rand_r(&seed) % 1000);
	}
	return unused;
}

static void run_writers(void)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		ck_assert(!pthread_create(&threads[i], NULL, write_until_stopped, NULL));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void assert_no_update_lost(void)
{
	uint64_t made = 0, lost = 0;

	for (int writer = 0; writer < WRITERS; writer++) {
		for (size_t i = 0; i < page_count; i++) {
			made += race->sweeps[writer];
			lost += labs((long)(race->sweeps[writer] - pages[i].sweeps[writer]));
		}
	}
	test_note("%lu of %lu updates lost in %u spills, of which writers ran into %u", lost, made,
		  spiller->moves, race->raced);
	ck_assert_uint_eq(lost, 0);
}

static void race_spills(size_t size, unsigned int spills)
{
	struct objarena *arena = open_arena();
	struct churn *restorer;
	pid_t writers[PROCESSES];

	page_count = size / PAGE;
	pages = MUST(objarena_calloc(arena, page_count, PAGE));
	OK(objarena_pin(arena, pages, PAGE));
	race = shared_memory(sizeof(*race));
	spiller = churn_start(id_of(arena), OBJARENA_JOB_SPILL);
	for (int i = 0; i < PROCESSES; i++)
		CHILD(writers[i])
			run_writers();
	restorer = churn_start(id_of(arena), OBJARENA_JOB_RESTORE);

	for (unsigned int seen = 0; seen < spills; seen = race->raced) {
		sleep_ms(100);
		WAIT_UNTIL(race->raced > seen);
	}

	for (int writer = 0; writer < WRITERS; writer++)
		WAIT_UNTIL(race->has_met_a_spill[writer]);
	churn_stop(spiller);
	churn_stop(restorer);
	race->stopping = true;
	for (int i = 0; i < PROCESSES; i++)
		child_join(writers[i]);
	test_note("%u restore jobs came before any fault", restorer->moves);
	assert_no_update_lost();
	ck_assert_int_eq(json_int(books_of(id_of(arena)), "resident_bytes"), size);
}

/* Five pages are two folios, so a spill also meets a region that is partly back. */
TEST(racing_spills_lose_no_update, .timeout = 1500)
{
	race_spills(5 * PAGE, repeats(3000, 100));
}

TEST(racing_spills_of_a_huge_folio_lose_no_update, .timeout = 300)
{
	race_spills(HUGE_PAGE, repeats(50, 5));
}

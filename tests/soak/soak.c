// SPDX-License-Identifier: GPL-2.0
/*
 * Every kind of work at once, for SOAK_SECONDS and until each kind has happened. This process starts
 * the others, kills them at random, and checks what is left. SEED fixes what each of them chooses,
 * but not how they interleave.
 */
#include <limits.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "counters.h"
#include "handover.h"
#include "pile.h"
#include "probe.h"

#define SHORT_RUN_SECONDS "15"
#define OVERTIME_MS (5 * PATIENCE_MS)
#define NOTE_EVERY_MS 60000
#define STEPS_BETWEEN_KILLS 100

static const char *const work_names[WORK_KINDS] = {
	[SMALL_BLOCKS] = "small blocks",
	[LARGE_BLOCKS] = "large blocks",
	[REFUSALS] = "refused allocations",
	[REWRITES] = "blocks written again",
	[SHARES] = "tickets",
	[CLAIMS] = "claims",
	[SENDS] = "messages sent",
	[RECEIPTS] = "messages received",
	[PINS] = "pins",
	[PRIVATE_VIEWS] = "private views",
	[FORKS] = "forks",
	[KILLS] = "kills",
	[COMMANDS] = "commands of the operators",
	[SPILLED_BYTES] = "bytes spilled by force",
	[RESTORED_BYTES] = "bytes restored by jobs",
	[COMPACTIONS] = "compactions",
	[CACHE_DROPS] = "drops of the caches",
	[CGROUP_RECLAIMS] = "reclaims of the cgroup",
	[CGROUP_LIMIT_HITS] = "times at the cgroup's limit",
	[AUDITS] = "audits of the books",
	[CHECKED_BYTES] = "bytes checked",
};

/* The workers come first. */
static struct role {
	void (*step)(void);
	bool in_cgroup;
	pid_t pid;
} roles[] = {
	{ .step = worker_step },
	{ .step = worker_step },
	{ .step = worker_step, .in_cgroup = true },
	{ .step = worker_step, .in_cgroup = true },
	{ .step = operator_step },
	{ .step = operator_step },
	{ .step = reader_step, .in_cgroup = true },
};

static struct {
	atomic_bool stopping;
	atomic_ulong all_steps, steps[ARRAY_SIZE(roles)];
} * progress;

struct soak soak;

void run_one_of(const struct choice *choices)
{
	size_t total = 0, ticket;

	for (const struct choice *choice = choices; choice->weight; choice++)
		total += choice->weight;
	for (ticket = random_below(total); ticket >= choices->weight; choices++)
		ticket -= choices->weight;
	choices->run();
}

bool went_through(long result)
{
	REQUIRE(result >= 0 || result == -ENOMEM || result == -ETIMEDOUT, "%s",
		objarena_last_error());
	return result >= 0;
}

static void start_role(int index)
{
	struct role *role = &roles[index];
	long seed = random();

	CHILD(role->pid) {
		srandom(seed);
		if (role->in_cgroup)
			cgroup_enter(soak.cgroup);
		if (index < WORKERS) {
			/* Or each command of an operator would take many seconds. */
			SYS(setpriority(PRIO_PROCESS, 0, 5));
			worker_start(index);
		}
		while (!progress->stopping) {
			role->step();
			progress->steps[index]++;
			progress->all_steps++;
		}
		if (index < WORKERS)
			worker_finish();
	}
}

/* Starts anew those that were killed. Returns whether any process is left. */
static bool reap(void)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		REQUIRE(!status || status == SIGKILL, "process %d ended with status %#x", pid,
			status);
		for (size_t i = 0; i < ARRAY_SIZE(roles); i++) {
			if (roles[i].pid == pid && !progress->stopping)
				start_role(i);
		}
	}
	return !pid;
}

static void await_steps(const atomic_ulong *steps, unsigned long more)
{
	for (unsigned long goal = *steps + more, seen; (seen = *steps) < goal; sleep_ms(20))
		WAIT_UNTIL(reap() && *steps > seen);
}

/* Most victims must first prove to be at work, or a kill could hide that one is stuck. */
static void kill_one(void)
{
	size_t index = random_below(one_in(4) ? ARRAY_SIZE(roles) : WORKERS);
	pid_t victim;

	await_steps(&progress->all_steps, random_below(STEPS_BETWEEN_KILLS));
	if (!one_in(8))
		await_steps(&progress->steps[index], 1);
	usleep(random_below(20000));
	victim = roles[index].pid;
	SYS(kill(victim, SIGKILL));
	WAIT_UNTIL(reap() && roles[index].pid != victim);
	soak.done[KILLS]++;
}

static const char *missing_work(void)
{
	soak.done[CGROUP_LIMIT_HITS] = read_field(cgroup_file(soak.cgroup, "memory.events"), "max");
	for (int kind = 0; kind < WORK_KINDS; kind++) {
		if (!soak.done[kind])
			return work_names[kind];
	}
	return NULL;
}

static void run_for(int64_t duration_ms)
{
	int64_t start = now_ms(), elapsed = 0, noted = 0;
	const char *missing;

	for (size_t i = 0; i < ARRAY_SIZE(roles); i++)
		start_role(i);
	while ((missing = missing_work()) || elapsed < duration_ms) {
		REQUIRE(elapsed < duration_ms + OVERTIME_MS, "there were no %s", missing);
		kill_one();
		elapsed = now_ms() - start;
		if (elapsed - noted >= NOTE_EVERY_MS) {
			test_note("%jd s: %lu steps%s%s", (intmax_t)elapsed / 1000,
				  progress->all_steps, missing ? ", and no " : "", missing ?: "");
			noted = elapsed;
		}
	}
	progress->stopping = true;
	WAIT_UNTIL(!reap());
}

static void print_counts(int64_t migrated)
{
	for (int kind = 0; kind < WORK_KINDS; kind++)
		test_note("%12lu %s", soak.done[kind], work_names[kind]);
	test_note("%12lu bytes written to the spill file",
		  figure_of(soak.arena, OBJARENA_A_WRITTEN));
	test_note("%12lu bytes read from it", figure_of(soak.arena, OBJARENA_A_RESTORED));
	test_note("%12jd pages migrated, of any kind", (intmax_t)migrated);
	test_note("%12jd OOM kills in the cgroup", (intmax_t)cgroup_oom_kills(soak.cgroup));
}

/* A worker that is killed between sharing and posting leaves a ticket that nobody knows. */
static void release_lost_tickets(void)
{
	struct request request = job_request(soak.arena_id, OBJARENA_JOB_RELEASE);
	struct netlink link = netlink_open();

	ck_assert_uint_le(figure_of(soak.arena, OBJARENA_A_REGIONS),
			  soak.done[KILLS] + cgroup_oom_kills(soak.cgroup));
	request_add_u64(&request, OBJARENA_A_SELECT_IDLE_NS, 0);
	request_add_flag(&request, OBJARENA_A_FORCE); /* it may be a standing one */
	job_run(&link, &request);
}

static void assert_nothing_is_left(void)
{
	static const char *const zeroes[] = { "resident_bytes", "spilled_bytes", "pinned_bytes",
					      "regions",	"waiters",	 "queues/0/bytes" };
	json_object *books;

	/* This frees the warm pages. */
	ck_assert_uint_eq(spill_all(soak.arena_id), 0);
	WAIT_UNTIL(!figure_of(soak.arena, OBJARENA_A_STORED));
	WAIT_UNTIL(!read_field(cgroup_file(soak.cgroup, "memory.stat"), "unevictable"));
	books = books_of(soak.arena_id);
	for (size_t i = 0; i < ARRAY_SIZE(zeroes); i++)
		ck_assert_msg(!json_int(books, zeroes[i]), "%s is not 0", zeroes[i]);
	ck_assert_int_eq(json_int(books, "queues/0/sent"), json_int(books, "queues/0/received"));
	ck_assert_uint_eq(figure_of(soak.arena, OBJARENA_A_SPILL_ERRORS), 0);
}

static void set_up(void)
{
	SYS(prctl(PR_SET_CHILD_SUBREAPER, 1));
	progress = shared_memory(sizeof(*progress));
	soak.done = shared_memory(WORK_KINDS * sizeof(*soak.done));
	soak.cgroup = cgroup_create(CGROUP_ROOT, CGROUP_LIMIT);
	soak.arena = open_arena(.budget = BUDGET, .when_full = OBJARENA_FULL_SPILL);
	soak.arena_id = id_of(soak.arena);
	soak.queue = MUST(objarena_queue_open(soak.arena, "batches", 2 * MIB));
	blocks_init();
	handover_init();
	counters_init();
}

static int64_t pages_migrated(void)
{
	return read_field("/proc/vmstat", "pgmigrate_success");
}

/* Each wait has a deadline of its own. */
TEST(all_kinds_of_work_at_once_lose_no_byte_and_keep_the_books, .setup = set_up, .timeout = INT_MAX)
{
	unsigned int seed = strtoul(getenv("SEED") ?: "1", NULL, 0);
	int64_t seconds = strtol(getenv("SOAK_SECONDS") ?: SHORT_RUN_SECONDS, NULL, 10);
	int64_t migrated = pages_migrated();
	struct pile untouched = pile_up(soak.arena, "untouched.py", 8, 68 * KIB);

	test_note("SEED=%u SOAK_SECONDS=%jd", seed, (intmax_t)seconds);
	srandom(seed);
	run_for(seconds * 1000);
	WAIT_UNTIL(figure_of(soak.arena, OBJARENA_A_CLIENTS) == 1);
	books_of(soak.arena_id);

	handover_drain();
	counters_finish();
	pile_verify(&untouched);
	pile_release(&untouched);
	print_counts(pages_migrated() - migrated);
	release_lost_tickets();
	assert_nothing_is_left();
}

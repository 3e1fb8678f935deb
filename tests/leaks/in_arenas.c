// SPDX-License-Identifier: GPL-2.0
/* Jobs and examples in arenas of the real module. */
#include "support/trial.h"
#include "tests/arenactl/support/expect.h"
#include "tests/system/support/probe.h"
#include "tests/system/support/repeats.h"

#define JOBS "tests/leaks/jobs.c"
#define RECORDING DISK_DIR "/jobs.rec"

#define UNTOUCHED "'grounds': ['grows', 'untouched']"
#define ORPHANED "'grounds': ['grows', 'orphaned']"

/* The debug kernel runs only the first three. */
static struct job_case jobs[] = {
	{ JOBS, "pinned", .verdict = "leak", .leaks = true, .fields = UNTOUCHED },
	{ JOBS, "filling_buffer", .verdict = "in_use" },
	{ JOBS, "unclaimed_tickets", .verdict = "leak", .leaks = true, .fields = ORPHANED },

	{ JOBS, "forgotten", .verdict = "leak", .leaks = true,
	  .fields = UNTOUCHED ", 'holder': {'kind': 'hold'}" },
	{ JOBS, "error_path", .verdict = "leak", .leaks = true },
	{ JOBS, "beside_a_full_buffer", .verdict = "leak", .leaks = true },
	{ JOBS, "beside_a_filling_buffer", .verdict = "leak", .leaks = true },
	{ JOBS, "beneath_a_sawtooth", .verdict = "leak", .leaks = true },
	{ JOBS, "small_blocks", .verdict = "leak", .leaks = true },
	{ JOBS, "no_consumer", .verdict = "leak", .leaks = true,
	  .fields = UNTOUCHED ", 'holder': {'name': 'batches'}" },

	{ JOBS, "warm_up", .verdict = "plateau", .has_phases = true },
	{ JOBS, "sawtooth", .verdict = "plateau" },
	{ JOBS, "ring", .verdict = "plateau" },
	{ JOBS, "cache", .verdict = "plateau" },
	{ JOBS, "bursts", .verdict = "plateau" },
	{ JOBS, "published_weights", .verdict = "plateau" },
	{ JOBS, "quick_consumer", .verdict = "plateau" },
};

static void stop(struct command command)
{
	SYS(kill(command.pid, SIGINT));
	command_finish(command);
}

/* Returns how much of the arena is spilled after the verdict's own command. */
static int64_t spilled_by_remedy(json_object *verdict)
{
	const char *script = DISK_DIR "/remedy";

	write_bytes(script, json_text(verdict, "command"), strlen(json_text(verdict, "command")));
	must_run("bash %s", script);
	return json_int(arenactl_json(0, "stat id:%jd", (intmax_t)json_int(verdict, "store/id")),
			"arenas/0/spilled_bytes");
}

TEST(planted_leaks_rank_first_and_no_healthy_job_is_called_one, .timeout = 300)
{
	size_t count = repeats(ARRAY_SIZE(jobs), 3);
	struct command running[ARRAY_SIZE(jobs)];
	json_object *report;

	for (size_t i = 0; i < count; i++)
		running[i] = command_start("nice build/tests/leaks/jobs arena %s", jobs[i].name);
	try_jobs(jobs, count, RECORDING, 0);
	for (size_t i = 0; i < count; i++)
		SYS(kill(running[i].pid, SIGSTOP));

	report = arenactl_json(0, "leaks --from %s", RECORDING);
	for (size_t i = 0; i < count; i++) {
		json_object *verdict = first_verdict_on(report, &jobs[i]);

		if (i < 3 && !strcmp(json_text(verdict, "verdict"), "leak"))
			ck_assert_int_ge(spilled_by_remedy(verdict),
					 json_int(verdict, "bytes") / 2);
		child_kill(running[i].pid);
	}
	SYS(unlink(RECORDING));
}

/* An example, and the one command that must give its verdict. */
struct example {
	const char *program, *arena;
	const char *const *patterns;
	struct command job, watch;
};

static const char *place(const char *program, const char *code)
{
	const char *file = format("examples/%s.c", program);

	return format("%s:%d ", file, line_with(file, code));
}

static void watch(struct example *example)
{
	example->watch = command_start("env COLUMNS=200 arenactl leaks %s --for 6s",
				       example->arena);
}

/* A busy machine may blur a short watch, so it is tried again. */
static void await_verdict(struct example *example)
{
	for (int tries = 0;; tries++, watch(example)) {
		const char *text = command_expect(command_finish(example->watch), 0);

		if (tries < 5 && !count_matches(text, example->patterns[0]))
			continue;
		for (const char *const *pattern = example->patterns; *pattern; pattern++)
			expect_match(text, "%s", *pattern);
		expect_to_fit(text, 200, 24);
		return;
	}
}

#define PATTERNS(...) ((const char *const[]){ __VA_ARGS__, NULL })

TEST(each_example_gets_its_verdict_and_line_from_one_command, .timeout = 300)
{
	const char *notebook = cgroup_create(CGROUP_ROOT, 160 * MIB);
	struct example examples[] = {
		{ "slow_learner", "agents",
		  .patterns = PATTERNS(
			  format("^backlog: %s", place("slow_learner", "objarena_alloc(")),
			  "messages wait for learner \\(pid [0-9]+\\)", "4 x sampler",
			  "^  holder  in queue batches, sent at examples/slow_learner.c:") },
		{ "spill_to_quota", "a3c",
		  .patterns = PATTERNS(
			  format("^leak: %s", place("spill_to_quota", "submit(arena, rollout")),
			  "^  size .* = [0-9]+ x 5.2 MiB, .* spilled",
			  "^  holder  in tickets from driver \\(pid [0-9]+\\) at ",
			  "it has filled the budget and the spill file",
			  "^ +arenactl release a3c --site examples/spill_to_quota.c:") },
		{ "large_batches", "pixels",
		  .patterns = PATTERNS(
			  format("^plateau: %s", place("large_batches", "objarena_alloc(")),
			  ": no leak found\\.$", "^  size .* = [0-9]+ x 6 MiB, peak [0-9]+ MiB$",
			  "^  owners  worker [0-9] \\(pid [0-9]+\\): [0-9]+ MiB = [0-9] x 6 MiB$") },
		{ "queue_under_limit", "notebook",
		  .patterns = PATTERNS(format("^backlog: %s",
					      place("queue_under_limit", "objarena_alloc(")),
				       "messages wait for learner \\(pid [0-9]+\\)",
				       "the cgroup's limit \\(160 MiB\\)") },
	};
	size_t count = repeats(ARRAY_SIZE(examples), 1);

	for (size_t i = 0; i < count; i++) {
		cgroup_enter(!strcmp(examples[i].arena, "notebook") ? notebook : CGROUP_ROOT);
		examples[i].job = command_start("build/examples/%s", examples[i].program);
	}
	cgroup_enter(CGROUP_ROOT);
	for (size_t i = 0; i < count; i++) {
		WAIT_UNTIL(strstr(peek_descriptor(examples[i].job.out_fd), "Ctrl-C"));
		watch(&examples[i]);
	}
	for (size_t i = 0; i < count; i++)
		await_verdict(&examples[i]);
	if (count == ARRAY_SIZE(examples))
		expect_match(peek_descriptor(examples[count - 1].job.out_fd),
			     "cgroup.*\n.*\n.*queue_under_limit.c:[0-9]+");
	ck_assert_int_eq(cgroup_oom_kills(notebook), 0);
	for (size_t i = 0; i < count; i++)
		stop(examples[i].job);
}

#define HOSTILE "a'b\"; $(touch /var/tmp/run)\n\033[2J<i>\xff.c"

static void leak_at_a_hostile_site(void)
{
	struct objarena_options options = { .size = sizeof(options), .label = HOSTILE };
	struct objarena *arena = objarena_open("-odd'$name", &options);
	struct objarena_site site = OBJARENA_SITE_INIT(HOSTILE, 7, HOSTILE);

	ck_assert_msg(arena, "%s", objarena_last_error());
	for (int i = 0; i < 1000; i++, sleep_ms(100))
		ck_assert_ptr_nonnull(objarena_alloc_at(arena, 128 << 10, &site));
}

TEST(the_command_for_a_hostile_site_spills_it_and_does_nothing_else)
{
	json_object *verdict;
	pid_t job;

	CHILD(job)
		leak_at_a_hostile_site();
	WAIT_UNTIL(!run_command("arenactl stat -- \"-odd'\\$name\"").status);
	WAIT_UNTIL(!mismatch(verdict = json_at(run_json(0, "leaks --for 4s"), "verdicts/0"),
			     "'verdict': 'leak'"));
	ck_assert_int_ge(spilled_by_remedy(verdict), json_int(verdict, "bytes") / 2);
	ck_assert_int_eq(access("/var/tmp/run", F_OK), -1);
	child_kill(job);
}

// SPDX-License-Identifier: GPL-2.0
#include "support/scene.h"

static struct objarena_ticket tickets[2];

static void sample(void)
{
	make(6 * MIB, "sampler.c", 20);
	for (size_t i = 0; i < ARRAY_SIZE(tickets); i++)
		ck_assert(objarena_claim_at(train, &tickets[i], NULL, at("sampler.c", 30)));
}

static void sample_in_a_cgroup(void)
{
	become(0);
	cgroup_enter(cgroup_create(CGROUP_ROOT, 0));
	become(USER);
	sample();
}

/* 30 MiB resident, of which 2 are warm and 4 pinned, and 10 spilled. Returns the sampler. */
static pid_t stage_a_job(void (*sampler_work)(void))
{
	char *model;
	pid_t sampler;

	open_train();
	for (size_t i = 0; i < ARRAY_SIZE(tickets); i++)
		tickets[i] = make_orphan(8 * MIB, "weights.c", 10);
	sampler = start_client("sampler", sampler_work);
	model = make(6 * MIB, "model.c", 40);
	OK(objarena_pin_at(train, model, 4 * MIB, at("model.c", 41)));
	OK(objarena_push_tag("replay"));
	make(10 * MIB, "replay.c", 50);
	OK(objarena_pop_tag());
	run(0, "spill train --site replay");
	OK(objarena_release(train, make(2 * MIB, "scratch.c", 60)));
	return sampler;
}

SCENE(stat_without_arenas_says_so)
{
	ck_assert_str_eq(run(0, "stat")->out, "No arenas.\n");
	expect_fields(run_json(0, "stat"), "'arenas': []");
}

SCENE(stat_names_each_site_and_the_lines_that_keep_it)
{
	pid_t sampler = stage_a_job(sample);
	const char *out = run(0, "stat")->out;
	json_object *arena = stat_of("train");

	expect_match(out,
		     "^train: (30|28) MiB of 256 MiB resident .*, 10 MiB spilled, 4 MiB pinned$");
	expect_match(out,
		     "^weights.c:10 step +2 x 8 MiB +16 MiB +- +-\n"
		     "  2 held by sampler \\(pid %d\\) at sampler.c:30, 16 MiB, oldest .*\n"
		     "  made by learner \\(pid %d\\)\n"
		     "replay.c:50 step \\[replay\\] +1 x 10 MiB +- +10 MiB +-$",
		     sampler, getpid());
	expect_match(out, "^  1 pinned by learner \\(pid %d\\) at model.c:41, 4 MiB", getpid());
	expect_no_match(out, "--all");

	expect_fields(arena,
		      "'name': 'train', 'uid': %d, 'budget_bytes': %ld, 'in_use_bytes': %ld,"
		      "'spilled_bytes': %ld, 'pinned_bytes': %ld, 'peak_bytes': %ld, 'regions': 5",
		      USER, 256 * MIB, 28 * MIB, 10 * MIB, 4 * MIB, 38 * MIB);
	expect_fields(
		json_at(arena, "sites/0"),
		"'file': 'weights.c', 'line': 10, 'function': 'step', 'tag': '', 'regions': 2,"
		"'resident_bytes': %ld, 'spilled_bytes': 0, 'pinned_bytes': 0,"
		"'owners': [{'pid': %d, 'label': 'learner', 'comm': 'stat', 'alive': true}],"
		"'holds': [{'kind': 'hold', 'count': 2, 'client': {'pid': %d},"
		"'site': {'file': 'sampler.c', 'line': 30}}]",
		16 * MIB, getpid(), sampler);
}

SCENE(each_grouping_sums_to_the_total)
{
	static const char *const rows[][2] = {
		{ "site", "^model.c:40 step +1 x 6 MiB +6 MiB +- +4 MiB$" },
		{ "owner",
		  "^sampler \\(pid [0-9]+\\) +1 x 6 MiB +6 MiB .*\n.* made at sampler.c:20" },
		{ "cgroup", "^/test-[^ ]+ +1 x 6 MiB +6 MiB " },
		{ "state", "^unpinned +24 MiB .*\npinned +4 MiB .*\nspilled +- +10 MiB .*\nwarm " },
	};

	stage_a_job(sample_in_a_cgroup);
	assert_books_balance(stat_of("train"));
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		const char *out = run(0, "stat --by %s", rows[i][0])->out;

		expect_match(out, "%s", rows[i][1]);
		expect_match(out, "^train: %s of", size_text(sum_column(out, "RESIDENT")));
		ck_assert_int_eq(sum_column(out, "SPILLED"), 10 * MIB);
		ck_assert_int_eq(sum_column(out, "PINNED"), 4 * MIB);
	}
	expect_match(run(0, "stat --by holder")->out,
		     "^sampler \\(pid [0-9]+\\) +3 x .* 22 MiB .*\n"
		     "  2 x 8 MiB held at sampler.c:30, made at weights.c:10$");
}

SCENE(stat_fits_one_screen_with_a_row_for_the_rest)
{
	const char *out;

	open_train();
	for (int line = 1; line <= 40; line++)
		make(line == 17 ? 8 * MIB : MIB, "wide.c", line);

	out = run(0, "stat")->out;
	expect_to_fit(out, 80, 23);
	expect_match(out, "^SITE .*\nwide.c:17 ");
	expect_match(out, "^%zu more sites ", 40 - count_matches(out, "^wide.c:"));
	expect_match(out, "^Add --all");
	ck_assert_int_eq(sum_column(out, "RESIDENT"), 47 * MIB);

	out = finish(start_process_on_terminal("stat", 60, 12), 0)->out;
	expect_to_fit(out, 60, 11);
	ck_assert_int_eq(sum_column(out, "RESIDENT"), 47 * MIB);

	ck_assert_int_eq(count_matches(run(0, "stat --all")->out, "^wide.c:"), 40);
	ck_assert_int_eq(json_count(stat_of("train"), "sites"), 40);
}

static void leave_a_ticket(void)
{
	make_orphan(MIB, "sampler.c", 20);
}

SCENE(stat_tells_each_kind_of_hold_and_remembers_the_dead)
{
	struct objarena_ticket ticket;
	pid_t dead, child;
	const char *out;

	open_train();
	dead = start_client("sampler", leave_a_ticket);
	child_kill(dead);
	OK(objarena_share_at(train, make(2 * MIB, "weights.c", 10), OBJARENA_SHARE_STANDING,
			     &ticket, at("weights.c", 11)));
	child = fork();
	if (!child)
		pause();

	WAIT_UNTIL(count_matches(out = run(0, "stat")->out, "dead") &&
		   count_matches(out, textf("pid %d", child)));
	expect_match(out, "^  1 in a ticket from sampler \\(pid %d, dead\\) at sampler.c:21", dead);
	expect_match(out, "^  1 in a standing ticket from learner .* at weights.c:11");
	expect_match(out, "^  1 inherited by learner \\(pid %d\\) from weights.c:10", child);
}

static struct objarena_queue *batches;

static void send_until_full(void)
{
	for (int i = 0; i < 4; i++)
		OK(objarena_send_at(batches, make(MIB, "sampler.c", 20), 0, at("sampler.c", 21)));
	ck_assert_int_eq(objarena_send(batches, make(MIB, "sampler.c", 20), 300), -ETIMEDOUT);
}

SCENE(stat_shows_a_queues_depth_rates_and_waiting)
{
	json_object *queue;
	const char *out;
	pid_t sampler;

	open_train();
	batches = objarena_queue_open(train, "batches", 4 * MIB);
	sampler = start_client("sampler", send_until_full);
	ck_assert_ptr_nonnull(objarena_receive(batches, NULL, 0));

	out = run(0, "stat")->out;
	expect_match(out, "^  3 in queue batches, sent at sampler.c:21, 3 MiB");
	expect_match(out,
		     "^QUEUE +ITEMS +DEPTH +IN +OUT\n"
		     "batches +3 +3 MiB of 4 MiB +[0-9.]+/s +[0-9.]+/s\n"
		     "  4 sent by sampler \\(pid %d\\), waited [0-9.]+m?s\n"
		     "  1 received by learner \\(pid %d\\), never waited$",
		     sampler, getpid());

	queue = json_at(stat_of("train"), "queues/0");
	expect_fields(queue,
		      "'name': 'batches', 'items': 3, 'bytes': %ld, 'max_bytes': %ld,"
		      "'max_items': null, 'sent': 4, 'received': 1, 'dropped': 0, 'ended': false,"
		      "'producers': [{'pid': %d, 'sent': 4}], 'consumers': [{'received': 1}]",
		      3 * MIB, 4 * MIB, sampler);
	ck_assert_double_ge(json_seconds(queue, "send_wait_seconds"), 0.25);
}

SCENE(stat_counts_what_a_queue_has_dropped)
{
	struct objarena_queue_options options = { sizeof(options), OBJARENA_QUEUE_DROP_OLDEST,
						  .max_items = 2 };

	open_train();
	batches = objarena_queue_open_with(train, "latest", &options);
	for (int i = 0; i < 5; i++)
		OK(objarena_send(batches, make(MIB, "sampler.c", 20), 0));
	OK(objarena_queue_end(batches));
	expect_match(run(0, "stat")->out, "DROPPED\nlatest +2 of 2 .* 3\n"
					  "  5 sent by .*stream ended\n  0 received, no consumer");
}

SCENE(no_report_passes_on_a_clients_control_characters)
{
	static const char *const reports[] = {
		"stat --all",
		"stat --all --by owner",
		"stat --all --by holder",
		"regions '" HOSTILE "'",
		"pages '" HOSTILE "'",
		"spill --all",
		"events --no-follow",
	};
	struct objarena_site *site = at(HOSTILE, 1);

	site->function = site->tag = site->stack = HOSTILE;
	train = open_named(HOSTILE, 8 * MIB);
	OK(objarena_set_label(train, HOSTILE));
	OK(objarena_send_at(objarena_queue_open(train, HOSTILE, 0), make_in(train, MIB, site), 0,
			    site));
	ck_assert_ptr_null(objarena_alloc_at(train, 16 * MIB, site));

	for (size_t i = 0; i < ARRAY_SIZE(reports); i++) {
		const char *out = run(0, "%s", reports[i])->out;

		expect_to_fit(out, SIZE_MAX, SIZE_MAX);
		ck_assert_ptr_nonnull(strstr(out, HOSTILE_ESCAPED));
	}
	expect_fields(stat_of(""), "'name': '%1$s', 'queues': [{'name': '%1$s'}]", HOSTILE_JSON);
}

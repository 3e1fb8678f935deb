// SPDX-License-Identifier: GPL-2.0
/* `why`, and whether what it advises works. */
#include <sys/prctl.h>

#include "base/clock.h"
#include "print/screen.h"
#include "print/why.h"
#include "support/expect.h"
#include "support/process.h"
#include "support/report.h"
#include "support/sample.h"
#include "support/scene.h"
#include "tests/system/support/memory.h"

static struct objarena_ticket ticket;
static struct objarena_queue *batches;

static struct objarena_site *under(struct objarena_site *site, const char *stack)
{
	site->stack = stack;
	return site;
}

/* A process that can become root again keeps its mappings from its own user. */
static void enter_for_good(void)
{
	enter_scene();
	SYS(setresuid(USER, USER, USER));
	SYS(prctl(PR_SET_DUMPABLE, 1));
}

static json_object *why_at(const void *address)
{
	return run_json(0, "why --pid %d %p", getpid(), address);
}

static void obey(json_object *report, const char *command)
{
	run(0, "%s", json_text(report, textf("commands/%s", command)) + strlen("arenactl "));
}

static void claim_and_pin(void)
{
	void *block = MUST(objarena_claim_at(train, &ticket, NULL,
					     under(at("replay.py", 7), "loop.py:3 add")));

	OK(objarena_pin_at(train, block, MIB, at("gpu.py", 9)));
}

SCENE(why_names_the_maker_with_its_stack_the_holders_the_pins_and_the_remedies)
{
	json_object *report;
	const char *text;
	char *block;
	pid_t keeper;

	open_train();
	block = make_in(train, 4 * MIB,
			under(at("env.py", 41), "run.py:20 sample\nmain.py:5 main"));
	OK(objarena_share(train, block, OBJARENA_SHARE_MOVE, &ticket));
	keeper = start_client("replay", claim_and_pin);

	text = run(0, "why train %ld", region_of("--all"))->out;
	expect_match(text, "^region [0-9]+ of train: 4 MiB, 4 MiB resident$");
	expect_match(
		text,
		"^Made\n  .* ago by learner \\(pid %d\\), in cgroup /.*\n  at env.py:41 step\n    from run.py:20 sample\n    from main.py:5 main$",
		getpid());
	expect_match(
		text,
		"^Held\n  held by replay \\(pid %d\\) at replay.py:7, for .*\n    from loop.py:3 add$",
		keeper);
	expect_match(text, "^Pinned\n  pinned by replay \\(pid %d\\) at gpu.py:9, 1 MiB, for ",
		     keeper);
	expect_match(
		text,
		"^To free it\n  replay \\(pid %d\\) must release the hold from replay.py:7, or exit$",
		keeper);
	expect_no_match(text, "destroy");

	report = run_json(0, "why train %ld", region_of("--all"));
	expect_fields(
		report,
		"'pointer': null, 'region': {'stack': ['run.py:20 sample', 'main.py:5 main']}, 'commands': {'allow_spill': null, 'release': null}");
	expect_fields(
		report,
		"'held_by': [{'kind': 'hold', 'stack': ['loop.py:3 add'], 'ended_by': [{'pid': %d}]}], 'pinned_by': [{'bytes': %zu}]",
		keeper, MIB);
	obey(report, "spill");
	expect_fields(run_json(0, "why train %ld", region_of("--all")),
		      "'region': {'resident_bytes': 0}, 'commands': {'spill': null}");
	child_kill(keeper);
}

SCENE(a_young_orphan_comes_with_its_idle_time_and_no_command_that_destroys_it)
{
	long region;

	open_train();
	make_orphan(MIB, "env.py", 3);
	region = region_of("--all");
	WAIT_UNTIL(json_seconds(run_json(0, "why train %ld", region), "region/idle_seconds") > 0);
	expect_match(
		run(0, "why train %ld", region)->out,
		"^Last touched\n  at least .* ago\n  an orphan for .*\n\nTo free it\n  the ticket from env.py:4 must be revoked");
	expect_fields(run_json(0, "why train %ld", region), "'commands': {'release': null}");
	run(0, "release train --region %ld --idle 0", region);
	ck_assert_int_eq(in_use(train), 0);
	expect_match(run(1, "why train %ld", region)->err, "no region %ld of arena", region);
}

TEST(an_orphan_of_a_minute_comes_with_the_command_that_destroys_it)
{
	struct region region = { .id = 7, .orphan = true, .orphan_ns = 60 * NS_PER_SECOND };
	struct arena arena = { .name = "train", .uid = geteuid() };

	ck_assert_str_eq(commands_for(&(struct why){ .arena = &arena, .region = &region }).release,
			 "arenactl release train --region 7");
}

static void consume(void)
{
	MUST(objarena_queue_open_with(train, "batches",
				      &(struct objarena_queue_options){
					      .size = sizeof(struct objarena_queue_options),
					      .flags = OBJARENA_QUEUE_CONSUMER }));
}

SCENE(a_message_names_its_consumer_and_a_busy_page_is_told)
{
	pid_t consumer;
	char *block;

	open_train();
	batches = MUST(objarena_queue_open(train, "batches", 0));
	block = make(64 * KIB, "env.py", 3);
	make_busy(block, PAGE);
	OK(objarena_send(batches, block, 0));
	expect_match(run(0, "why train %ld", region_of("--all"))->out,
		     "^  a new consumer must receive it from queue batches");
	consumer = start_client("optimizer", consume);
	expect_match(
		run(0, "why train %ld", region_of("--all"))->out,
		"KiB is busy: .*\n  backlog: .*\n\nTo free it\n  optimizer \\(pid %d\\) must receive it",
		consumer);
	child_kill(consumer);
}

TEST(an_address_leads_to_its_region_through_each_mapping_of_each_arena, .setup = enter_for_good)
{
	struct objarena *other = open_named("other", 16 * MIB);
	char *block, *elsewhere = make_in(other, MIB, at("other.py", 1)), *read_only;

	open_train();
	make(MIB, "before.py", 1);
	block = make(MIB, "env.py", 2);
	make(MIB, "after.py", 3);
	OK(objarena_share(train, block, 0, &ticket));
	read_only = MUST(objarena_claim(train, &ticket, NULL));

	expect_fields(why_at(elsewhere),
		      "'arena': {'name': 'other'}, 'region': {'site': {'file': 'other.py'}}");
	expect_fields(
		why_at(block + MIB - 1),
		"'region': {'site': {'line': 2}}, 'pointer': {'mapping': 'writable', 'held': true, 'address': '%p'}",
		block + MIB - 1);
	expect_fields(why_at(read_only),
		      "'region': {'site': {'line': 2}}, 'pointer': {'mapping': 'read_only'}");
	expect_match(run(0, "why --pid %d %zu", getpid(),
			 (size_t)MUST(objarena_map_private(train, block)) + 5)
			     ->out,
		     "is at its byte 5, in a private view\n\nMade\n.*\n  at env.py:2 ");
	OK(objarena_release(other, elsewhere));
	expect_match(run(1, "why --pid %d %p", getpid(), elsewhere)->err,
		     "in arena 'other', but in no region");
}

TEST(an_address_in_a_slab_names_the_holders_of_its_slot, .setup = enter_for_good)
{
	struct objarena_site *site = at("env.py", 2);
	char *first, *second;

	open_train();
	first = make_in(train, 100, site);
	second = make_in(train, 100, site);
	OK(objarena_hold_at(train, first, NULL, at("first.py", 1)));
	OK(objarena_hold_at(train, second, NULL, at("second.py", 1)));
	expect_fields(
		why_at(second + 99),
		"'pointer': {'slot_holds': [{'site': {'file': 'env.py'}}, {'site': {'file': 'second.py'}, 'bytes': 100}]}");
	expect_match(run(0, "why --pid %d %p", getpid(), first)->out,
		     "that slot's block of 100 B is held by learner .* at first.py:1$");
}

static void do_nothing(void)
{
}

TEST(a_pointer_without_a_hold_is_called_so, .setup = enter_for_good)
{
	pid_t worker;
	char *stale;

	open_train();
	stale = make(MIB, "env.py", 2);
	worker = start_client("worker", do_nothing);
	expect_match(run(0, "why --pid %d %p", worker, stale)->out, "^pid %d has no hold on it",
		     worker);
	expect_match(run(1, "why --pid 1 %p", stale)->err, "Permission denied \\(ask as its user");
	child_kill(worker);
}

TEST(hostile_text_stays_text_and_out_of_the_commands, .setup = enter_for_good)
{
	struct objarena *arena = MUST(
		objarena_open("$(x) " HOSTILE,
			      &(struct objarena_options){ .size = sizeof(struct objarena_options),
							  .flags = OBJARENA_OPEN_NO_SPILL,
							  .label = HOSTILE }));
	char *block = make_in(arena, MIB, under(at(HOSTILE, 1), "a\033[2J\xff\n\n"));
	const char *text = run(0, "why --pid %d %p", getpid(), block)->out;
	json_object *report = why_at(block);

	expect_to_fit(text, UNLIMITED, UNLIMITED);
	ck_assert(!strchr(text, '\033') && !strchr(text, '\r'));
	ASSERT_CONTAINS(text, "at " HOSTILE_ESCAPED ":1 step\n    from a\\x1b[2J\\xff\n\nHeld");
	expect_match(text, "^  arenactl spill id:[0-9]+ --region [0-9]+$");
	obey(report, "allow_spill");
	obey(report, "spill");
	ck_assert_int_eq(info_of(arena).spilled, MIB);
}

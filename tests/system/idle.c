// SPDX-License-Identifier: GPL-2.0
/* What counts as idle, as an orphan, and so as leaked. */
#include "support/memory.h"
#include "support/system.h"

/* Four regions of this size lie in the window that one fault may map. */
#define SIZE (4 * PAGE)

/* Long enough that a process which only waits for a processor is not taken for idle. */
#define IDLE "2s"

static struct objarena *arena;

static void set_up(void)
{
	arena = open_arena();
}

static char *alloc_tagged(const char *tag)
{
	char *block;

	OK(objarena_push_tag(tag));
	block = alloc_filled(arena, SIZE, 1);
	OK(objarena_pop_tag());
	return block;
}

static void make_orphan(const char *tag)
{
	struct objarena_ticket ticket;

	OK(objarena_share(arena, alloc_tagged(tag), OBJARENA_SHARE_MOVE, &ticket));
}

/* The tags of the regions that @selector chooses, in address order, each with a space after it. */
static const char *chosen_by(const char *selector)
{
	const char *tags = "";

	JSON_FOR_EACH(region, arenactl_json(0, "regions %s %s", case_name(), selector), "regions")
		tags = format("%s%s ", tags, json_text(region, "site/tag"));
	return tags;
}

static void wait_until_leaked(const char *tag)
{
	sleep_ms(2000);
	WAIT_UNTIL(strstr(chosen_by("--leaked --idle " IDLE), tag));
}

TEST(an_untouched_region_is_leaked_and_its_neighbours_in_use_are_not, .setup = set_up)
{
	volatile char *first = alloc_tagged("read-first");
	char *forgotten = alloc_tagged("forgotten");
	volatile char *second = alloc_tagged("read-second");
	volatile char *written = alloc_tagged("written");
	pid_t user;

	CHILD(user) {
		for (;; sleep_ms(20))
			*written = *first + *second;
	}
	wait_until_leaked("forgotten");

	ck_assert_str_eq(chosen_by("--idle " IDLE), "forgotten ");
	ck_assert_str_eq(chosen_by("--leaked"), "");
	ck_assert_int_eq(json_int(arenactl_json(0, "spill %s --leaked --idle " IDLE, case_name()),
				  "moved_bytes"),
			 SIZE);
	ck_assert_int_eq(bytes_in_core(forgotten, SIZE), 0);

	ASSERT_PATTERN(forgotten, SIZE, 1);
	/* On a slow machine it could be idle again before arenactl has started. */
	CHILD(user) {
		for (;; sleep_ms(20))
			*written = *(volatile char *)forgotten;
	}
	ck_assert_str_eq(chosen_by("--idle " IDLE), "");
}

TEST(a_busy_region_is_never_idle, .setup = set_up)
{
	int loan = make_busy(alloc_tagged("lent"), PAGE);

	alloc_tagged("forgotten");
	wait_until_leaked("forgotten");

	ck_assert_str_eq(chosen_by("--leaked --idle " IDLE), "forgotten ");
	ck_assert_str_eq(chosen_by("--idle " IDLE), "forgotten ");
	close(loan);
	WAIT_UNTIL(strstr(chosen_by("--idle " IDLE), "lent"));
}

/* Sends a block to a queue, with @name as its tag. */
static struct objarena_queue *send_to(const char *name, uint32_t flags)
{
	struct objarena_queue_options options = { .size = sizeof(options), .flags = flags };
	struct objarena_queue *queue = MUST(objarena_queue_open_with(arena, name, &options));

	OK(objarena_send(queue, alloc_tagged(name), 0));
	return queue;
}

static struct objarena_ticket publish(const char *tag)
{
	struct objarena_ticket ticket;

	OK(objarena_share(arena, alloc_tagged(tag), OBJARENA_SHARE_MOVE | OBJARENA_SHARE_STANDING,
			  &ticket));
	return ticket;
}

TEST(orphans_are_leaked_and_backlog_is_not, .setup = set_up)
{
	send_to("backlog", OBJARENA_QUEUE_CONSUMER);
	objarena_queue_close(send_to("unread", 0));
	make_orphan("unclaimed");
	alloc_tagged("held");
	wait_until_leaked("held");

	ck_assert_str_eq(chosen_by("--leaked --idle " IDLE), "unread unclaimed held ");
	ck_assert_str_eq(chosen_by("--leaked"), "");

	arenactl(3, "release %s --all --idle " IDLE, case_name());
	ck_assert_str_eq(chosen_by("--all"), "backlog held ");
}

TEST(a_young_orphan_is_not_released, .setup = set_up)
{
	make_orphan("unclaimed");
	ck_assert_int_eq(json_int(arenactl_json(3, "release %s --all", case_name()),
				  "left_young_bytes"),
			 SIZE);
	ck_assert_int_eq(in_use(arena), SIZE);
}

TEST(only_force_releases_a_standing_ticket_or_a_queue_that_is_open, .setup = set_up)
{
	static const char *const selectors[] = { "--all", "--leaked", "--site i", "--pinned" };
	struct objarena_ticket ticket = publish("weights");

	send_to("waiting", 0);
	send_to("served-in-time", OBJARENA_QUEUE_CONSUMER);
	alloc_tagged("held");
	JSON_FOR_EACH(region, arenactl_json(0, "regions %s", case_name()), "regions")
		ck_assert_ptr_null(json_at(region, "orphan_seconds"));
	for (size_t i = 0; i < ARRAY_SIZE(selectors); i++)
		arenactl(i < 3 ? 3 : 0, "release %s %s --idle 0", case_name(), selectors[i]);
	ck_assert_str_eq(chosen_by("--all"), "weights waiting served-in-time held ");

	ck_assert_int_eq(json_int(arenactl_json(3, "release %s --all --force", case_name()),
				  "left_young_bytes"),
			 2 * SIZE);
	arenactl(3, "release %s --all --force --idle 0", case_name());
	ck_assert_str_eq(chosen_by("--all"), "served-in-time held ");
	ck_assert(!objarena_claim(arena, &ticket, NULL) && errno == ENOENT);
}

TEST(a_client_that_has_yet_to_receive_makes_a_backlog, .setup = set_up)
{
	pid_t consumer;

	send_to("early", 0);
	CHILD(consumer) {
		MUST(objarena_queue_open(arena, "early", 0));
		child_pause();
	}
	child_await(consumer);
	ck_assert(json_flag(arenactl_json(0, "regions %s", case_name()), "regions/0/backlog"));
	ck_assert_str_eq(chosen_by("--leaked --idle 0"), "");
	arenactl(3, "release %s --all --force --idle 0", case_name());

	child_kill(consumer);
	WAIT_UNTIL(!strcmp(chosen_by("--leaked --idle 0"), "early "));
}

TEST(an_orphans_time_starts_when_its_queue_closes_or_its_standing_ticket_ends, .setup = set_up,
     .loops = 2)
{
	struct objarena_queue *queue = MUST(objarena_queue_open(arena, "open", 0));
	struct objarena_ticket once, standing;
	char *block = alloc_tagged("late");
	json_object *report;
	int64_t start;

	OK(objarena_share(arena, block, 0, &once));
	OK(_i ? objarena_send(queue, block, 0) :
		objarena_share(arena, block, OBJARENA_SHARE_MOVE | OBJARENA_SHARE_STANDING,
			       &standing));
	sleep_ms(1000);

	start = now_ms();
	if (_i)
		objarena_queue_close(queue);
	else
		OK(objarena_revoke(arena, &standing));
	report = arenactl_json(0, "regions %s", case_name());
	ck_assert_double_le(json_seconds(report, "regions/0/orphan_seconds"),
			    (now_ms() - start + 50) / 1000.0);
}

TEST(selectors_narrow_each_other, .setup = set_up)
{
	int64_t last;
	pid_t child;

	OK(objarena_pin(arena, alloc_tagged("weights"), 1));
	alloc_tagged("replay-old");
	CHILD(child) {
		OK(objarena_drop_inherited(arena));
		alloc_tagged("replay-new");
		child_pause();
	}
	child_await(child);
	last = json_int(arenactl_json(0, "regions %s", case_name()), "regions/2/id");

	ck_assert_str_eq(chosen_by("--pinned"), "weights ");
	ck_assert_str_eq(chosen_by("--site replay"), "replay-old replay-new ");
	ck_assert_str_eq(chosen_by(format("--site replay --pid %d", getpid())), "replay-old ");
	ck_assert_str_eq(chosen_by(format("--region %ld --older-than 1ms", last)), "replay-new ");
	ck_assert_str_eq(chosen_by("--older-than 1h"), "");
	ck_assert_str_eq(chosen_by("--site idle.c:1"), "");
}

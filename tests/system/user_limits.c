// SPDX-License-Identifier: GPL-2.0
/* The module's limits for each user: summed over its arenas, named when reached, and its own. */
#include <sched.h>

#include "support/events.h"
#include "support/pile.h"
#include "support/repeats.h"
#include "support/system.h"

#define PARAMETERS "/sys/module/objarena/parameters/"
#define MOST 6
#define RESIDENT_LIMIT (32 * MIB)

static struct objarena *arenas[2];
static const void *blocks[2];

/* New in each case, since the arenas of the one before may take a moment to end. */
static uid_t alice, bob;

static struct objarena *open_another(void)
{
	static int serial;

	return objarena_open(format("%s.%d.%d", case_name(), getpid(), serial++), NULL);
}

static void open_two(void)
{
	for (int i = 0; i < 2; i++) {
		arenas[i] = MUST(open_another());
		blocks[i] = MUST(objarena_alloc(arenas[i], MIB));
	}
}

/* Runs @body in a child under a limit, which is put back whatever happens. */
static void under_limit(const char *parameter, long amount, void (*body)(int), int argument)
{
	const char *path = format(PARAMETERS "%s", parameter);
	char *before = read_file(path);
	pid_t child;
	int status;

	case_name();
	alice = 20000 + 2 * getpid();
	bob = alice + 1;
	write_file(path, format("%ld", amount));
	CHILD(child)
		body(argument);
	status = child_wait(child);
	write_file(path, before);
	ck_assert_int_eq(status, 0);
}

/* Each takes one more in arena @i % 2, and returns 0 or an errno. */
static int take_arena(int i __attribute__((unused)))
{
	return open_another() ? 0 : errno;
}

static int take_client(int i)
{
	struct objarena_ioc_open call = RAW(open, .address.id = id_of(arenas[i % 2]));
	struct objarena_ioc_exceeded exceeded = RAW(exceeded);
	int device = raw_device(), result = raw_ioctl(device, OBJARENA_IOC_OPEN, &call);

	ck_assert_int_eq(raw_ioctl(device, OBJARENA_IOC_EXCEEDED, &exceeded),
			 result < 0 ? 0 : -ENOENT);
	return result < 0 ? take_arena(i) : 0;
}

static int take_site(int i)
{
	struct objarena_site *site = site_in(format("%0200d", i));

	return objarena_alloc_at(arenas[i % 2], MIB, site) ? 0 : errno;
}

static int take_tag(int i)
{
	return -objarena_set_tag_quota(arenas[i % 2], format("%d", i), MIB);
}

static int take_hold(int i)
{
	return objarena_alloc(arenas[i % 2], MIB) ? 0 : errno;
}

static int take_pin(int i)
{
	return -objarena_pin(arenas[i % 2], blocks[i % 2], PAGE);
}

static int split_pin(int i)
{
	if (!i)
		OK(objarena_pin(arenas[0], blocks[0], MIB));
	return i ? -objarena_unpin(arenas[0], (char *)blocks[0] + 2 * PAGE * i, PAGE) : 0;
}

static int take_ticket(int i)
{
	struct objarena_ticket ticket;

	return -objarena_share(arenas[i % 2], blocks[i % 2], 0, &ticket);
}

static int take_queue(int i)
{
	return objarena_queue_open(arenas[i % 2], format("%d", i), MIB) ? 0 : errno;
}

static const struct {
	const char *parameter;
	long amount;
	int (*take)(int i);
	int least, most; /* that can be taken beside the two arenas and their blocks */
} limits[] = {
	{ "max_arenas", MOST, take_arena, MOST - 2, MOST - 2 },
	{ "max_clients", MOST, take_client, MOST - 2, MOST - 2 },
	{ "max_sites", MOST, take_site, MOST - 2, MOST - 2 },
	{ "max_text_bytes", 2048, take_site, 4, 2048 / 200 },
	{ "max_text_bytes", 2048, take_tag, 16, 2048 / 64 },
	{ "max_holds", MOST, take_hold, MOST - 2, MOST - 2 },
	{ "max_holds", MOST, take_pin, MOST - 2, MOST - 2 },
	{ "max_holds", MOST, split_pin, MOST - 2, MOST - 2 },
	{ "max_holds", MOST, take_ticket, MOST - 2, MOST - 2 },
	{ "max_tickets", MOST, take_ticket, MOST, MOST },
	{ "max_queues", MOST, take_queue, MOST, MOST },
};

static void reach_limit(int which, uid_t uid)
{
	int taken = 0, err;

	become_user(uid);
	open_two();
	while (!(err = limits[which].take(taken)))
		ck_assert_int_le(++taken, limits[which].most);
	ck_assert_int_ge(taken, limits[which].least);
	ck_assert_int_eq(err, EUSERS);
	ASSERT_CONTAINS(objarena_last_error(),
			format("%s=%ld", limits[which].parameter, limits[which].amount));
}

static void reach_limit_side_by_side(int which)
{
	pid_t first, second;

	CHILD(first) {
		reach_limit(which, alice);
		child_pause();
	}
	child_await(first);
	CHILD(second)
		reach_limit(which, bob);
	child_join(second);
	child_kill(first);
}

TEST(a_limit_spans_a_users_arenas_names_itself_and_spares_other_users, .loops = ARRAY_SIZE(limits))
{
	under_limit(limits[_i].parameter, limits[_i].amount, reach_limit_side_by_side, _i);
}

static void take_and_give_back(int unused __attribute__((unused)))
{
	struct objarena_ticket ticket;

	become_user(alice);
	open_two();
	for (int i = 0; i < 3 * MOST; i++) {
		OK(objarena_share(arenas[0], blocks[0], 0, &ticket));
		ck_assert_int_eq(take_ticket(1), EUSERS);
		if (i % 2)
			OK(objarena_revoke(arenas[0], &ticket));
		else
			OK(objarena_release(arenas[0],
					    MUST(objarena_claim(arenas[0], &ticket, NULL))));
	}
}

TEST(what_is_given_up_counts_no_more)
{
	under_limit("max_tickets", 1, take_and_give_back, 0);
}

static void open_and_close(int unused __attribute__((unused)))
{
	become_user(alice);
	for (int i = 0; i < 3 * MOST; i++)
		objarena_close(MUST(open_another()));
}

TEST(an_arena_counts_no_more_from_the_moment_it_ends)
{
	under_limit("max_arenas", 1, open_and_close, 0);
}

static void open_one_name_at_once(int unused __attribute__((unused)))
{
	pid_t openers[MOST];

	become_user(alice);
	for (int i = 0; i < MOST; i++)
		CHILD(openers[i]) {
			open_arena(.budget = MIB);
			child_pause();
		}
	for (int i = 0; i < MOST; i++)
		child_await(openers[i]);
	for (int i = 0; i < MOST; i++)
		child_kill(openers[i]);
}

TEST(workers_that_open_one_new_name_at_once_need_one_arena)
{
	under_limit("max_arenas", 1, open_one_name_at_once, 0);
}

/* Root writes the map, as newuidmap would. */
static void open_as_subordinate_uid(int unused __attribute__((unused)))
{
	pid_t child;

	CHILD(child) {
		become_user(alice);
		MUST(open_another());
		SYS(unshare(CLONE_NEWUSER));
		child_pause();
		SYS(setresuid(1, 1, 1));
		ck_assert_int_eq(take_arena(0), EUSERS);
	}
	child_await(child);
	write_file(format("/proc/%d/uid_map", child), format("0 %u 1\n1 %u 1\n", alice, bob));
	child_resume(child);
	child_join(child);
}

TEST(the_uids_of_a_users_own_namespace_count_as_that_user)
{
	under_limit("max_arenas", 1, open_as_subordinate_uid, 0);
}

static void create_by_command(int unused __attribute__((unused)))
{
	struct command command = run_command("arenactl create %s", case_name());

	ck_assert_int_eq(command.status, 1);
	ASSERT_CONTAINS(command.err, "max_arenas=0");
}

TEST(arenactl_names_the_limit)
{
	under_limit("max_arenas", 0, create_by_command, 0);
}

TEST(a_parameter_takes_a_size_and_refuses_anything_else)
{
	static const char *const wrong[] = { "\n", "-1", "G", "1 G", "2GiB", "16E", "010" };
	int fd = open(PARAMETERS "max_resident_bytes", O_WRONLY);
	char *before = read_file(PARAMETERS "max_resident_bytes"), *after;

	write_file(PARAMETERS "max_resident_bytes", "64G\n");
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
		(void)!write(fd, wrong[i], strlen(wrong[i]));
	after = read_file(PARAMETERS "max_resident_bytes");
	write_file(PARAMETERS "max_resident_bytes", before);
	ck_assert_str_eq(after, "68719476736\n");
}

static void fill_two_arenas(uid_t uid)
{
	become_user(uid);
	open_two();
	for (int i = 0; i < 2; i++)
		blocks[i] = alloc_filled(arenas[i], RESIDENT_LIMIT / 2 - MIB, i);
}

static void fill_and_ask_for_more(void)
{
	fill_two_arenas(alice);
	ck_assert_int_eq(try_alloc(arenas[0], MIB, OBJARENA_FULL_FAIL, 0), ENOMEM);
	ASSERT_CONTAINS(objarena_last_error(), "max_resident_bytes");
	ASSERT_CONTAINS(objarena_last_error(), "32 MiB of 32 MiB");
	ck_assert_str_eq(json_text(await_event(id_of(arenas[0]), "refused"), "limit/name"), "user");
	ck_assert_int_eq(try_alloc(arenas[0], 2 * RESIDENT_LIMIT, OBJARENA_FULL_WAIT, -1), ENOMEM);

	/* These pages stay warm in the other arena until they are needed. */
	OK(objarena_release(arenas[1], blocks[1]));
	ck_assert_int_eq(try_alloc(arenas[0], 8 * MIB, OBJARENA_FULL_FAIL, 0), 0);
}

static void refuse_resident(int unused __attribute__((unused)))
{
	pid_t other, filler;

	CHILD(other) {
		fill_two_arenas(bob);
		child_pause();
	}
	child_await(other);
	CHILD(filler)
		fill_and_ask_for_more();
	child_join(filler);
	child_kill(other);
}

static void spill_at_limit(int unused __attribute__((unused)))
{
	fill_two_arenas(alice);
	for (int i = 0; i < 8; i++)
		ck_assert_int_eq(try_alloc(arenas[0], 4 * MIB, OBJARENA_FULL_SPILL, -1), 0);
	ck_assert_uint_le(info_of(arenas[0]).peak, RESIDENT_LIMIT / 2);
	ASSERT_PATTERN(blocks[0], RESIDENT_LIMIT / 2 - MIB, 0);
}

static void grow_beside_warm_pages(int unused __attribute__((unused)))
{
	struct pile freed;

	become_user(alice);
	arenas[0] = open_arena(.budget = RESIDENT_LIMIT, .when_full = OBJARENA_FULL_SPILL);
	freed = pile_up(MUST(open_another()), "scratch.py", 20, MIB);
	pile_release(&freed);
	pile_up(arenas[0], "replay.py", 10, MIB);
	WAIT_UNTIL(info_of(freed.arena).warm < 20 * MIB);
	ck_assert_uint_eq(info_of(arenas[0]).spilled, 0);
}

static void touch_past_limit(int unused __attribute__((unused)))
{
	struct pile piles[3];

	become_user(alice);
	arenas[0] = open_arena(.budget = 8 * RESIDENT_LIMIT);
	for (size_t i = 0; i < ARRAY_SIZE(piles); i++) {
		piles[i] = pile_up(arenas[0], "replay.py", 6, 4 * MIB);
		spill_all(id_of(arenas[0]));
	}
	for (size_t i = 0; i < ARRAY_SIZE(piles); i++)
		pile_verify(&piles[i]);
	ck_assert_uint_le(info_of(arenas[0]).peak, RESIDENT_LIMIT);
}

static int64_t parameter_value(const char *name)
{
	return strtoll(read_file(format(PARAMETERS "%s", name)), NULL, 10);
}

TEST(by_default_a_users_arenas_get_half_of_ram_and_so_do_roots, .loops = 2)
{
	int64_t ram = read_field("/proc/meminfo", "MemTotal") * KIB;
	int64_t half = ram / 2 / PAGE * PAGE;

	ck_assert_int_eq(parameter_value("max_resident_bytes"), half);
	ck_assert_int_eq(parameter_value("max_ledger_bytes"), ram / 8 / PAGE * PAGE);
	if (_i)
		become_user(ALICE);
	ck_assert_uint_eq(info_of(MUST(open_another())).budget, half);
	ck_assert_int_eq(try_alloc(open_arena(.budget = ram), half + PAGE, OBJARENA_FULL_FAIL, 0),
			 ENOMEM);
	ASSERT_CONTAINS(objarena_last_error(), "max_resident_bytes");
}

#define LEDGER_LIMIT (2 * MIB)

static struct raw_client piler;

/* Each adds records that take no page of the arena, and returns 0 or -errno. */
static int pile_holds(int i)
{
	static struct objarena_ioc_block block;

	if (!i)
		block = raw_alloc(&piler, PAGE);
	return raw_ioctl(piler.fd, OBJARENA_IOC_HOLD,
			 &RAW(hold, .block = block, .site = piler.site));
}

/* A slot that has come back stays in the ledger, with no hold, until its owner collects it. */
static int pile_uncollected_slots(int i)
{
	static struct objarena_ioc_alloc slab;
	struct objarena_ioc_share share = RAW(share, .flags = OBJARENA_IOC_SHARE_MOVE,
					      .site = piler.site);
	int err;

	if (!i) {
		slab = RAW(alloc, .flags = OBJARENA_IOC_ALLOC_SLAB, .length = 64 * KIB,
			   .site = piler.site);
		ck_assert_int_eq(raw_ioctl(piler.fd, OBJARENA_IOC_ALLOC, &slab), 0);
	}
	share.block = (struct objarena_ioc_block){
		.offset = slab.block.offset + i,
		.length = 1,
		.flags = OBJARENA_IOC_BLOCK_SMALL | OBJARENA_IOC_BLOCK_ENTER,
	};
	err = raw_ioctl(piler.fd, OBJARENA_IOC_SHARE, &share);
	return err   ?:
		       raw_ioctl(piler.fd, OBJARENA_IOC_REVOKE,
				 &RAW(revoke, .ticket = share.ticket));
}

/* Each copy of the client is a member of all its queues. */
static int pile_members(int i)
{
	int fd;

	for (int queue = 0; !i && queue < 200; queue++) {
		struct objarena_ioc_queue_open call = RAW(queue_open, .max_bytes = MIB);

		snprintf(call.name, sizeof(call.name), "%d", queue);
		ck_assert_int_eq(raw_ioctl(piler.fd, OBJARENA_IOC_QUEUE_OPEN, &call), 0);
	}
	fd = raw_ioctl(piler.fd, OBJARENA_IOC_FORK, &RAW(plain));
	return fd < 0 ? fd : 0;
}

static int (*const piles_of_records[])(int) = { pile_holds, pile_uncollected_slots, pile_members };

static void fill_ledger(int which)
{
	const char *cgroup = cgroup_create(CGROUP_ROOT, 0);
	struct objarena_ioc_exceeded exceeded = RAW(exceeded);
	int64_t before;
	int err = 0;

	cgroup_enter(cgroup);
	SYS(seteuid(alice));
	piler = raw_open(MIB);
	SYS(seteuid(0));
	before = cgroup_current(cgroup);
	for (int i = 0; !err && i < 40000; i++)
		err = piles_of_records[which](i);
	ck_assert_int_eq(err, -EUSERS);
	ck_assert_int_eq(raw_ioctl(piler.fd, OBJARENA_IOC_EXCEEDED, &exceeded), 0);
	ck_assert_str_eq(exceeded.parameter, "max_ledger_bytes");
	/* KASAN pads each record. */
	ck_assert_int_le(cgroup_current(cgroup) - before, repeats(2, 4) * LEDGER_LIMIT);
}

TEST(the_ledgers_own_memory_is_limited, .loops = ARRAY_SIZE(piles_of_records))
{
	under_limit("max_ledger_bytes", LEDGER_LIMIT, fill_ledger, _i);
}

TEST(resident_bytes_are_limited_over_a_users_arenas)
{
	under_limit("max_resident_bytes", RESIDENT_LIMIT, refuse_resident, 0);
}

TEST(an_arena_that_spills_does_so_at_its_users_limit)
{
	under_limit("max_resident_bytes", RESIDENT_LIMIT, spill_at_limit, 0);
}

TEST(warm_pages_of_another_arena_go_before_any_is_spilled)
{
	under_limit("max_resident_bytes", RESIDENT_LIMIT, grow_beside_warm_pages, 0);
}

TEST(touching_spilled_pages_at_the_limit_spills_others)
{
	under_limit("max_resident_bytes", RESIDENT_LIMIT, touch_past_limit, 0);
}

// SPDX-License-Identifier: GPL-2.0
/* An arena's mode is the one boundary between users, for every way in. */
#include <sys/ioctl.h>

#include "support/digest.h"
#include "support/system.h"

#define SIZE (64 * KIB)

static struct objarena_ticket *ticket;
static pid_t alice;

/* Alice makes an arena with one block, and checks that block when she is resumed. */
static void start_alice(void)
{
	ticket = shared_memory(sizeof(*ticket));
	case_name();
	CHILD(alice) {
		struct objarena *arena;
		void *block;

		become_user(ALICE);
		arena = open_arena();
		block = alloc_filled(arena, SIZE, 1);
		OK(objarena_share(arena, block, OBJARENA_SHARE_STANDING, ticket));
		ck_assert_int_eq(spill_all(ticket->arena), SIZE);
		child_pause();
		ASSERT_PATTERN(block, SIZE, 1);
	}
	child_await(alice);
}

static void finish_alice(void)
{
	child_resume(alice);
	child_join(alice);
}

TEST(a_user_creates_stats_and_spills_their_own_arena)
{
	struct objarena *arena;
	json_object *books;
	void *block;

	become_user(ALICE);
	arenactl(0, "create %s --budget 8M", case_name());
	arena = open_arena(.flags = OBJARENA_OPEN_EXISTING);
	block = alloc_filled(arena, SIZE, 1);
	ASSERT_CONTAINS(arenactl(0, "stat"), "access.c");

	arenactl(0, "spill %s --all", case_name());

	books = books_of(id_of(arena));
	ck_assert_int_eq(json_int(books, "uid"), ALICE);
	ck_assert_str_eq(json_text(books, "mode"), "0600");
	ck_assert_int_eq(json_int(books, "spilled_bytes"), SIZE);
	ASSERT_PATTERN(block, SIZE, 1);
	arenactl(0, "destroy %s", case_name());
}

static void try_arenactl_as_a_stranger(void)
{
	static const char *const commands[] = { "stat",	   "pages",	      "spill --all",
						"destroy", "set --mode 0666", "restore --all" };

	ck_assert_int_eq(json_count(arenactl_json(0, "stat"), "arenas"), 0);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		arenactl(1, "%s id:%lu", commands[i], ticket->arena);
	arenactl(1, "stat %d/%s", ALICE, case_name());
}

TEST(a_user_neither_sees_nor_touches_anothers_arena, .setup = start_alice, .teardown = finish_alice)
{
	uint64_t digest = ledger_digest(ticket->arena);
	pid_t bob;

	CHILD(bob) {
		struct objarena *own;

		become_user(BOB);
		try_arenactl_as_a_stranger();
		ck_assert(!objarena_open(format("%d/%s", ALICE, case_name()), NULL) &&
			  errno == ENOENT);

		own = open_arena(.flags = OBJARENA_OPEN_EXCLUSIVE);
		ck_assert(!objarena_claim(own, ticket, NULL) && errno == EXDEV);
	}
	child_join(bob);
	ck_assert_uint_eq(ledger_digest(ticket->arena), digest);
}

enum right {
	NOTHING,
	READ,
	ATTACH,
	CONTROL
};

static const struct {
	unsigned int mode;
	gid_t gid;
	uid_t user;
	enum right right;
} grants[] = {
	{ 0600, ALICE, ALICE, CONTROL }, { 0600, ALICE, 0, CONTROL }, { 0600, BOB, BOB, NOTHING },
	{ 0660, ALICE, BOB, NOTHING },	 { 0622, BOB, BOB, NOTHING }, { 0606, BOB, BOB, NOTHING },
	{ 0640, BOB, BOB, READ },	 { 0604, ALICE, BOB, READ },  { 0660, BOB, BOB, ATTACH },
	{ 0666, ALICE, BOB, ATTACH },
};

static void note_arena(const struct record *record, void *seen)
{
	if (record->kind == OBJARENA_RECORD_ARENA &&
	    record->value[OBJARENA_A_ARENA_ID] == ticket->arena)
		*(bool *)seen = true;
}

static bool is_shown_by(enum objarena_command command)
{
	struct request request = request_for(command, 0);
	struct netlink link = netlink_open();
	bool seen = false;

	ck_assert_int_eq(netlink_call(&link, &request, note_arena, &seen), 0);
	return seen;
}

static int send_request(struct request request)
{
	struct netlink link = netlink_open();

	return netlink_call(&link, &request, NULL, NULL);
}

/* Whoever may not even read is told that there is no such arena. */
#define EXPECT(call, needed, refusal)                                                       \
	do {                                                                                \
		int result_ = (call);                                                       \
		ck_assert_int_eq(result_ < 0 ? -result_ : 0, right >= (needed) ? 0 :        \
							     right == NOTHING  ? ESTALE :   \
										 (refusal)); \
	} while (0)

static void try_netlink(enum right right)
{
	ck_assert_int_eq(is_shown_by(OBJARENA_CMD_LIST), right >= READ);
	ck_assert_int_eq(is_shown_by(OBJARENA_CMD_EVENTS), right >= READ);
	for (int command = OBJARENA_CMD_SUMMARY; command <= OBJARENA_CMD_EVENTS; command++)
		EXPECT(send_request(request_for(command, ticket->arena)), READ, 0);
	for (int kind = OBJARENA_JOB_SPILL; kind <= OBJARENA_JOB_RELEASE; kind++)
		EXPECT(send_request(job_request(ticket->arena, kind)), CONTROL, EPERM);
}

static void try_ioctls(enum right right, const struct record *region)
{
	struct objarena_ioc_settings settings = RAW(settings, .flags = OBJARENA_IOC_SET_MODE,
						    .mode = 0666);
	struct objarena_ioc_address address = { .id = ticket->arena };
	int device = raw_device();
	uint64_t word;

	EXPECT(raw_ioctl(device, OBJARENA_IOC_READ,
			 &RAW(read, .arena = address.id,
			      .region = region->value[OBJARENA_A_REGION_ID], .length = sizeof(word),
			      .buffer = (uintptr_t)&word)),
	       READ, 0);
	EXPECT(raw_ioctl(device, OBJARENA_IOC_OPEN, &RAW(open, .address = address)), ATTACH,
	       EACCES);
	EXPECT(raw_ioctl(device, OBJARENA_IOC_SET,
			 &RAW(set, .address = address, .settings = (uintptr_t)&settings)),
	       CONTROL, EPERM);
	EXPECT(raw_ioctl(device, OBJARENA_IOC_DESTROY, &RAW(destroy, .address = address)), CONTROL,
	       EPERM);
}

TEST(the_mode_decides_who_reads_attaches_and_controls, .setup = start_alice,
     .teardown = finish_alice, .loops = ARRAY_SIZE(grants))
{
	struct objarena_ioc_settings settings =
		RAW(settings, .flags = OBJARENA_IOC_SET_MODE | OBJARENA_IOC_SET_GID,
		    .mode = grants[_i].mode, .gid = grants[_i].gid);
	struct request regions = request_for(OBJARENA_CMD_REGIONS, ticket->arena);
	struct netlink link = netlink_open();
	struct record region;
	pid_t user;

	SYS(ioctl(raw_device(), OBJARENA_IOC_SET,
		  &RAW(set, .address.id = ticket->arena, .settings = (uintptr_t)&settings)));
	ck_assert_int_eq(netlink_get(&link, &regions, OBJARENA_RECORD_REGION, &region), 0);
	CHILD(user) {
		become_user(grants[_i].user);
		try_netlink(grants[_i].right);
		try_ioctls(grants[_i].right, &region);
	}
	child_join(user);
}

TEST(a_shared_arena_is_opened_only_by_its_owners_name, .setup = start_alice,
     .teardown = finish_alice)
{
	pid_t bob;

	arenactl(0, "set %d/%s --mode 0666", ALICE, case_name());
	CHILD(bob) {
		struct objarena *arena;

		become_user(BOB);
		ck_assert_int_ne(id_of(open_arena()), ticket->arena);
		arena = MUST(objarena_open(format("%d/%s", ALICE, case_name()), NULL));
		ASSERT_PATTERN(MUST(objarena_claim(arena, ticket, NULL)), SIZE, 1);
	}
	child_join(bob);
}

TEST(a_user_cannot_act_in_anothers_name_or_group)
{
	struct objarena_ioc_open as_alice = RAW(open, .flags = OBJARENA_IOC_OPEN_CREATE,
						.address = raw_address());
	struct objarena_ioc_settings settings = RAW(settings, .flags = OBJARENA_IOC_SET_GID,
						    .gid = ALICE);
	uint64_t own;

	become_user(BOB);
	as_alice.address.uid = ALICE;
	ck_assert_int_eq(raw_ioctl(raw_device(), OBJARENA_IOC_OPEN, &as_alice), -EPERM);

	own = id_of(open_arena());
	ck_assert_int_eq(raw_ioctl(raw_device(), OBJARENA_IOC_SET,
				   &RAW(set, .address.id = own, .settings = (uintptr_t)&settings)),
			 -EPERM);
}

// SPDX-License-Identifier: GPL-2.0
/* Arenas as containers see them. */
#include <sched.h>

#include "support/system.h"

#define SIZE (64 * KIB)

/* Becomes the root of a container that @user has started without privileges. */
static void enter_rootless_container(uid_t user)
{
	become_user(user);
	SYS(unshare(CLONE_NEWUSER | CLONE_NEWIPC | CLONE_NEWNET));
	write_file("/proc/self/uid_map", format("0 %d 1", user));
	write_file("/proc/self/setgroups", "deny");
	write_file("/proc/self/gid_map", format("0 %d 1", user));
}

TEST(a_name_belongs_to_its_ipc_namespace)
{
	struct objarena *outer = open_arena(.mode = 0666);
	uint64_t outer_id = id_of(outer), *inner_id = shared_memory(sizeof(*inner_id));
	pid_t contained;

	CHILD(contained) {
		objarena_close(outer);
		SYS(unshare(CLONE_NEWIPC));
		become_user(ALICE);
		ck_assert(!arena_exists(outer_id));
		ck_assert(!objarena_open(format("0/%s", case_name()), NULL) && errno == ENOENT);
		*inner_id = id_of(open_arena());
		child_pause();
	}
	child_await(contained);

	become_user(ALICE);
	ck_assert(arena_exists(outer_id));
	ck_assert(!arena_exists(*inner_id));
	ck_assert_int_ne(id_of(open_arena(.flags = OBJARENA_OPEN_EXCLUSIVE)), *inner_id);
}

TEST(the_hosts_root_reaches_into_a_container_but_not_the_reverse)
{
	struct objarena *outer = open_arena();
	uint64_t outer_id = id_of(outer), *inner_id = shared_memory(sizeof(*inner_id));
	json_object *books;
	pid_t contained;

	CHILD(contained) {
		struct objarena *arena;
		void *block;

		objarena_close(outer);
		enter_rootless_container(ALICE);
		arena = open_arena(.flags = OBJARENA_OPEN_EXCLUSIVE);
		block = alloc_filled(arena, SIZE, 1);
		*inner_id = id_of(arena);
		ck_assert(!arena_exists(outer_id));
		ck_assert_int_eq(json_int(books_of(*inner_id), "uid"), 0);
		child_pause();
		ASSERT_PATTERN(block, SIZE, 1);
	}
	child_await(contained);

	books = books_of(*inner_id);
	ck_assert(json_flag(books, "other_namespace"));
	ck_assert_int_eq(json_int(books, "uid"), ALICE);
	ck_assert_int_eq(spill_all(*inner_id), SIZE);
	child_resume(contained);
	child_join(contained);
}

TEST(a_new_user_namespace_grants_nothing)
{
	uint64_t id = id_of(open_arena());
	pid_t stranger;

	CHILD(stranger) {
		become_user(BOB);
		SYS(unshare(CLONE_NEWUSER));
		ck_assert(!arena_exists(id));
	}
	child_join(stranger);
}

static int64_t pid_of_owner(uint64_t id, size_t bytes)
{
	return json_int(json_find_int(books_of(id), "owners", "resident_bytes", bytes), "pid");
}

TEST(pids_are_shown_as_the_reader_sees_them)
{
	struct objarena *arena = open_arena();
	pid_t *outer_pid = shared_memory(sizeof(*outer_pid));
	bool *seen_inside = shared_memory(sizeof(*seen_inside));
	uint64_t id = id_of(arena);
	pid_t runtime, init;

	alloc_filled(arena, SIZE, 1);
	CHILD(runtime) {
		SYS(unshare(CLONE_NEWPID));
		CHILD(init) {
			alloc_filled(arena, 2 * SIZE, 2);
			ck_assert_int_eq(pid_of_owner(id, 2 * SIZE), 1);
			ck_assert_int_eq(pid_of_owner(id, SIZE), 0);
			*seen_inside = true;
			pause();
		}
		*outer_pid = init;
		child_pause();
	}
	child_await(runtime);
	WAIT_UNTIL(*seen_inside);

	ck_assert_int_eq(pid_of_owner(id, 2 * SIZE), *outer_pid);
	ck_assert_int_eq(pid_of_owner(id, SIZE), getpid());
}

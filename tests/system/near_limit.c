// SPDX-License-Identifier: GPL-2.0
/* Touching more spilled pages than a cgroup or the host has room for. */
#include <pthread.h>

#include "support/pile.h"
#include "support/system.h"

/* Arenas get 36 MiB of it, and the three piles have 72. */
#define LIMIT (48 * MIB)
#define PILE_BYTES (24 * MIB)
#define PILES 3

static const char *cgroup;
static struct objarena *arena;
static struct pile piles[PILES];

static void enter_limited_cgroup(void)
{
	cgroup = cgroup_create(CGROUP_ROOT, LIMIT);
	cgroup_enter(cgroup);
}

static void spill_piles(enum objarena_when_full when_full, size_t block_size)
{
	arena = open_arena(.budget = GIB, .when_full = when_full);
	for (int i = 0; i < PILES; i++) {
		piles[i] = pile_up(arena, "replay.py", PILE_BYTES / block_size, block_size);
		spill_all(id_of(arena));
	}
}

static void read_piles(void)
{
	for (int i = 0; i < PILES; i++)
		pile_verify(&piles[i]);
}

static void assert_limit_was_never_reached(const char *limited)
{
	ck_assert_int_eq(read_field(cgroup_file(limited, "memory.events"), "max"), 0);
	books_of(id_of(arena));
}

TEST(a_touch_near_the_limit_spills_other_pages_whatever_when_full_says,
     .setup = enter_limited_cgroup, .loops = 3)
{
	spill_piles(OBJARENA_FULL_FAIL + _i, 4 * MIB);
	read_piles();
	assert_limit_was_never_reached(cgroup);
}

TEST(the_limit_of_an_ancestor_counts_and_a_block_makes_room_for_itself)
{
	cgroup = cgroup_create(CGROUP_ROOT, 0);
	cgroup_enter(cgroup_create(cgroup, 0));
	arena = open_arena(.budget = GIB);
	piles[0] = pile_up(arena, "replay.py", 1, PILES * PILE_BYTES);
	spill_all(id_of(arena));
	cgroup_set_limit(cgroup, LIMIT);

	pile_verify(&piles[0]);
	assert_limit_was_never_reached(cgroup);
}

TEST(a_toucher_that_pays_for_a_full_owner_stays_within_its_own_limit, .setup = enter_limited_cgroup)
{
	const char *owners = cgroup;

	spill_piles(OBJARENA_FULL_FAIL, 4 * MIB);
	enter_limited_cgroup();
	cgroup_set_limit(owners, cgroup_current(owners) + MIB);

	read_piles();
	assert_limit_was_never_reached(cgroup);
	ck_assert_int_eq(cgroup_oom_kills(owners), 0);
}

TEST(system_calls_make_room_as_a_touch_does, .setup = enter_limited_cgroup)
{
	int sink = open_disk_file(O_DIRECT);

	spill_piles(OBJARENA_FULL_FAIL, PILE_BYTES);
	SYS(madvise(*piles[0].blocks, PILE_BYTES, MADV_POPULATE_READ));
	SYS(mlock(*piles[1].blocks, PILE_BYTES));
	for (size_t at = 0; at < PILE_BYTES; at += 4 * MIB)
		ck_assert_int_eq(write(sink, *piles[2].blocks + at, 4 * MIB), 4 * MIB);
	assert_limit_was_never_reached(cgroup);
	read_piles();
}

#define THREADS 4

static void *read_every_fourth_block(void *first)
{
	const struct pile *pile = &piles[(size_t)first / THREADS];

	for (size_t i = (size_t)first % THREADS; i < pile->count; i += THREADS)
		ASSERT_PATTERN(pile->blocks[i], pile->size, pile->seed + i);
	return NULL;
}

static void read_in_threads(size_t pile)
{
	pthread_t threads[THREADS];

	for (size_t i = 0; i < THREADS; i++)
		ck_assert(!pthread_create(&threads[i], NULL, read_every_fourth_block,
					  (void *)(pile * THREADS + i)));
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

TEST(threads_of_several_processes_share_the_room, .setup = enter_limited_cgroup, .timeout = 600)
{
	pid_t readers[PILES];

	spill_piles(OBJARENA_FULL_FAIL, HUGE_PAGE);
	for (int i = 0; i < PILES; i++)
		CHILD(readers[i])
			read_in_threads(i);
	for (int i = 0; i < PILES; i++)
		child_join(readers[i]);
	assert_limit_was_never_reached(cgroup);
}

static struct pile fill_another_arena(void)
{
	return pile_up(MUST(objarena_open(format("%s.other", case_name()),
					  &(struct objarena_options){
						  .size = sizeof(struct objarena_options),
						  .budget = GIB })),
		       "cache.py", 16, HUGE_PAGE);
}

TEST(an_idle_arena_of_the_job_makes_room_for_one_that_is_read, .setup = enter_limited_cgroup,
     .timeout = 600)
{
	struct pile other;

	spill_piles(OBJARENA_FULL_FAIL, 4 * MIB);
	other = fill_another_arena();

	read_piles();
	ck_assert_uint_ge(info_of(other.arena).spilled, PILE_BYTES);
	pile_verify(&other);
	assert_limit_was_never_reached(cgroup);
}

TEST(a_touch_spills_no_arena_of_another_user, .setup = enter_limited_cgroup)
{
	pid_t bob;

	spill_piles(OBJARENA_FULL_FAIL, 4 * MIB);
	CHILD(bob) {
		struct pile own;

		become_user(BOB);
		own = pile_up(open_arena(.budget = GIB), "cache.py", 1, 8 * MIB);
		child_pause();
		ck_assert_uint_eq(info_of(own.arena).spilled, 0);
	}
	child_await(bob);
	read_piles();
	child_resume(bob);
	child_join(bob);
}

/* The idle pile would go first, but has no space on disk. */
TEST(restored_pages_make_room_when_the_spill_file_is_full, .setup = enter_limited_cgroup)
{
	struct pile unspilled;

	spill_piles(OBJARENA_FULL_FAIL, 4 * MIB);
	arenactl(0, "set %s --spill-quota 1M", case_name());
	unspilled = pile_up(arena, "cache.py", 4, 4 * MIB);

	read_piles();
	pile_verify(&unspilled);
	assert_limit_was_never_reached(cgroup);
}

static void *take_heap(size_t size)
{
	return memset(shared_memory(size), 1, size);
}

/* Each page could be spilled for the other, and one instruction needs both. */
TEST(a_copy_between_spilled_blocks_ends_though_the_heap_leaves_no_room, .loops = 2)
{
	const size_t size = 64 * KIB;
	char *from, *to;

	cgroup = cgroup_create(CGROUP_ROOT, 0);
	cgroup_enter(cgroup);
	arena = open_arena(.budget = GIB, .when_full = _i ? OBJARENA_FULL_SPILL : 0);
	from = alloc_filled(arena, HUGE_PAGE, 1);
	to = alloc_filled(arena, HUGE_PAGE, 2);
	spill_all(id_of(arena));
	take_heap(40 * MIB);
	cgroup_set_limit(cgroup, cgroup_current(cgroup) + 10 * MIB);

#ifdef __x86_64__
	for (size_t at = 0; at < size; at += PAGE) {
		char *source = from + at, *target = to + at;
		size_t count = PAGE;

		asm volatile("rep movsb" : "+S"(source), "+D"(target), "+c"(count) : : "memory");
	}
#else
	memcpy(to, from, size);
#endif
	ASSERT_PATTERN(to, size, 1);
	ck_assert_int_eq(cgroup_oom_kills(cgroup), 0);
}

static void forbid_spill(const struct pile *resident __attribute__((unused)))
{
	arenactl(0, "set %s --spill-quota 0", case_name());
}

static void (*const obstacles[])(const struct pile *) = { pile_pin, forbid_spill };

TEST(a_touch_goes_into_the_margin_when_nothing_can_be_spilled, .setup = enter_limited_cgroup,
     .loops = ARRAY_SIZE(obstacles))
{
	struct pile spilled, resident;

	arena = open_arena(.budget = GIB);
	spilled = pile_up(arena, "spilled.py", 3, HUGE_PAGE);
	spill_all(id_of(arena));
	resident = pile_up(arena, "resident.py", 16, HUGE_PAGE);
	obstacles[_i](&resident);

	pile_verify(&spilled);
	ck_assert_uint_eq(info_of(arena).spilled, 0);
	ck_assert_int_eq(cgroup_oom_kills(cgroup), 0);
}

#define MIN_FREE "/proc/sys/vm/min_free_kbytes"

/* The kernel's reserve takes the guest's memory without the time that it would take to fill it. */
static void read_on_a_full_host(int64_t reserve_kib)
{
	const int64_t left_kib = 64 * KIB;
	int64_t excess_kib;

	while ((excess_kib = read_field("/proc/meminfo", "MemAvailable") - left_kib) > 0) {
		reserve_kib += excess_kib / 2 + KIB;
		write_file(MIN_FREE, format("%ld", reserve_kib));
	}
	read_piles();
	ck_assert_uint_ge(info_of(arena).spilled, 8 * MIB);
}

TEST(a_touch_near_the_end_of_the_hosts_memory_spills_other_pages)
{
	char *before = read_file(MIN_FREE);
	pid_t reader;
	int status;

	spill_piles(OBJARENA_FULL_FAIL, 4 * MIB);
	CHILD(reader)
		read_on_a_full_host(strtoll(before, NULL, 10));
	status = child_wait(reader);
	write_file(MIN_FREE, before);
	ck_assert_int_eq(status, 0);
}

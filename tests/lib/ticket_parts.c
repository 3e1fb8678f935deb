// SPDX-License-Identifier: GPL-2.0
/* One ticket for several blocks. */
#include "support/library.h"

#define IF_SOLE OBJARENA_CLAIM_WRITABLE_IF_SOLE
#define PEEK OBJARENA_CLAIM_PEEK

static struct objarena_block parts[OBJARENA_PARTS_MAX + 1];
static struct objarena_ticket ticket;

/* Slots and regions take turns. */
static size_t size_of_part(size_t index)
{
	return index % 2 && index < 16 ? LARGE : SMALL;
}

static void make_parts(size_t count)
{
	for (size_t i = 0; i < count; i++)
		parts[i] = (struct objarena_block){
			.data = alloc_filled(arena, size_of_part(i), i),
		};
}

static void check_and_release(size_t count)
{
	for (size_t i = 0; i < count; i++)
		ASSERT_PATTERN(parts[i].data, size_of_part(i), i);
	ck_assert_int_eq(objarena_release_many(arena, parts, count), count);
}

static void expect_parts(unsigned int flags, size_t count, uint32_t part_flags)
{
	ck_assert_int_eq(objarena_claim_parts(arena, &ticket, flags, parts, ARRAY_SIZE(parts)),
			 count);
	for (size_t i = 0; i < count; i++)
		REQUIRE(parts[i].size == size_of_part(i) && parts[i].flags == part_flags,
			"part %zu has %zu bytes and flags %u", i, parts[i].size, parts[i].flags);
	check_and_release(count);
}

static void expect_all_gone(void)
{
	FAILS(objarena_claim_parts(arena, &ticket, 0, parts, 8), ENOENT, "claimed or revoked");
	OK(objarena_trim(arena));
	ck_assert_int_eq(in_use(arena), 0);
}

ARENA_TEST(a_ticket_of_any_number_of_parts_is_claimed_or_revoked_whole, .loops = 4)
{
	size_t count = (const size_t[]){ 1, 8, 9, OBJARENA_PARTS_MAX }[_i];

	make_parts(count);
	OK(objarena_share_parts(arena, parts, count, 0, &ticket));
	expect_parts(IF_SOLE, count, OBJARENA_BLOCK_WRITABLE);
	expect_all_gone();

	make_parts(count);
	OK(objarena_share_parts(arena, parts, count, OBJARENA_SHARE_WRITABLE, &ticket));
	OK(objarena_revoke(arena, &ticket));
	expect_all_gone();
}

ARENA_TEST(a_peek_leaves_the_ticket_and_does_not_count_it_as_a_holder)
{
	make_parts(3);
	OK(objarena_share_parts(arena, parts, 3, 0, &ticket));
	expect_parts(PEEK, 3, 0);
	expect_parts(PEEK | IF_SOLE, 3, OBJARENA_BLOCK_WRITABLE);
	expect_parts(0, 3, 0);
	expect_all_gone();
}

ARENA_TEST(the_parts_of_a_standing_ticket_say_so_and_stay_read_only)
{
	make_parts(3);
	OK(objarena_share_parts(arena, parts, 3, OBJARENA_SHARE_STANDING, &ticket));
	expect_parts(IF_SOLE, 3, OBJARENA_BLOCK_STANDING);
	expect_parts(PEEK | IF_SOLE, 3, OBJARENA_BLOCK_STANDING);
	OK(objarena_revoke(arena, &ticket));
	expect_all_gone();
}

ARENA_TEST(too_little_room_leaves_the_ticket_whole)
{
	make_parts(12);
	OK(objarena_share_parts(arena, parts, 12, 0, &ticket));
	FAILS_NULL(objarena_claim(arena, &ticket, NULL), EMSGSIZE, "objarena_claim_parts");
	FAILS(objarena_claim_parts(arena, &ticket, 0, parts, 11), EMSGSIZE, "more parts");
	FAILS(objarena_claim_parts(arena, &ticket, 0, parts, 0), EMSGSIZE, "more parts");
	FAILS(objarena_claim_parts(arena, &ticket, 1u << 9, parts, 12), EOPNOTSUPP, "flag");
	expect_parts(0, 12, 0);
}

ARENA_TEST(a_refused_ticket_leaves_every_part_with_the_sender)
{
	void *released = MUST(objarena_alloc(arena, LARGE));

	make_parts(4);
	OK(objarena_release(arena, released));
	parts[4] = (struct objarena_block){ .data = released };
	FAILS(objarena_share_parts(arena, parts, 5, 0, &ticket), ENOENT, "no such hold");
	parts[4].data = &ticket;
	FAILS(objarena_share_parts(arena, parts, 5, 0, &ticket), EFAULT, "is not in arena");
	FAILS(objarena_share_parts(arena, parts, 0, 0, &ticket), EINVAL, "1 to 1024");
	FAILS(objarena_share_parts(arena, parts, 4, 1u << 9, &ticket), EOPNOTSUPP, "flag");

	OK(objarena_share(arena, parts[1].data, 0, &ticket));
	parts[4].data = MUST(objarena_claim(arena, &ticket, NULL));
	FAILS(objarena_share_parts(arena, parts, 5, OBJARENA_SHARE_WRITABLE, &ticket), EACCES,
	      "may only read");
	OK(objarena_release(arena, parts[4].data));
	check_and_release(4);
	expect_all_gone();
}

/* The sender drops a kept part before the claim, or after it. */
ARENA_TEST(a_receiver_can_write_whoever_wins_the_race_with_the_sender, .loops = 4)
{
	size_t size = size_of_part(_i);
	void *kept = alloc_filled(arena, size, 1), *own;
	bool sender_is_first = _i & 2;

	*parts = (struct objarena_block){ .data = kept, .flags = OBJARENA_BLOCK_KEEP };
	OK(objarena_share_parts(arena, parts, 1, 0, &ticket));
	if (sender_is_first)
		OK(objarena_release(arena, kept));
	OK(objarena_claim_with(arena, &ticket, IF_SOLE, parts));
	own = MUST(objarena_make_writable(arena, parts->data));
	ASSERT_PATTERN(own, size, 1);
	pattern_fill(own, size, 2);
	ck_assert_int_eq(own == kept, sender_is_first);
	if (!sender_is_first) {
		ASSERT_PATTERN(kept, size, 1);
		OK(objarena_release(arena, kept));
	}
	OK(objarena_release(arena, own));
	expect_all_gone();
}

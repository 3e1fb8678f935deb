// SPDX-License-Identifier: GPL-2.0
/* What must not grow with the number of blocks. */
#include "tests/lib/support/library.h"

static int count_mappings(void)
{
	char *maps = read_file("/proc/self/maps");
	int count = 0;

	for (const char *letter = maps; *letter; letter++)
		count += *letter == '\n';
	free(maps);
	return count;
}

static void send_numbered(struct objarena_queue *queue, size_t count, size_t size)
{
	struct objarena_block blocks[200] = { 0 };

	for (size_t first = 0; first < count; first += ARRAY_SIZE(blocks)) {
		for (size_t i = 0; i < ARRAY_SIZE(blocks); i++)
			blocks[i].data = alloc_filled(arena, size, first + i);
		ck_assert_int_eq(objarena_send_many(queue, blocks, ARRAY_SIZE(blocks), 0),
				 ARRAY_SIZE(blocks));
	}
}

TEST(keeping_200000_received_blocks_adds_no_mapping, .timeout = 600)
{
	static struct objarena_block kept[200000];
	struct objarena_queue *queue;
	pid_t producer;
	int mappings;

	open_case_arena();
	queue = MUST(objarena_queue_open(arena, "q", GIB));
	CHILD(producer)
		send_numbered(queue, ARRAY_SIZE(kept), 64);
	mappings = count_mappings();
	for (ssize_t count = 0, received; count < (ssize_t)ARRAY_SIZE(kept); count += received) {
		received = objarena_receive_many(queue, kept + count, ARRAY_SIZE(kept) - count,
						 PATIENCE_MS);
		OK(received);
	}
	child_join(producer);
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		ASSERT_PATTERN(kept[i].data, 64, i);
	ck_assert_int_eq(count_mappings(), mappings);
	ck_assert_int_le(in_use(arena), sizeof(char[64]) * ARRAY_SIZE(kept) * 5 / 4);
}

/* Each is touched, since page tables are made by faults. */
static void replace_large_blocks(size_t count)
{
	static const size_t sizes[] = { 16 * KIB, 20000, 64 * KIB, 300000, 2 * MIB };
	static char *live[7];

	for (size_t i = 0; i < count; i++) {
		char **block = &live[i % ARRAY_SIZE(live)];
		size_t size = sizes[i % ARRAY_SIZE(sizes)];

		OK(objarena_release(arena, *block));
		*block = MUST(objarena_alloc(arena, size));
		(*block)[size - 1] = 1;
	}
}

TEST(page_tables_stay_flat_over_a_million_large_blocks, .timeout = 1200)
{
	int64_t before, after;

	open_case_arena();
	replace_large_blocks(1000);
	before = read_field("/proc/self/status", "VmPTE");
	replace_large_blocks(1000000);
	after = read_field("/proc/self/status", "VmPTE");
	test_note("VmPTE went from %ld to %ld kB", before, after);
	ck_assert_int_le(after, before + 16);
}

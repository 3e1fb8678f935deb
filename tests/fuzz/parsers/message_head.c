// SPDX-License-Identifier: GPL-2.0
/* The head of a Python object in an arena: all that it is accepted to have lies within its block. */
#include <string.h>

#include "python/extension/head.h"
#include "support/fuzz.h"

#define FIRST_BYTES "\x89oapy\r\n\x01" /* of version 1 */

void write_seeds(void)
{
	const struct span span = { .offset = sizeof(struct head), .size = 8 };
	struct head head = { .kind = 1, .nr_parts = 2, .nr_buffers = 1, .stream = span };

	memcpy(&head, FIRST_BYTES, sizeof(FIRST_BYTES) - 1);
	for (; head.carrier <= CARRIED_BY_STANDING_TICKETS; head.carrier++) {
		seed_begin();
		seed_piece(&head, sizeof(head));
		seed_append(&span, sizeof(span));
		seed_append(&(struct objarena_ticket){ 0 }, sizeof(struct objarena_ticket));
	}
}

static void expect_within(const struct objarena_block *block, const void *start, size_t size)
{
	size_t offset = (const char *)start - (const char *)block->data;

	PROPERTY((unsigned __int128)offset + size <= block->size);
}

static void check_span(const struct objarena_block *block, struct span span)
{
	PROPERTY(span_fits(span, block) ==
		 ((unsigned __int128)span.offset + span.size <= block->size));
}

void fuzz_one(struct pool *pool, struct piece input)
{
	const struct objarena_block block = {
		.data = memcpy(pool_alloc(pool, input.length), input.bytes, input.length),
		.size = input.length,
	};
	const struct head *head = read_head(&block);

	if (!head)
		return;
	PROPERTY(head->nr_parts >= 1 && head->nr_parts <= OBJARENA_PARTS_MAX);
	check_span(&block, head->stream);
	for (uint64_t i = 0; i < head->nr_buffers; i++)
		check_span(&block, head->buffers[i]);
	if (head->carrier != CARRIED_WHOLE)
		expect_within(&block, head_tickets(head),
			      (head->nr_parts - 1) * sizeof(struct objarena_ticket));
}

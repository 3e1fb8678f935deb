// SPDX-License-Identifier: LGPL-2.1-or-later
#include "head.h"

#include <string.h>

unsigned int head_version(const struct objarena_block *block)
{
	const char *start = block->data;
	const size_t length = offsetof(struct head, version);

	return block->size > length && !memcmp(start, HEAD_MAGIC, length) ? (uint8_t)start[length] :
									    0;
}

const struct head *read_head(const struct objarena_block *block)
{
	const struct head *head = block->data;
	size_t room;

	if (block->size < sizeof(*head) || head_version(block) != HEAD_VERSION)
		return NULL;
	room = block->size - sizeof(*head);
	if (head->carrier > CARRIED_BY_STANDING_TICKETS || !head->nr_parts ||
	    head->nr_parts > OBJARENA_PARTS_MAX || head->nr_buffers > room / sizeof(struct span))
		return NULL;
	room -= head->nr_buffers * sizeof(struct span);
	if (head->carrier != CARRIED_WHOLE &&
	    head->nr_parts - 1 > room / sizeof(struct objarena_ticket))
		return NULL;
	return head;
}

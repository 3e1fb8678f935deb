// SPDX-License-Identifier: LGPL-2.1-or-later
/* A walk's record of how it came to each thing, and its queues. */
#include "walk.h"

/* 16 MiB. */
#define MOST_LINKS (1 << 20)

uint32_t link_add(struct walk *walk, const void *thing, enum link_kind kind, uint32_t parent)
{
	struct link *link = walk->links.count < MOST_LINKS ? vector_add(&walk->links) : NULL;

	if (!link) {
		walk->full = true;
		return 0;
	}
	*link = (struct link){ .thing = thing, .parent = parent, .kind = kind };
	return link - walk->links.items;
}

uint32_t link_add_once(struct walk *walk, const void *thing, enum link_kind kind, uint32_t parent)
{
	size_t slot = hash_add(0, (uintptr_t)thing) % WALK_SEEN_SLOTS;

	for (; walk->seen[slot]; slot = (slot + 1) % WALK_SEEN_SLOTS)
		if (link_at(walk, walk->seen[slot]).thing == thing)
			return 0;
	if (walk->seen_count == WALK_SEEN_SLOTS / 2) {
		walk->full = true;
		return 0;
	}
	walk->seen_count++;
	walk->seen[slot] = link_add(walk, thing, kind, parent);
	return walk->seen[slot];
}

void link_enqueue(struct walk *walk, struct frontier *frontier, uint32_t link)
{
	struct queue *queue = &frontier->links;

	if (!link)
		return;
	*(queue->length++ ? &walk->links.items[queue->last].next : &queue->first) = link;
	queue->last = link;
}

uint32_t link_dequeue(struct walk *walk, struct frontier *frontier)
{
	uint32_t link = frontier->links.first;

	frontier->links.first = link_at(walk, link).next;
	frontier->links.length--;
	return link;
}

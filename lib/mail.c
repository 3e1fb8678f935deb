// SPDX-License-Identifier: LGPL-2.1-or-later
#include "mail.h"

#include <stdlib.h>

#define BATCH_SLOTS 64

struct oa_batch {
	struct oa_batch *next;
	struct oa_heap *to;
	unsigned int count;
	uint16_t slots[BATCH_SLOTS];
	struct oa_slab *slabs[BATCH_SLOTS];
};

/* The sender's own heap is not settled, so the janitor runs, and will see @has_returns. */
static void send_batch(struct oa_batch **outbox)
{
	struct oa_batch *batch = *outbox;
	struct oa_heap *to = batch->to;

	*outbox = NULL;
	batch->next = oa_load_relaxed(&to->inbox);
	while (!atomic_compare_exchange_weak(&to->inbox, &batch->next, batch))
		;
	if (!to->has_returns)
		to->has_returns = true;
}

bool oa_mail_add(struct oa_heap *heap, struct oa_slab *slab, unsigned int slot)
{
	struct oa_batch **outbox = &heap->outboxes[slab->heap->number % OA_NR_OUTBOXES];
	struct oa_batch *batch = *outbox;

	if (!batch) {
		batch = *outbox = malloc(sizeof(*batch));
		if (!batch)
			return false;
		batch->to = slab->heap;
		batch->count = 0;
	}
	if (batch->to != slab->heap)
		return false;

	oa_store_relaxed(&slab->states[slot], OA_SLOT_FREE | OA_NO_SLOT);
	batch->slabs[batch->count] = slab;
	batch->slots[batch->count] = (uint16_t)slot;
	if (++batch->count == BATCH_SLOTS)
		send_batch(outbox);
	return true;
}

void oa_mail_send(struct oa_heap *heap)
{
	for (unsigned int i = 0; i < OA_NR_OUTBOXES; i++)
		if (heap->outboxes[i])
			send_batch(&heap->outboxes[i]);
}

void oa_mail_receive(struct oa_heap *heap)
{
	struct oa_batch *batch, *next;

	if (!heap->inbox)
		return;
	for (batch = atomic_exchange(&heap->inbox, NULL); batch; batch = next) {
		for (unsigned int i = 0; i < batch->count; i++)
			__builtin_prefetch(&batch->slabs[i]->free, 1);
		for (unsigned int i = 0; i < batch->count; i++) {
			heap->credit -= batch->slabs[i]->slot_size;
			oa_bin_give(batch->slabs[i], batch->slots[i]);
		}
		next = batch->next;
		free(batch);
	}
}

void oa_mail_discard(struct oa_heap *heap)
{
	struct oa_batch *next;

	for (unsigned int i = 0; i < OA_NR_OUTBOXES; i++)
		free(heap->outboxes[i]);
	for (struct oa_batch *batch = heap->inbox; batch; batch = next) {
		next = batch->next;
		free(batch);
	}
}

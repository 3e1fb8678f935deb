/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Slots that one thread releases for another travel in batches, from the releaser's heap to their
 * own. An atomic for each slot would make both threads wait for every cache miss in turn.
 *
 * A slot in the mail is marked free, but is on no list, and keeps its slab from being empty. Each
 * call is for a heap that the caller is in a section of, or has paused.
 */
#ifndef OA_MAIL_H
#define OA_MAIL_H

#include "heap.h"

/* Frees a slot of another heap. Returns false, having done nothing, if no batch can take it. */
bool oa_mail_add(struct oa_heap *heap, struct oa_slab *slab, unsigned int slot);

/* Sends the batches that are not yet full. */
void oa_mail_send(struct oa_heap *heap);

/* Puts the slots that were sent to @heap on their free lists. */
void oa_mail_receive(struct oa_heap *heap);

/* For a closing arena. */
void oa_mail_discard(struct oa_heap *heap);

#endif

// SPDX-License-Identifier: LGPL-2.1-or-later
/* Messages in parts. */
#include <stdlib.h>
#include <sys/param.h>

#include "block.h"
#include "parcel.h"
#include "transfer.h"

/* Other threads may use a kept slot, and would have to wait for as long as it is entering. */
static int send_once(struct objarena_queue *queue, struct oa_parcel *parcel,
		     struct objarena_ioc_transfer call)
{
	int err = oa_parcel_pack(parcel);

	if (err)
		return err;
	if (parcel->enters_kept)
		call.wait.timeout_ms = 0;
	err = oa_transfer_send(queue, &call);
	oa_parcel_settle(parcel, err >= 0);
	return MIN(err, 0);
}

/* A further hold brings a slot into the ledger, where it stays when that hold is dropped. */
static int enter_kept_slots(struct oa_parcel *parcel, struct objarena_site *site)
{
	struct objarena *arena = parcel->arena;
	struct objarena_block extra;

	for (size_t i = 0; i < parcel->count; i++) {
		int err;

		if (!parcel->entering[i] || !(parcel->parts[i].flags & OBJARENA_BLOCK_KEEP))
			continue;
		err = objarena_hold_at(arena, parcel->parts[i].data, &extra, site);
		if (err)
			return err;
		objarena_release_many(arena, &extra, 1);
	}
	return 0;
}

static int fail_to_send_parts(struct objarena_queue *queue, const struct oa_parcel *parcel, int err)
{
	if (err == -ERANGE)
		return oa_fail(
			err,
			"cannot put a message back in queue '%s': this process has no receive to undo (send it)",
			queue->name);
	if (err == -EFAULT || err == -ENOENT)
		return oa_parcel_fail(parcel, err, "send");
	return oa_fail_to_send(queue, err, parcel->parts->data);
}

static int send_parcel(struct objarena_queue *queue, struct oa_parcel *parcel,
		       struct objarena_ioc_transfer *call, struct objarena_site *site)
{
	int err;

	call->blocks = (uintptr_t)parcel->names;
	call->count = (uint32_t)parcel->count;
	while ((err = send_once(queue, parcel, *call)) == -ETIMEDOUT && parcel->enters_kept &&
	       call->wait.timeout_ms) {
		err = enter_kept_slots(parcel, site);
		if (err)
			return err;
	}
	return err ? fail_to_send_parts(queue, parcel, err) : 0;
}

static int send_parts(struct objarena_queue *queue, const struct objarena_block *parts,
		      size_t count, uint32_t flags, int timeout_ms, struct objarena_site *site)
{
	struct objarena_ioc_transfer call;
	struct oa_parcel parcel;
	int err = oa_transfer_prepare(queue, "send", timeout_ms, site, &call);

	if (!err)
		err = oa_parcel_init(&parcel, queue->arena, parts, count, "send");
	if (err)
		return err;
	call.flags |= OBJARENA_IOC_TRANSFER_PARTS | flags;
	err = send_parcel(queue, &parcel, &call, site);
	oa_parcel_free(&parcel);
	return err;
}

int objarena_send_parts_at(struct objarena_queue *queue, const struct objarena_block *parts,
			   size_t count, int timeout_ms, struct objarena_site *site)
{
	return send_parts(queue, parts, count, 0, timeout_ms, site);
}

int objarena_put_back_at(struct objarena_queue *queue, const struct objarena_block *parts,
			 size_t count, struct objarena_site *site)
{
	return send_parts(queue, parts, count, OBJARENA_IOC_TRANSFER_PUT_BACK, 0, site);
}

/* The module copies all the room that it is offered, so offer more only when it asks. */
ssize_t objarena_receive_parts_at(struct objarena_queue *queue, struct objarena_block *parts,
				  size_t count, int timeout_ms, struct objarena_site *site)
{
	struct objarena_ioc_block few_names[OA_FEW_PARTS], *many_names = NULL, *names = few_names;
	struct objarena_ioc_transfer call;
	int received = oa_transfer_prepare(queue, "receive", timeout_ms, site, &call);

	if (received)
		return received;
	if (!count)
		return oa_fail(
			-EMSGSIZE,
			"cannot receive from queue '%s': there is no room for a part (give room for at least one)",
			queue->name);
	call.flags |= OBJARENA_IOC_TRANSFER_PARTS;
	call.count = (uint32_t)MIN(count, OA_FEW_PARTS);
	do {
		if (call.count > OA_FEW_PARTS) {
			free(many_names);
			names = many_names = malloc(call.count * sizeof(*names));
		}
		call.blocks = (uintptr_t)names;
		received = names ? oa_device_call(queue->arena->fd, OBJARENA_IOC_RECEIVE, &call) :
				   -ENOMEM;
	} while (received == -EMSGSIZE && call.count <= count);

	oa_arena_wait_for_fork(queue->arena);
	for (int i = 0; i < received; i++)
		parts[i] = oa_block_from_ledger(queue->arena, &names[i]);
	free(many_names);
	return received < 0 ? oa_fail_to_receive(queue, received, &call) : received;
}

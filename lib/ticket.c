// SPDX-License-Identifier: LGPL-2.1-or-later
/* Holds in transit: share, claim and revoke. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "block.h"
#include "error.h"
#include "parcel.h"
#include "site.h"

#define SHARE_FLAGS                                                                \
	(OBJARENA_SHARE_WRITABLE | OBJARENA_SHARE_STANDING | OBJARENA_SHARE_MOVE | \
	 OBJARENA_SHARE_TETHERED)

/* NOLINTBEGIN(misc-redundant-expression) */
_Static_assert(sizeof(struct objarena_ticket) == sizeof(struct objarena_ioc_ticket) &&
		       OBJARENA_SHARE_WRITABLE == OBJARENA_IOC_SHARE_WRITABLE &&
		       OBJARENA_SHARE_STANDING == OBJARENA_IOC_SHARE_STANDING &&
		       OBJARENA_SHARE_MOVE == OBJARENA_IOC_SHARE_MOVE &&
		       OBJARENA_SHARE_TETHERED == OBJARENA_IOC_SHARE_TETHERED &&
		       OBJARENA_CLAIM_WRITABLE_IF_SOLE == OBJARENA_IOC_CLAIM_WRITABLE_IF_SOLE &&
		       OBJARENA_CLAIM_PEEK == OBJARENA_IOC_CLAIM_PEEK,
	       "tickets and their flags pass to the module unchanged");
/* NOLINTEND(misc-redundant-expression) */

int objarena_share_at(struct objarena *arena, const void *data, unsigned int flags,
		      struct objarena_ticket *ticket, struct objarena_site *site)
{
	struct objarena_ioc_share call = { .size = sizeof(call), .flags = flags };
	int err = arena ? oa_site_record(arena, site) : oa_fail_no_handle("share");

	if (err < 0)
		return err;
	call.site = (uint32_t)err;
	err = flags & ~SHARE_FLAGS ? -EOPNOTSUPP : oa_block_name(arena, data, 0, &call.block);
	if (!err)
		err = oa_block_call(arena, OBJARENA_IOC_SHARE, &call, &call.block);
	if (err == -EACCES)
		return oa_fail(
			err,
			"cannot share %p as writable: this process may only read it (share it read-only, or share a copy)",
			data);
	if (err)
		return oa_block_fail(arena, err, "share", data);
	memcpy(ticket, &call.ticket, sizeof(*ticket));
	return 0;
}

static int share_parcel(struct oa_parcel *parcel, struct objarena_ioc_ticket_parts *call)
{
	int err = call->flags & ~SHARE_FLAGS ? -EOPNOTSUPP : oa_parcel_pack(parcel);

	if (!err) {
		call->blocks = (uintptr_t)parcel->names;
		call->count = (uint32_t)parcel->count;
		err = oa_device_call(parcel->arena->fd, OBJARENA_IOC_SHARE_PARTS, call);
		oa_parcel_settle(parcel, err >= 0);
		oa_arena_wait_for_fork(parcel->arena);
	}
	if (err == -EACCES)
		return oa_fail(
			err,
			"cannot share the message as writable: this process may only read one of its parts (share it read-only, or share a copy)");
	return err < 0 ? oa_parcel_fail(parcel, err, "share") : 0;
}

int objarena_share_parts_at(struct objarena *arena, const struct objarena_block *parts,
			    size_t count, unsigned int flags, struct objarena_ticket *ticket,
			    struct objarena_site *site)
{
	struct objarena_ioc_ticket_parts call = { .size = sizeof(call),
						  .flags = flags & ~OBJARENA_SHARE_MOVE };
	int err = arena ? oa_site_record(arena, site) : oa_fail_no_handle("share");
	struct oa_parcel parcel;

	if (err < 0)
		return err;
	call.site = (uint32_t)err;
	err = oa_parcel_init(&parcel, arena, parts, count, "share");
	if (err)
		return err;
	err = share_parcel(&parcel, &call);
	oa_parcel_free(&parcel);
	if (!err)
		memcpy(ticket, &call.ticket, sizeof(*ticket));
	return err;
}

static int fail_ticket(struct objarena *arena, int err, const char *action,
		       const struct objarena_ticket *ticket)
{
	if (err == -EXDEV)
		return oa_fail(err,
			       "cannot %s the ticket: it is damaged, or of arena %" PRIu64
			       " and not of '%s' (open that arena by its id)",
			       action, ticket->arena, arena->name);
	if (err == -ENOENT)
		return oa_fail(
			err,
			"cannot %s the ticket: it was claimed or revoked already, or is damaged (only a standing ticket can be claimed twice)",
			action);
	if (err == -EMSGSIZE)
		return oa_fail(
			err,
			"cannot %s the ticket: it has more parts than there is room for (call objarena_claim_parts() with room for them, or get() in Python)",
			action);
	return oa_fail_because(err, "cannot %s the ticket", action);
}

int objarena_claim_with_at(struct objarena *arena, const struct objarena_ticket *ticket,
			   unsigned int flags, struct objarena_block *block,
			   struct objarena_site *site)
{
	struct objarena_ioc_claim call = { .size = sizeof(call), .flags = flags };
	int err = arena ? oa_site_record(arena, site) : oa_fail_no_handle("claim");

	if (err < 0)
		return err;
	call.site = (uint32_t)err;
	memcpy(&call.ticket, ticket, sizeof(call.ticket));
	err = flags & ~OBJARENA_CLAIM_WRITABLE_IF_SOLE ?
		      -EOPNOTSUPP :
		      oa_device_call(arena->fd, OBJARENA_IOC_CLAIM, &call);
	if (err < 0)
		return fail_ticket(arena, err, "claim", ticket);
	oa_arena_wait_for_fork(arena);
	*block = oa_block_from_ledger(arena, &call.block);
	return 0;
}

void *objarena_claim_at(struct objarena *arena, const struct objarena_ticket *ticket, size_t *size,
			struct objarena_site *site)
{
	struct objarena_block block = { 0 };
	int err = objarena_claim_with_at(arena, ticket, 0, &block, site);

	if (err)
		return oa_null(err);
	if (size)
		*size = block.size;
	return block.data;
}

/* The module copies all the room that it is offered, so offer more only when it asks. */
ssize_t objarena_claim_parts_at(struct objarena *arena, const struct objarena_ticket *ticket,
				unsigned int flags, struct objarena_block *parts, size_t count,
				struct objarena_site *site)
{
	struct objarena_ioc_block few_names[OA_FEW_PARTS], *names = few_names;
	struct objarena_ioc_ticket_parts call = {
		.size = sizeof(call),
		.flags = flags,
		.blocks = (uintptr_t)names,
		.count = (uint32_t)MIN(count, OA_FEW_PARTS),
	};
	int result = arena ? oa_site_record(arena, site) : oa_fail_no_handle("claim");

	if (result < 0)
		return result;
	if (flags & ~(OBJARENA_CLAIM_WRITABLE_IF_SOLE | OBJARENA_CLAIM_PEEK))
		return fail_ticket(arena, -EOPNOTSUPP, "claim", ticket);
	call.site = (uint32_t)result;
	memcpy(&call.ticket, ticket, sizeof(call.ticket));
	result = count ? oa_device_call(arena->fd, OBJARENA_IOC_CLAIM_PARTS, &call) : -EMSGSIZE;
	if (result == -EMSGSIZE && call.count > OA_FEW_PARTS && call.count <= count) {
		names = malloc(call.count * sizeof(*names));
		call.blocks = (uintptr_t)names;
		result = names ? oa_device_call(arena->fd, OBJARENA_IOC_CLAIM_PARTS, &call) :
				 -ENOMEM;
	}

	oa_arena_wait_for_fork(arena);
	for (int i = 0; i < result; i++) {
		parts[i] = oa_block_from_ledger(arena, &names[i]);
		parts[i].flags |= call.standing ? OBJARENA_BLOCK_STANDING : 0;
	}
	if (names != few_names)
		free(names);
	return result < 0 ? fail_ticket(arena, result, "claim", ticket) : result;
}

int objarena_revoke(struct objarena *arena, const struct objarena_ticket *ticket)
{
	struct objarena_ioc_revoke call = { .size = sizeof(call) };
	int err;

	if (!arena)
		return oa_fail_no_handle("revoke");
	memcpy(&call.ticket, ticket, sizeof(call.ticket));
	err = oa_device_call(arena->fd, OBJARENA_IOC_REVOKE, &call);
	return err < 0 ? fail_ticket(arena, err, "revoke", ticket) : 0;
}

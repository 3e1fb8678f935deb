// SPDX-License-Identifier: LGPL-2.1-or-later
/* Making a ticket, for a block or for a whole message. It is revoked unless the caller gets it. */
#include "message.h"

static void end_share(struct handle *handle, void *state, enum outcome outcome)
{
	const struct objarena_ticket *ticket = state;

	if (outcome != COMMITTED && ticket->arena)
		objarena_revoke(handle->arena, ticket);
}

static const struct pending_kind share_kind = { sizeof(struct objarena_ticket), NULL, end_share };

static PyObject *ticket_or_error(const struct objarena_ticket *ticket, int err)
{
	return err ? raise_error(FOR_ANY, err) :
		     PyBytes_FromStringAndSize((const char *)ticket, sizeof(*ticket));
}

PyObject *handle_begin_share(struct handle *self, PyObject *args)
{
	int writable, once, tethered, err;
	struct pending *pending;
	struct caller caller;
	struct block *block;

	if (!PyArg_ParseTuple(args, "O!ppp", block_type, &block, &writable, &once, &tethered) ||
	    !block_check_held(block) || !(pending = pending_new(self, &share_kind)))
		return NULL;
	if (!find_caller(&caller))
		return pending_begun(pending, NULL);
	err = objarena_share_at(self->arena, block->held.data,
				(writable ? OBJARENA_SHARE_WRITABLE : 0) |
					(once ? 0 : OBJARENA_SHARE_STANDING) |
					(tethered ? OBJARENA_SHARE_TETHERED : 0),
				pending->state, caller.site);
	Py_DECREF(caller.keeper);
	return pending_begun(pending, ticket_or_error(pending->state, err));
}

PyObject *handle_begin_put(struct handle *self, PyObject *const *args, Py_ssize_t count)
{
	struct wait wait = wait_begin(OBJARENA_FOREVER);
	PyObject *ticket = NULL;
	struct pending *pending;
	struct parcel parcel;
	int once, err;

	if (!has_arguments(count, 4) || (once = PyObject_IsTrue(args[3])) < 0 ||
	    !(pending = pending_new(self, &share_kind)))
		return NULL;
	if (parcel_pack(&parcel, self, args, &wait)) {
		err = objarena_share_parts_at(self->arena, parcel.parts, parcel.nr_parts,
					      once ? 0 : OBJARENA_SHARE_STANDING, pending->state,
					      parcel.caller.site);
		if (!err)
			parcel.nr_parts = 0;
		ticket = ticket_or_error(pending->state, err);
	}
	parcel_end(&parcel);
	return pending_begun(pending, ticket);
}

PyObject *handle_put(struct handle *self, PyObject *const *args, Py_ssize_t count)
{
	return commit_now(handle_begin_put(self, args, count));
}

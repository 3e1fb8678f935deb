// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reading a ticket. It stays valid until the object has been rebuilt, and is revoked only then. */
#include "message.h"

#define PEEK (OBJARENA_CLAIM_PEEK | OBJARENA_CLAIM_WRITABLE_IF_SOLE)

struct claim {
	struct objarena_ticket ticket;
	bool standing;
	PyObject *blocks;
	size_t nr_listed; /* further tickets, which the head lists */
};

static bool read_ticket(PyObject *object, struct objarena_ticket *ticket)
{
	Py_buffer bytes;
	bool fits;

	if (PyObject_GetBuffer(object, &bytes, PyBUF_SIMPLE))
		return false;
	fits = bytes.len == sizeof(*ticket);
	if (fits)
		memcpy(ticket, bytes.buf, sizeof(*ticket));
	else
		PyErr_Format(PyExc_ValueError,
			     "cannot read the ticket: it has %zd bytes, not %zu (pass it whole)",
			     bytes.len, sizeof(*ticket));
	PyBuffer_Release(&bytes);
	return fits;
}

/* How many further tickets a head of release 0.1 lists. */
static size_t count_listed(const struct objarena_block *first)
{
	const struct head *head = read_head(first);

	return head && head->carrier != CARRIED_WHOLE ? head->nr_parts - 1 : 0;
}

static void revoke_listed(struct handle *handle, const struct objarena_block *first, size_t count)
{
	for (size_t i = 0; i < count; i++)
		objarena_revoke(handle->arena, &head_tickets(first->data)[i]);
}

/* Of several processes that read a one-time ticket at once, this succeeds in one. */
static bool commit_claim(struct handle *handle, void *state)
{
	struct claim *claim = state;
	int err;

	if (claim->standing)
		return true;
	err = objarena_revoke(handle->arena, &claim->ticket);
	if (err)
		raise_error(FOR_TICKET, err);
	else
		revoke_listed(handle, &block_at(claim->blocks, 0)->held, claim->nr_listed);
	return !err;
}

static void end_claim(struct handle *Py_UNUSED(handle), void *state,
		      enum outcome Py_UNUSED(outcome))
{
	Py_XDECREF(((struct claim *)state)->blocks);
}

static const struct pending_kind claim_kind = { sizeof(struct claim), commit_claim, end_claim };

/* Adds the parts whose tickets the first one lists. Drops them all on failure. */
static ssize_t peek_listed(struct handle *handle, struct claim *claim, struct objarena_block *parts,
			   struct objarena_site *site)
{
	for (size_t i = 0; i < claim->nr_listed; i++) {
		ssize_t err = objarena_claim_parts_at(handle->arena, &head_tickets(parts->data)[i],
						      PEEK, &parts[1 + i], 1, site);

		if (err < 0) {
			objarena_release_many(handle->arena, parts, 1 + i);
			return err;
		}
	}
	return 1 + (ssize_t)claim->nr_listed;
}

/* Returns the number of parts. With too little @room it holds nothing, and fails with -EMSGSIZE. */
static ssize_t peek_message(struct handle *handle, struct claim *claim,
			    struct objarena_block *parts, size_t room, struct objarena_site *site)
{
	ssize_t count = objarena_claim_parts_at(handle->arena, &claim->ticket, PEEK, parts, room,
						site);

	if (count != 1)
		return count;
	claim->nr_listed = count_listed(parts);
	if (claim->nr_listed < room)
		return peek_listed(handle, claim, parts, site);
	objarena_release_many(handle->arena, parts, 1);
	return -EMSGSIZE;
}

static bool take_parts(struct handle *handle, struct claim *claim,
		       const struct objarena_block *parts, ssize_t count)
{
	if (count < 0)
		return raise_error(FOR_TICKET, (int)count);
	claim->standing = parts->flags & OBJARENA_BLOCK_STANDING;
	claim->blocks = make_blocks(handle, parts, (size_t)count);
	return claim->blocks;
}

static PyObject *read_message(struct handle *handle, struct claim *claim,
			      struct objarena_site *site)
{
	struct objarena_block usual[USUAL_PARTS], *parts = usual;
	ssize_t count = peek_message(handle, claim, parts, USUAL_PARTS, site);
	bool taken;

	if (count == -EMSGSIZE) {
		parts = PyMem_New(struct objarena_block, OBJARENA_PARTS_MAX);
		if (!parts)
			return PyErr_NoMemory();
		count = peek_message(handle, claim, parts, OBJARENA_PARTS_MAX, site);
	}
	taken = take_parts(handle, claim, parts, count);
	if (parts != usual)
		PyMem_Free(parts);
	return taken ? unpack(claim->blocks, !claim->standing) : NULL;
}

static PyObject *read_block(struct handle *handle, struct claim *claim, struct objarena_site *site)
{
	struct objarena_block held;
	ssize_t count = objarena_claim_parts_at(handle->arena, &claim->ticket, PEEK, &held, 1,
						site);

	if (!take_parts(handle, claim, &held, count))
		return NULL;
	return Py_NewRef((PyObject *)block_at(claim->blocks, 0));
}

static PyObject *begin(struct handle *handle, PyObject *object,
		       PyObject *(*read)(struct handle *, struct claim *, struct objarena_site *))
{
	struct pending *pending = pending_new(handle, &claim_kind);
	struct claim *claim = pending ? pending->state : NULL;
	PyObject *value = NULL;
	struct caller caller;

	if (!pending)
		return NULL;
	if (read_ticket(object, &claim->ticket) && find_caller(&caller)) {
		value = read(handle, claim, caller.site);
		Py_DECREF(caller.keeper);
	}
	return pending_begun(pending, value);
}

PyObject *handle_begin_claim(struct handle *self, PyObject *object)
{
	return begin(self, object, read_block);
}

PyObject *handle_begin_get(struct handle *self, PyObject *object)
{
	return begin(self, object, read_message);
}

PyObject *handle_get(struct handle *self, PyObject *object)
{
	return commit_now(handle_begin_get(self, object));
}

PyObject *handle_revoke(struct handle *self, PyObject *object)
{
	struct objarena_ticket ticket;
	struct objarena_block first;
	size_t nr_listed = 0;
	struct caller caller;
	bool has_one_part;
	int err;

	if (!read_ticket(object, &ticket) || !find_caller(&caller))
		return NULL;
	has_one_part = objarena_claim_parts_at(self->arena, &ticket, OBJARENA_CLAIM_PEEK, &first, 1,
					       caller.site) == 1;
	Py_DECREF(caller.keeper);
	if (has_one_part)
		WITHOUT_GIL(nr_listed = count_listed(&first)); /* it may be spilled */
	err = objarena_revoke(self->arena, &ticket);
	if (!err)
		revoke_listed(self, &first, nr_listed);
	if (has_one_part)
		objarena_release_many(self->arena, &first, 1);
	return none_or_error(FOR_TICKET, err);
}

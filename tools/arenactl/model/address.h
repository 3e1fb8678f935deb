/* SPDX-License-Identifier: GPL-2.0 */
/* How the command line names an arena: NAME, USER/NAME or id:N. */
#ifndef ARENACTL_MODEL_ADDRESS_H
#define ARENACTL_MODEL_ADDRESS_H

#include "model/ledger.h"

#define ID_PREFIX "id:"

struct address {
	const char *name; /* NULL for id:N */
	uint32_t uid;
	uint64_t id; /* also of a bare number, which is an id if it is nobody's name; or 0 */
};

/* Accepts only decimal digits. */
bool read_decimal(const char *text, uint64_t *number);
bool read_arena_id(const char *text, uint64_t *id);

/* Returns NULL, or what is wrong with @text. */
const char *read_address(const char *text, struct address *address);

/* Returns the one of @arenas that @address means, or NULL. */
const struct arena *match_address(const struct address *address, const struct list *arenas);

#endif

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parts of a message on their way to the module, for a queue or for a ticket. */
#ifndef OA_PARCEL_H
#define OA_PARCEL_H

#include "arena.h"

/* Most messages have no more parts, and for so few neither we nor the module allocate. */
#define OA_FEW_PARTS 8

struct oa_parcel {
	struct objarena *arena;
	const struct objarena_block *parts;
	size_t count;
	struct objarena_ioc_block *names;
	struct objarena_ioc_block few_names[OA_FEW_PARTS];
	/* The module rewrites the flags of @names, so this keeps which of them had ENTER. */
	bool entering[OBJARENA_PARTS_MAX];
	bool enters_kept;
};

/* Checks the caller's @parts. Words a failure to @action them; otherwise free the parcel. */
int oa_parcel_init(struct oa_parcel *parcel, struct objarena *arena,
		   const struct objarena_block *parts, size_t count, const char *action);
void oa_parcel_free(struct oa_parcel *parcel);

/* Fills in the names for one call, and records no sentence. On success, settle after the call. */
int oa_parcel_pack(struct oa_parcel *parcel);
void oa_parcel_settle(struct oa_parcel *parcel, bool taken);

/* Words the failure to @action the parts, and returns the error for the caller. */
int oa_parcel_fail(const struct oa_parcel *parcel, int err, const char *action);

#endif

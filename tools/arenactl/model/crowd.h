/* SPDX-License-Identifier: GPL-2.0 */
/* Sixty workers that hold batches at the same line are one fact, and get one line of a report. */
#ifndef ARENACTL_MODEL_CROWD_H
#define ARENACTL_MODEL_CROWD_H

#include "model/ledger.h"

/* Holdings of one kind, taken at one site on blocks of one site, by clients or by one queue. */
struct crowd {
	struct holding sum; /* with the first of @holders */
	struct list holders;
};

/* Both return a list of struct crowd, the largest first. */
struct list crowds_of_holdings(struct pool *pool, const struct list *holdings);
struct list crowds_of_holds(struct pool *pool, const struct region *region,
			    const struct list *holds);

#endif

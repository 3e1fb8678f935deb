/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The double's ledger: regions, holds, tickets and forks, as <linux/objarena.h> has them. It lives
 * in memory that a process shares with its forks, and the pages are those of one memfd.
 *
 * There is one arena at a time, without queues, pins, spill, quotas or waiting. A client ends only
 * by DETACH, so a process must close the arena before it exits.
 */
#ifndef TESTS_LIB_DOUBLE_LEDGER_H
#define TESTS_LIB_DOUBLE_LEDGER_H

#include <linux/objarena.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>
#include <sys/types.h>

#define SLAB_SPAN (16ULL << 30)
#define SPAN (2 * SLAB_SPAN)
#define UNIT ((uint64_t)OBJARENA_SLAB_ALIGN) /* no two regions share one */

#define MAX_CLIENTS 4096
#define MAX_SITES (1 << 16) /* ever: no id is reused */
#define MAX_HOLDS (1 << 20)

LIST_HEAD(holds, hold);

struct client {
	pid_t pid; /* 0 until it is adopted, and after it has detached */
	struct holds holds;
	struct holds returned; /* its slots that have come back, until COLLECT */
};

struct region {
	uint64_t length; /* of its pages; 0 if no region starts at this unit */
	uint32_t site;
	struct client *owner;
	struct holds holds;
	struct region *around; /* the region that takes this unit, if any */
	bool was_used; /* this unit's pages are no longer zero */
};

struct hold {
	LIST_ENTRY(hold) in_region;
	LIST_ENTRY(hold) in_client;
	struct client *client; /* NULL for a ticket */
	struct hold *next_part; /* of a ticket */
	struct objarena_ioc_block block;
	bool inherited;
	bool standing;
	bool entered_by_owner;
};

struct ledger {
	pthread_mutex_t lock;
	int memfd;
	uint64_t id; /* 0 while there is no arena */
	char name[OBJARENA_NAME_SIZE];
	uint64_t budget, resident, peak;
	uint64_t nr_forgotten_sites;
	uint64_t last_id, nr_calls;
	unsigned int nr_clients, nr_attached, nr_sites, nr_holds;
	struct region *lowest_free[2]; /* by whether it is for a slab */
	struct holds spare_holds;
	struct client clients[MAX_CLIENTS];
	struct objarena_ioc_place sites[MAX_SITES]; /* by id */
	const struct client *forgotten_by[MAX_SITES]; /* the last one to forget it */
	struct region regions[SPAN / UNIT];
	struct hold holds[MAX_HOLDS];
};

/* Set by the first oa_device_open(). Tests may read it under its lock. */
extern struct ledger *ledger;

/* The calls on a client that concern blocks. Under the lock. */
int ledger_call(struct client *client, unsigned int command, void *argument);

void ledger_inherit(struct client *child, const struct client *parent);
void ledger_drop_holds(struct client *client, bool only_inherited);

/* For the end of the arena. */
void ledger_drop_tickets(void);

#endif

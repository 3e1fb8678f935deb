/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The clients of a worker, which its threads share. Neither the number of a descriptor nor the
 * address of a view is ever reused, so a thread that is late reaches nothing else with them.
 */
#ifndef TESTS_FUZZ_CLIENT_H
#define TESTS_FUZZ_CLIENT_H

#include "world.h"

struct range {
	uint64_t offset, length;
};

struct client {
	int fd;
	uint64_t arena, span;
	char *shared_view, *private_view; /* NULL if they could not be mapped */
	atomic_bool ready, ended, closed;
	atomic_int heir; /* a descriptor from FORK, or 0 */

	POOL(uint32_t, 4) sites;
	POOL(uint64_t, 3) queues;
	POOL(struct objarena_ioc_block, 32) blocks;
	POOL(struct objarena_ioc_block, 4) slabs;
	POOL(struct range, 8) pins;
};

/* Takes over @fd. The client knows what @parent does, if one is given. */
void client_add(int fd, const struct client *parent);
void client_close(struct client *client);

/* Nearly always one that is thought to be attached. NULL if there is none. */
struct client *some_client(void);

bool clients_used_up(void);

/* For a forked child, whose threads have gone. Returns the copy of @kept, which is all that is left. */
struct client *clients_forget_but(const struct client *kept);

void remember_block(struct client *client, struct objarena_ioc_block block);
void forget_block(struct client *client, struct objarena_ioc_block block);

/* A name for one of its holds; or, if it @may_enter, at times for a slot of one of its slabs. */
struct objarena_ioc_block some_block(struct client *client, bool may_enter);
void some_parts(struct client *client, struct objarena_ioc_block *blocks, uint32_t count);

/* Within @block. It is empty only if that is, or by a rare chance. */
struct range some_range(struct objarena_ioc_block block);

struct objarena_ioc_wait some_wait(void);

#endif

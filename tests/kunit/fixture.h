/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_KUNIT_FIXTURE_H
#define OBJARENA_KUNIT_FIXTURE_H

#include "arena.h"
#include "client.h"
#include "region.h"

#include <kunit/test.h>

#define FIXTURE_BUDGET_PAGES 256
#define FIXTURE_CLIENTS 2
#define FIXTURE_SITES 2

/* An arena outside the registry, with clients that know the same sites. */
struct fixture {
	struct oa_arena *arena;
	struct oa_client *clients[FIXTURE_CLIENTS];
	u32 sites[FIXTURE_SITES];
};

int fixture_init(struct kunit *test);
void fixture_exit(struct kunit *test);

/* Clients and sites go by their index. Each call takes the lock itself, so that an assertion may fail. */
long fixture_call(struct kunit *test, int client, long (*run)(struct oa_client *, void *),
		  void *argument);
struct objarena_ioc_block fixture_alloc(struct kunit *test, int client, int site, u64 bytes,
					u32 flags);
int fixture_release(struct kunit *test, int client, struct objarena_ioc_block *block);
struct objarena_ioc_ticket fixture_share(struct kunit *test, int client,
					 struct objarena_ioc_block block, u32 flags);
int fixture_claim(struct kunit *test, int client, struct objarena_ioc_ticket ticket,
		  struct objarena_ioc_block *block);
int fixture_pin(struct kunit *test, int client, u64 offset, unsigned long first, unsigned long end);
int fixture_unpin(struct kunit *test, int client, u64 offset, unsigned long first,
		  unsigned long end);
void fixture_end_client(struct kunit *test, int client);

/* NULL unless a live region is at @offset. */
struct oa_region *fixture_region(struct kunit *test, u64 offset);

static inline struct oa_arena *fixture_arena(struct kunit *test)
{
	return ((struct fixture *)test->priv)->arena;
}

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* The arena of a case. */
#ifndef TESTS_SYSTEM_SUPPORT_ARENA_H
#define TESTS_SYSTEM_SUPPORT_ARENA_H

#include <objarena.h>

/* A name that no other case uses. Children get the same one, if the parent asked first. */
const char *case_name(void);

/* Opens the arena of that name. The arguments are fields of struct objarena_options. */
#define open_arena(...)                                                                         \
	MUST(objarena_open(case_name(),                                                         \
			   &(struct objarena_options){ .size = sizeof(struct objarena_options), \
						       __VA_ARGS__ }))

struct objarena_info info_of(struct objarena *arena);
uint64_t id_of(struct objarena *arena);

/* Resident, less warm. */
uint64_t in_use(struct objarena *arena);

/* Whether the calling user can see that arena. */
bool arena_exists(uint64_t arena_id);

/* A new block, made at the caller's line and filled with the pattern of @seed. */
#define alloc_filled(arena, size, seed) alloc_filled_at(arena, size, seed, OBJARENA_HERE)
void *alloc_filled_at(struct objarena *arena, size_t size, uint64_t seed,
		      struct objarena_site *site);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* A snapshot of one store with one site, which a test changes between the moments of a history. */
#ifndef TESTS_LEAKS_STAGE_H
#define TESTS_LEAKS_STAGE_H

#include "base/clock.h"
#include "watch/recording.h"
#include "watch/verdict.h"

#define MEBI (UINT64_C(1) << 20)
#define SECONDS(count) ((uint64_t)((count) * (double)NS_PER_SECOND))

struct stage {
	struct pool pool;
	struct history history;
	struct rules rules;
	struct recorder *recorder; /* may be NULL */

	struct snapshot snapshot;
	struct store store;
	struct tally tally;
	struct party owner;
	struct keeper keeper; /* of the tally, once stage_keep() was called */
};

/* train.py:41, of a process 41, under a budget of 1 TiB. */
struct stage *stage_new(enum store_kind kind);
void stage_free(struct stage *stage);

void stage_keep(struct stage *stage, enum keeper_kind kind);

/* Another site of the store, with the same owner; and another owner of the first site. */
struct tally *stage_add_tally(struct stage *stage, uint32_t line, uint64_t bytes);
struct party *stage_add_owner(struct stage *stage, uint32_t pid);

/* Has the owner keep @bytes, in blocks of 1 MiB that were never freed or touched since time 0. */
void stage_hoard(struct stage *stage, double seconds, uint64_t bytes);

/* Adds the snapshot as it is now, with the totals that follow from its parts. */
void stage_shoot(struct stage *stage, double seconds);

/* Both of those, four times a second, with @rate bytes for each second since time 0. */
void stage_grow(struct stage *stage, double from, double to, uint64_t rate);

/* All that `leaks --all` prints, as JSON and as text. The caller frees it. */
char *verdicts_of(const struct history *history);

/* The gravest. */
const struct verdict *stage_verdict(struct stage *stage);

#endif

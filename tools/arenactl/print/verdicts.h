/* SPDX-License-Identifier: GPL-2.0 */
/* Verdicts in words. The strings are those of print/text.h, and are escaped already. */
#ifndef ARENACTL_PRINT_VERDICTS_H
#define ARENACTL_PRINT_VERDICTS_H

#include "print/json.h"
#include "print/names.h"
#include "print/screen.h"
#include "watch/outcome.h"

/* For options, JSON and labels: "too_early", "heap", "budget", "pending_task" */
extern const struct names verdict_names, store_names, limit_kind_names, keeper_names, ground_names;

/* "leak", "growing, in use", "too early to say" */
const char *describe_verdict(enum verdict_kind kind);

/* "arena train", "heap of python3 train.py (run 41)" */
const char *describe_store(const struct store *store);

/* The same, with the name cut so that all has about @width columns. */
const char *describe_store_briefly(const struct store *store, size_t width);

/* "learner (pid 41, dead)" */
const char *describe_party(const struct party *party);

/* One as above; more as "4 x sampler" or "4 processes". */
const char *describe_parties(const struct list *parties);

/* "held by learner (pid 41) at train.py:88", "kept by Env.history: list, 4,100 items" */
const char *describe_keeper(const struct keeper *keeper);

/* "the budget (4 GiB)" */
const char *describe_limit(const struct limit *limit);

/* "grew steadily for 30s; none of its older blocks was touched again" */
const char *describe_grounds(const struct verdict *verdict);

/* "+5.2 MiB/s, fills the budget (4 GiB) in 12m", or "" if it does not grow */
const char *describe_growth(const struct verdict *verdict);

/* What to do, as a sentence; and the shell command that takes the memory back. Each may be "". */
const char *describe_advice(const struct verdict *verdict);
const char *describe_remedy(const struct verdict *verdict);

/* "no leak found", "1 leak, 2 sites growing", "not seen whole: no process was tracked" */
const char *describe_outcome(const struct outcome *outcome);

#define USUAL_VERDICTS 5 /* for @most, without --all */

/* Prints every leak and backlog, and of the other verdicts enough to make @most in all. */
void print_verdicts(const struct screen *screen, const struct history *history,
		    const struct list *verdicts, size_t most);
void print_verdicts_json(FILE *stream, const struct history *history, const struct list *verdicts);
void verdicts_fields(json *report, const struct history *history, const struct list *verdicts);

#endif

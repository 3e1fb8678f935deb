/* SPDX-License-Identifier: GPL-2.0 */
/* For cases in the guest, which are themselves the job that arenactl looks at. */
#ifndef TESTS_ARENACTL_SCENE_H
#define TESTS_ARENACTL_SCENE_H

#include "expect.h"
#include "report.h"
#include "sample.h"

#define USER 65534 /* nobody */
#define OTHER_USER 1 /* daemon */

/* Each case is USER, in a scratch directory and in an IPC namespace where it sees no other's arena. */
#define SCENE(name) TEST(name, .setup = enter_scene)
void enter_scene(void);

/* Takes this uid, and the gid of the same number. It can always change back. */
void become(uid_t uid);

/* The arena "train", of 256 MiB, in which this process is the client "learner". */
extern struct objarena *train;
void open_train(void);
struct objarena *open_named(const char *name, uint64_t budget);

/* A site in the function "step". */
struct objarena_site *at(const char *file, unsigned int line);

/* A filled block. */
char *make_in(struct objarena *arena, size_t size, struct objarena_site *site);
#define make(size, file, line) make_in(train, size, at(file, line))

/* A filled block of train's that only a ticket holds. */
struct objarena_ticket make_orphan(size_t size, const char *file, unsigned int line);

/* Forks a client of train with no inherited holds. Returns when it has run @work; it then stops. */
pid_t start_client(const char *label, void (*work)(void));

/* Leaves a page in a pipe, whose descriptor it returns. */
int keep_in_pipe(void *page);

/* Replaces train's spill file by one that the caller can reach. */
int take_spill_file(void);

/* The arena's part of `stat --json`. */
json_object *stat_of(const char *arena);

/* The id of the only region of train that @selector chooses. */
long region_of(const char *selector);

#endif

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Making the child of a fork a client of its own, which holds what its parent held. */
#ifndef OA_FORK_H
#define OA_FORK_H

struct objarena;

/* Installs the fork handlers, once. Call it before anything that can take the lock. */
int oa_fork_watch(void);

/* Sets a descriptor aside for a fork that finds none free, if it can. Under the lock of open.c. */
void oa_fork_reserve_descriptor(struct objarena *arena);

#endif

/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Making the child of a fork a client of its own, which holds what its parent held. */
#ifndef OA_FORK_H
#define OA_FORK_H

/* Installs the fork handlers, once. Call it before anything that can take the lock. */
int oa_fork_watch(void);

#endif

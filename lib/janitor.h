/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The janitor: a thread that gives back what quiet threads have cached. It runs only while there may
 * be some, so a process that allocates no small blocks, or that has been quiet a while, has none.
 */
#ifndef OA_JANITOR_H
#define OA_JANITOR_H

/* Call this after making oa_reclaim_is_pending() true. Outside the lock and sections. */
void oa_janitor_wake(void);

/* In the child of a fork, which has no other thread. */
void oa_janitor_forget(void);

#endif

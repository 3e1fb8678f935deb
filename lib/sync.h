/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * How threads keep out of each other's way.
 *
 * One lock guards all that changes rarely. What is read without it (the slab table, the sites, a
 * thread's own heap) is read in an RCU read section, which neither blocks nor takes the lock.
 * Whoever holds the lock can therefore pause a heap or an arena by setting a flag that sections
 * test, and then waiting for a grace period. A paused thread waits by taking the lock.
 *
 * The order is: the lock of open.c, then this lock, then read sections.
 *
 * The flavour is liburcu's "bulletproof", the only one that supports fork.
 */
#ifndef OA_SYNC_H
#define OA_SYNC_H

#define _LGPL_SOURCE /* inline read sections */

#include <stdatomic.h>
#include <stdbool.h>
#include <urcu/urcu-bp.h>

#define oa_likely(condition) __builtin_expect(!!(condition), 1)
#define oa_unlikely(condition) __builtin_expect(!!(condition), 0)

#define OA_CACHE_LINE 64

#define oa_load_relaxed(object) atomic_load_explicit(object, memory_order_relaxed)
#define oa_load_acquire(object) atomic_load_explicit(object, memory_order_acquire)
#define oa_store_relaxed(object, value) atomic_store_explicit(object, value, memory_order_relaxed)
#define oa_store_release(object, value) atomic_store_explicit(object, value, memory_order_release)

/* ThreadSanitizer cannot see that a grace period comes after the sections that it waited for. */
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define oa_annotate_section_end() __tsan_release(&urcu_bp_gp)
#define oa_annotate_grace_period() __tsan_acquire(&urcu_bp_gp)
#else
#define oa_annotate_section_end() ((void)0)
#define oa_annotate_grace_period() ((void)0)
#endif

/* Also makes the thread known to liburcu, and holds off its cancellation. */
void oa_lock(void);
void oa_unlock(void);

void oa_wait_for_lock(void);

static inline void oa_read_lock(void)
{
	while (oa_unlikely(!URCU_TLS(urcu_bp_reader)))
		oa_wait_for_lock();
	urcu_bp_read_lock();
}

static inline void oa_read_unlock(void)
{
	oa_annotate_section_end();
	urcu_bp_read_unlock();
}

/* Whether the fast paths' sections, which are liburcu's without the fences, protect anything. */
static inline bool oa_quick_sections_work(void)
{
	return urcu_bp_has_sys_membarrier;
}

/* Begins none, and returns NULL, in a thread that is new to liburcu or in a section already. */
static inline struct urcu_bp_reader *oa_quick_read_lock(void)
{
	struct urcu_bp_reader *reader = URCU_TLS(urcu_bp_reader);

	if (oa_unlikely(!reader || (reader->ctr & URCU_BP_GP_CTR_NEST_MASK)))
		return NULL;
	_CMM_STORE_SHARED(reader->ctr, _CMM_LOAD_SHARED(urcu_bp_gp.ctr));
	cmm_barrier();
	return reader;
}

static inline void oa_quick_read_unlock(struct urcu_bp_reader *reader)
{
	oa_annotate_section_end();
	cmm_barrier();
	_CMM_STORE_SHARED(reader->ctr, 0);
}

/* Waits for every read section that has begun. */
void oa_synchronize(void);

/* For the destructor of the thread's key. Returns false if that must run once more. */
bool oa_sync_thread_exits(void);

/* These go around a fork, under the lock. Signals are blocked between them. */
void oa_sync_before_fork(void);
void oa_sync_after_fork_in_parent(void);
void oa_sync_after_fork_in_child(void);

#endif

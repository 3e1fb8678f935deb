/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_USER_H
#define OBJARENA_USER_H

#include "base.h"

#include <linux/ratelimit.h>
#include <linux/uidgid.h>
#include <linux/wait.h>

/* What a module parameter limits for each user, apart from resident pages. */
enum oa_resource {
	OA_ARENAS,
	OA_CLIENTS,
	OA_SITES,
	OA_TEXT_BYTES,
	OA_HOLDS, /* with tickets, messages and pins */
	OA_TICKETS,
	OA_QUEUES,
	OA_RECORD_BYTES, /* of the ledger's other records; the limit is on all of the ledger */
	OA_NR_RESOURCES,
};

/* The sums over one user's arenas, whoever made the calls. */
struct oa_user {
	struct hlist_node link;
	refcount_t refs;
	kuid_t uid;
	/* For errands and the end of arenas, which wait for their lock. */
	struct workqueue_struct *workqueue;
	struct ratelimit_state reclaim_waits;
	atomic_long_t used[OA_NR_RESOURCES];
	atomic_long_t resident;
	atomic_t ending; /* arenas that have ended, and not yet wound down */
	wait_queue_head_t wound_down;
};

/* An arena's part of those sums, under its lock. */
struct oa_account {
	struct oa_user *user; /* constant */
	unsigned long used[OA_NR_RESOURCES];
	unsigned long resident;
};

int oa_account_open(struct oa_account *account);
void oa_account_end(struct oa_account *account);
void oa_account_wound_down(struct oa_account *account);
void oa_account_close(struct oa_account *account);

/* Past a limit, these three give an error that names it, for oa_limit_errno() to translate. */
int oa_account_check(const struct oa_account *account, enum oa_resource resource);
int oa_account_take(struct oa_account *account, enum oa_resource resource, unsigned long count);
void *oa_account_zalloc(struct oa_account *account, enum oa_resource resource, size_t size);

void oa_account_free(struct oa_account *account, enum oa_resource resource, void *object);

/* For what cannot be refused by itself. It counts when the next thing is asked for. */
static inline void oa_account_add(struct oa_account *account, enum oa_resource resource,
				  unsigned long count)
{
	account->used[resource] += count;
	atomic_long_add(count, &account->user->used[resource]);
}

static inline void oa_account_give(struct oa_account *account, enum oa_resource resource,
				   unsigned long count)
{
	account->used[resource] -= count;
	atomic_long_sub(count, &account->user->used[resource]);
}

static inline void oa_account_set_resident(struct oa_account *account, unsigned long pages)
{
	if (pages == account->resident)
		return;
	atomic_long_add(pages - account->resident, &account->user->resident);
	account->resident = pages;
}

long oa_account_excess(const struct oa_account *account, unsigned long resident, unsigned long more,
		       struct objarena_ioc_refusal *refusal);
bool oa_account_try_resident(struct oa_account *account, unsigned long pages);

long oa_limit_errno(long result, int *exceeded);
long oa_ioctl_exceeded(int exceeded, void __user *pointer);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_CLIENT_H
#define OBJARENA_CLIENT_H

#include "holding.h"
#include "lifeline.h"

#include <linux/sched.h>
#include <linux/xarray.h>

struct oa_client {
	struct oa_holder holder;
	struct mm_struct
		*mm; /* NULL until a fork's child adopts the client; stale once it has ended */
	struct rb_node mm_node; /* in the arena, from when it has @mm until it ends */
	bool guarded; /* the mappings of its file serve only clients */
	struct oa_lifeline lifeline;
	struct oa_errand closing; /* of its file */
	struct pid *pid;
	kuid_t uid;
	struct oa_cgroup *cgroup; /* as of its last allocation */
	char comm[OBJARENA_COMM_SIZE];
	char label[OBJARENA_LABEL_SIZE];

	struct xarray sites; /* by id */
	unsigned long site_bytes; /* of that table's nodes */
	struct rb_root lines;
	unsigned long owned; /* pages, for its quota */
	struct list_head returned; /* slots to collect */
	struct list_head members; /* of queues */
	struct list_head tethered; /* tickets that end with it */
	bool ended; /* it is gone, and has given back all that it had */
	int exceeded; /* for oa_limit_errno(), under no lock */
};

static inline struct oa_client *oa_to_client(struct oa_holder *holder)
{
	return container_of(holder, struct oa_client, holder);
}

/* The client may forget the site once the lock is dropped. */
static inline struct oa_site *oa_client_site(struct oa_client *client, u32 id)
{
	return xa_load(&client->sites, id);
}

static inline bool oa_client_is_caller(const struct oa_client *client)
{
	return !READ_ONCE(client->holder.gone) && current->mm &&
	       READ_ONCE(client->mm) == current->mm;
}

struct oa_client *oa_client_new(struct oa_arena *arena);
int oa_client_attach(struct oa_arena *arena);
int oa_client_add_site(struct oa_client *client, struct objarena_ioc_site *call, const char *stack);
bool oa_client_serves(const struct oa_client *client, const struct mm_struct *mm);
int oa_client_end(struct oa_client *client, bool died);
void oa_client_close(struct oa_client *client);

long oa_ioctl_info(struct oa_client *client, void *argument);
long oa_ioctl_label(struct oa_client *client, void *argument);
long oa_ioctl_forget_site(struct oa_client *client, void *argument);
long oa_ioctl_detach(struct oa_client *client, void *argument);
long oa_ioctl_guard(struct oa_client *client, void *argument);
long oa_ioctl_fork(struct oa_client *client, void *argument);
long oa_ioctl_adopt(struct oa_client *client, void *argument);
long oa_ioctl_drop_inherited(struct oa_client *client, void *argument);

#endif

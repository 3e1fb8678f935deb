// SPDX-License-Identifier: GPL-2.0
/* The life of a client: attached, forked and ended. All of it runs under the arena's lock. */

#include "client.h"
#include "access.h"
#include "arena.h"
#include "cgroup.h"
#include "hold.h"
#include "ioctl.h"
#include "pagecache.h"
#include "queue.h"
#include "site.h"
#include "ticket.h"
#include "wait.h"

#include <linux/cred.h>
#include <linux/file.h>

static void free_client(struct oa_holder *holder)
{
	struct oa_client *client = oa_to_client(holder);

	oa_cgroup_put(client->cgroup);
	put_pid(client->pid);
	kfree(client);
}

static int identify_caller(struct oa_client *client)
{
	struct oa_cgroup *cgroup = oa_cgroup_current(client->holder.arena, client->cgroup);

	if (!cgroup)
		return -ENOMEM;
	oa_cgroup_put(client->cgroup);
	client->cgroup = cgroup;
	put_pid(client->pid);
	client->pid = get_pid(task_tgid(current));
	client->uid = current_euid();
	get_task_comm(client->comm, current->group_leader);
	return 0;
}

static int compare_mm(const void *mm, const struct rb_node *node)
{
	return oa_compare(mm, (const void *)rb_entry(node, struct oa_client, mm_node)->mm);
}

static bool mm_less(struct rb_node *a, const struct rb_node *b)
{
	return compare_mm(rb_entry(a, struct oa_client, mm_node)->mm, b) < 0;
}

static void tie_to_caller(struct oa_client *client)
{
	oa_lifeline_tie(client);
	rb_add(&client->mm_node, &client->holder.arena->clients_by_mm, mm_less);
}

/* Whether a mapping of @client's file, which a fork may have copied to @mm, gets pages there. */
bool oa_client_serves(const struct oa_client *client, const struct mm_struct *mm)
{
	struct oa_arena *arena = client->holder.arena;

	lockdep_assert_held(&arena->lock);
	return !client->guarded || rb_find(mm, &arena->clients_by_mm, compare_mm);
}

static void log_death(struct oa_client *client)
{
	struct oa_event_facts facts = { .kind = OBJARENA_EVENT_DEATH, .holder = &client->holder };
	struct oa_holding *holding;

	oa_for_each_holding(&client->holder, holding) {
		if (!oa_kind_is_clients(holding->kind))
			continue;
		facts.count += holding->count;
		facts.bytes += holding->bytes;
	}
	oa_event_log(client->holder.arena, &facts);
}

static void begin_end(struct oa_client *client, bool died)
{
	struct oa_arena *arena = client->holder.arena;
	int line;

	if (died)
		log_death(client);
	if (!RB_EMPTY_NODE(&client->mm_node))
		rb_erase(&client->mm_node, &arena->clients_by_mm);
	oa_holder_end(&client->holder);
	oa_members_leave_all(client);
	for (line = 0; line < OA_NR_LINES; line++)
		oa_wake_all(&arena->room_lines[line]);
}

static void finish_end(struct oa_client *client)
{
	struct oa_arena *arena = client->holder.arena;
	struct oa_site *site;
	unsigned long id;

	client->ended = true;
	oa_lines_prune(client);
	xa_for_each(&client->sites, id, site) {
		oa_site_put(arena, site);
		cond_resched();
	}
	xa_destroy(&client->sites);
	oa_account_give(&arena->account, OA_RECORD_BYTES, client->site_bytes);
	oa_account_give(&arena->account, OA_CLIENTS, 1);
	oa_arena_unuse(arena);
}

/*
 * Drops the lock now and then. The caller has a reference to the client. After -EINTR, an errand must
 * call it again.
 */
int oa_client_end(struct oa_client *client, bool died)
{
	lockdep_assert_held(&client->holder.arena->lock);
	if (!client->holder.gone)
		begin_end(client, died);
	if (oa_holds_drop_all(&client->holder, OBJARENA_HOLD_CLIENT) ||
	    oa_holds_drop_all(&client->holder, OBJARENA_HOLD_INHERITED) ||
	    oa_tickets_drop_tethered(client))
		return -EINTR;
	if (!client->ended)
		finish_end(client);
	return 0;
}

/* For a client that was never tied to an address space, and the reference that it was made with. */
static void discard_client(struct oa_arena *arena, void *object)
{
	struct oa_client *client = object;

	if (oa_client_end(client, false))
		oa_errand_undo(arena, discard_client, client);
	else
		oa_holder_put(&client->holder);
}

/* Has no identity or descriptor yet. It is undone by oa_client_end() and oa_holder_put(). */
struct oa_client *oa_client_new(struct oa_arena *arena)
{
	struct oa_client *client = oa_account_zalloc(&arena->account, OA_CLIENTS, sizeof(*client));

	if (IS_ERR(client))
		return client;
	oa_holder_init(&client->holder, arena, free_client);
	RB_CLEAR_NODE(&client->mm_node);
	INIT_LIST_HEAD(&client->lifeline.link);
	xa_init_flags(&client->sites, XA_FLAGS_ACCOUNT);
	INIT_LIST_HEAD(&client->returned);
	INIT_LIST_HEAD(&client->members);
	INIT_LIST_HEAD(&client->tethered);
	arena->users++;
	return client;
}

/* The memory that the table of sites needs for @id alone, which is not in it. */
static size_t bytes_for_site(struct oa_client *client, unsigned long id)
{
	unsigned long first = round_down(id, XA_CHUNK_SIZE);

	if (xa_find(&client->sites, &first, id | XA_CHUNK_MASK, XA_PRESENT))
		return 0;
	return sizeof(struct xa_node);
}

/* Takes over the reference to @site. */
static int remember_site(struct oa_client *client, struct oa_site *site)
{
	size_t bytes = bytes_for_site(client, site->id);
	int err = xa_insert(&client->sites, site->id, site, OA_GFP);

	if (err) {
		oa_site_put(client->holder.arena, site);
		return err == -EBUSY ? 0 : err;
	}
	client->site_bytes += bytes;
	oa_account_add(&client->holder.arena->account, OA_RECORD_BYTES, bytes);
	return 0;
}

static int inherit(struct oa_client *child, struct oa_client *parent)
{
	struct oa_site *site;
	unsigned long id;
	int err;

	child->guarded = parent->guarded;
	memcpy(child->label, parent->label, sizeof(child->label));
	xa_for_each(&parent->sites, id, site) {
		err = remember_site(child, oa_site_get(site));
		if (err)
			return err;
		cond_resched();
	}
	return oa_members_inherit(child, parent) ?:
						   oa_holds_inherit(&child->holder, &parent->holder);
}

/* Returns the descriptor of a new client: the caller itself, or else the child of @parent. */
static int open_client(struct oa_arena *arena, struct oa_client *parent)
{
	int err, fd = get_unused_fd_flags(O_CLOEXEC);
	struct oa_client *client;
	struct file *file;

	if (fd < 0)
		return fd;
	client = oa_client_new(arena);
	if (IS_ERR(client)) {
		err = PTR_ERR(client);
		goto put_fd;
	}
	err = identify_caller(client);
	if (!err && parent)
		err = inherit(client, parent);
	if (err)
		goto end_client;
	file = oa_pagecache_open(arena, &oa_client_operations);
	if (IS_ERR(file)) {
		err = PTR_ERR(file);
		goto end_client;
	}

	file->private_data = client;
	oa_arena_get(arena);
	if (!parent)
		tie_to_caller(client);
	fd_install(fd, file);
	return fd;

end_client:
	discard_client(arena, client);
put_fd:
	put_unused_fd(fd);
	return err;
}

int oa_client_attach(struct oa_arena *arena)
{
	return open_client(arena, NULL);
}

long oa_ioctl_guard(struct oa_client *client, void *argument)
{
	client->guarded = true;
	return 0;
}

long oa_ioctl_fork(struct oa_client *client, void *argument)
{
	return open_client(client->holder.arena, client);
}

long oa_ioctl_adopt(struct oa_client *client, void *argument)
{
	int err;

	if (client->holder.gone)
		return -ENOTCONN;
	if (client->mm)
		return -EBUSY;
	if (!uid_eq(current_euid(), client->uid) &&
	    oa_access(client->holder.arena) != OA_ACCESS_ATTACH)
		return -EACCES;
	err = identify_caller(client);
	if (!err)
		tie_to_caller(client);
	return err;
}

/* The last descriptor and mapping have gone, with their reference. */
void oa_client_close(struct oa_client *client)
{
	if (!client->mm) {
		discard_client(client->holder.arena, client);
		return;
	}
	oa_lifeline_cut(client);
	oa_holder_put(&client->holder);
}

long oa_ioctl_detach(struct oa_client *client, void *argument)
{
	int err = oa_client_end(client, false);

	oa_lifeline_cut(client);
	return err;
}

long oa_ioctl_drop_inherited(struct oa_client *client, void *argument)
{
	return oa_holds_drop_all(&client->holder, OBJARENA_HOLD_INHERITED);
}

int oa_client_add_site(struct oa_client *client, struct objarena_ioc_site *call, const char *stack)
{
	struct oa_site *site = oa_site_intern(client->holder.arena, call, stack);
	u32 id;
	int err;

	if (IS_ERR(site))
		return PTR_ERR(site);
	id = site->id;
	err = remember_site(client, site);
	if (!err)
		call->id = id;
	return err;
}

long oa_ioctl_forget_site(struct oa_client *client, void *argument)
{
	struct objarena_ioc_forget_site *call = argument;
	struct oa_site *site;
	size_t bytes;

	if (call->reserved)
		return -EINVAL;
	site = xa_erase(&client->sites, call->id);
	if (!site)
		return -ESTALE;
	bytes = bytes_for_site(client, site->id);
	client->site_bytes -= bytes;
	oa_account_give(&client->holder.arena->account, OA_RECORD_BYTES, bytes);
	oa_lines_prune_site(client, site);
	oa_holdings_prune_origin(site);
	oa_site_put(client->holder.arena, site);
	return 0;
}

long oa_ioctl_label(struct oa_client *client, void *argument)
{
	struct objarena_ioc_label *call = argument;

	if (!oa_terminated(call->label))
		return -EINVAL;
	strscpy_pad(client->label, call->label, sizeof(client->label));
	return 0;
}

long oa_ioctl_info(struct oa_client *client, void *argument)
{
	struct oa_arena *arena = client->holder.arena;
	struct objarena_ioc_info *call = argument;

	call->arena = arena->id;
	call->client = client->holder.id;
	call->span = oa_bytes(arena->span);
	call->slab_span = oa_bytes(arena->zones[OA_ZONE_SLAB].end);
	call->budget = oa_bytes(arena->budget);
	call->resident = oa_bytes(oa_arena_resident(arena));
	call->warm = oa_bytes(arena->warm);
	call->spilled = oa_bytes(arena->totals.spilled);
	call->pinned = oa_bytes(arena->totals.pinned);
	call->peak = oa_bytes(arena->peak);
	call->wait_timeout_ms = arena->wait_timeout_ms;
	call->when_full = arena->when_full;
	call->uid = from_kuid_munged(current_user_ns(), arena->uid);
	memcpy(call->name, arena->name, sizeof(call->name));
	return 0;
}

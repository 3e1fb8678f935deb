// SPDX-License-Identifier: LGPL-2.1-or-later
#include "open.h"

#include <pthread.h>

#include "arena.h"
#include "conflict.h"
#include "create.h"
#include "error.h"
#include "fork.h"
#include "opening.h"

/* An arena can appear or end between any two calls, but not this often in a row. */
#define MAX_RACES 32

static pthread_mutex_t open_lock = PTHREAD_MUTEX_INITIALIZER;
static int holder_cancel_state;

void oa_open_lock(void)
{
	pthread_mutex_lock(&open_lock);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &holder_cancel_state);
}

void oa_open_unlock(void)
{
	int cancel_state = holder_cancel_state;

	pthread_mutex_unlock(&open_lock);
	pthread_setcancelstate(cancel_state, NULL);
}

static int open_device(struct oa_opening *opening)
{
	int err = opening->device = oa_device_open();

	if (err == -ENOENT || err == -ENODEV || err == -ENXIO)
		return oa_refuse_open(
			opening, -ENODEV,
			"the module is not loaded (try 'modprobe objarena'; a container also needs " OBJARENA_DEVICE
			" passed in)");
	if (err == -EACCES || err == -EPERM)
		return oa_refuse_open(
			opening, err,
			"you may not use " OBJARENA_DEVICE
			" (join the group that owns it, or allow the device in the container)");
	return err < 0 ? oa_refuse_open_because(opening, err) : 0;
}

static struct objarena *already_open(uint64_t id)
{
	struct objarena *arena;

	cds_list_for_each_entry(arena, &oa_arenas, node)
		if (arena->id == id && !arena->lost)
			return arena;
	return NULL;
}

static int check_settings(const struct oa_opening *opening,
			  const struct objarena_ioc_address *address)
{
	struct objarena_ioc_settings given = oa_given_settings(&opening->options);
	char conflicts[OA_CONFLICT_SIZE];
	int result = oa_find_conflicts(conflicts, opening->device, address, &given,
				       opening->options.spill_dir);

	if (result > 0)
		return oa_fail(
			-EEXIST,
			"cannot open arena %s: it exists, and %s (leave out what differs, choose another name, or change the arena with 'arenactl set')",
			opening->name, conflicts);
	if (result == -ESTALE || result == -ENOENT)
		return -EAGAIN;
	/* An older module cannot tell. */
	return !result || result == -ENOTTY ? 0 : oa_refuse_open_because(opening, result);
}

static int attach_or_create(const struct oa_opening *opening, struct objarena **arena)
{
	struct objarena_ioc_address address = opening->address;
	int result = oa_opening_call(opening, &address, OBJARENA_IOC_OPEN_NO_ATTACH, NULL);

	if (result == -ENOENT && opening->may_create) {
		result = oa_create(opening);
	} else if (result == -ENOENT || result == -ESTALE) {
		return oa_refuse_open(opening, result,
				      "there is none that you may read (see 'arenactl stat')");
	} else if (result < 0) {
		return oa_refuse_open_because(opening, result);
	} else if (opening->options.flags & OBJARENA_OPEN_EXCLUSIVE) {
		return oa_refuse_open(
			opening, -EEXIST,
			"it exists already (choose another name, or 'arenactl destroy' it)");
	} else {
		result = check_settings(opening, &address);
		if (result)
			return result;
		*arena = already_open(address.id);
		if (*arena)
			return 0;
		result = oa_opening_call(opening, &address, 0, NULL);
		if (result < 0)
			return result == -ESTALE || result == -ENOENT ?
				       -EAGAIN :
				       oa_refuse_open_because(opening, result);
	}
	return result < 0 ? result : oa_arena_new(result, arena);
}

static int open_locked(struct oa_opening *opening, struct objarena **arena)
{
	int err = open_device(opening), races = 0;

	if (err)
		return err;
	do
		err = attach_or_create(opening, arena);
	while (err == -EAGAIN && ++races < MAX_RACES);
	oa_device_close(opening->device);

	if (err == -EAGAIN)
		return oa_refuse_open(
			opening, -EACCES,
			"it exists, but its mode hides it from you (try 'arenactl set --mode')");
	if (err)
		return err;
	(*arena)->opens++;
	oa_fork_reserve_descriptor(*arena);
	return 0;
}

struct objarena *objarena_open(const char *name, const struct objarena_options *options)
{
	struct oa_opening opening = { 0 };
	struct objarena *arena = NULL;
	int err = oa_opening_read(&opening, name, options);

	if (!err)
		err = oa_fork_watch();
	if (err)
		return oa_null(err);

	oa_open_lock();
	err = open_locked(&opening, &arena);
	oa_open_unlock();
	if (!err && opening.options.label) {
		err = objarena_set_label(arena, opening.options.label);
		if (err)
			objarena_close(arena);
	}
	return err ? oa_null(err) : arena;
}

void objarena_close(struct objarena *arena)
{
	if (!arena)
		return;
	oa_open_lock();
	if (!--arena->opens)
		oa_arena_free(arena);
	oa_open_unlock();
}

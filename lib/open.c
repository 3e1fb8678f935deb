// SPDX-License-Identifier: LGPL-2.1-or-later
#include "open.h"

#include <inttypes.h>
#include <pthread.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "arena.h"
#include "error.h"
#include "fork.h"
#include "sized.h"
#include "spill_file.h"
#include "units.h"

#define OPEN_FLAGS (OBJARENA_OPEN_EXISTING | OBJARENA_OPEN_EXCLUSIVE | OBJARENA_OPEN_NO_SPILL)

/* An arena can appear or end between any two calls, but not this often in a row. */
#define MAX_RACES 32

/* Within this file, a step that fails with -EAGAIN lost such a race, and recorded no sentence. */
struct opening {
	struct objarena_options options;
	struct objarena_ioc_address address;
	char name[512]; /* for messages */
	bool may_create;
	int device;
};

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

static int refuse(const struct opening *opening, int err, const char *reason)
{
	return oa_fail(err, "cannot open arena %s: %s", opening->name, reason);
}

static int refuse_because(const struct opening *opening, int err)
{
	if (err == -EACCES)
		return refuse(
			opening, err,
			"its mode does not let you write (ask its owner for 'arenactl set --mode')");
	return oa_fail_because(err, "cannot open arena %s", opening->name);
}

static bool find_user(const char *text, size_t length, uint32_t *uid)
{
	char name[256], strings[4096];
	struct passwd entry, *found = NULL;
	unsigned long long number;

	if (!length || length >= sizeof(name))
		return false;
	*(char *)mempcpy(name, text, length) = '\0';
	if (!getpwnam_r(name, &entry, strings, sizeof(strings), &found) && found) {
		*uid = found->pw_uid;
		return true;
	}
	number = strtoull(name, NULL, 10);
	*uid = (uint32_t)number;
	return strspn(name, "0123456789") == length && number < OBJARENA_IOC_UID_SELF;
}

static int read_name(struct opening *opening, const char *name)
{
	struct objarena_ioc_address *address = &opening->address;
	const char *slash = strchr(name, '/');

	address->uid = OBJARENA_IOC_UID_SELF;
	if (slash) {
		if (!find_user(name, (size_t)(slash - name), &address->uid))
			return refuse(
				opening, -EINVAL,
				"what comes before '/' is no user (write NAME, or USER/NAME)");
		name = slash + 1;
	}
	if (!*name || strchr(name, '/'))
		return refuse(opening, -EINVAL, "the name is malformed (write NAME, or USER/NAME)");
	/* Shortening it could make two arenas one. */
	if (strlen(name) >= sizeof(address->name))
		return refuse(opening, -ENAMETOOLONG,
			      "the name is too long (use at most 63 bytes)");
	oa_copy_name(address->name, sizeof(address->name), name);
	opening->may_create = !(opening->options.flags & OBJARENA_OPEN_EXISTING) &&
			      (!slash || address->uid == geteuid());
	return 0;
}

static int check_options(const struct opening *opening)
{
	const struct objarena_options *options = &opening->options;

	if (options->flags & ~OPEN_FLAGS)
		return refuse_because(opening, -EOPNOTSUPP);
	if ((options->flags & OBJARENA_OPEN_EXISTING) && (options->flags & OBJARENA_OPEN_EXCLUSIVE))
		return refuse(opening, -EINVAL, "it cannot be both existing and new (drop a flag)");
	if ((options->flags & OBJARENA_OPEN_NO_SPILL) &&
	    (options->spill_dir || options->spill_quota ||
	     options->when_full == OBJARENA_FULL_SPILL))
		return refuse(
			opening, -EINVAL,
			"it may not spill, yet has options for spilling (drop one or the other)");
	if (options->when_full > OBJARENA_FULL_SPILL)
		return refuse(opening, -EINVAL,
			      "when_full is unknown (use an OBJARENA_FULL_ value)");
	if (options->timeout_ms < OBJARENA_FOREVER)
		return refuse(opening, -EINVAL,
			      "the timeout is negative (use -1 to wait for ever)");
	if (options->mode & ~0777u)
		return refuse(opening, -EINVAL,
			      "the mode is not permission bits (write it like 0660)");
	return 0;
}

static int read_arguments(struct opening *opening, const char *name,
			  const struct objarena_options *options)
{
	int err = oa_sized_read(&opening->options, sizeof(opening->options), options,
				OA_SIZE_THROUGH(struct objarena_options, timeout_ms));

	opening->address.id = opening->options.id;
	if (name)
		snprintf(opening->name, sizeof(opening->name), "'%.500s'", OA_ESCAPE(name));
	else
		snprintf(opening->name, sizeof(opening->name), "%" PRIu64, opening->options.id);
	if (err)
		return refuse_because(opening, err);
	if (!name == !opening->options.id)
		return refuse(opening, -EINVAL, "it needs a name or an id (give exactly one)");
	err = check_options(opening);
	return err || !name ? err : read_name(opening, name);
}

static int open_device(struct opening *opening)
{
	int err = opening->device = oa_device_open();

	if (err == -ENOENT || err == -ENODEV || err == -ENXIO)
		return refuse(
			opening, -ENODEV,
			"the module is not loaded (try 'modprobe objarena'; a container also needs " OBJARENA_DEVICE
			" passed in)");
	if (err == -EACCES || err == -EPERM)
		return refuse(
			opening, err,
			"you may not use " OBJARENA_DEVICE
			" (join the group that owns it, or allow the device in the container)");
	return err < 0 ? refuse_because(opening, err) : 0;
}

static const char *from_environment(const char *variable)
{
	const char *value = secure_getenv(variable);

	return value && *value ? value : NULL;
}

static int make_settings(const struct opening *opening, struct objarena_ioc_settings *settings)
{
	const struct objarena_options *options = &opening->options;
	const char *text = options->budget ? NULL : from_environment("OBJARENA_BUDGET");
	uint64_t budget = options->budget;

	if (text && oa_parse_size(text, &budget))
		return oa_fail(
			-EINVAL,
			"cannot create arena %s: OBJARENA_BUDGET is '%s', which is not a size (write it like 4G or 512MiB)",
			opening->name, OA_ESCAPE(text));
	*settings = (struct objarena_ioc_settings){
		.size = sizeof(*settings),
		.budget = budget,
		.spill_quota = options->spill_quota,
		.client_quota = options->client_quota,
		.wait_timeout_ms = options->timeout_ms,
		.mode = options->mode,
		.when_full = options->when_full,
	};
	if (budget || text)
		settings->flags |= OBJARENA_IOC_SET_BUDGET;
	if (options->spill_quota || (options->flags & OBJARENA_OPEN_NO_SPILL))
		settings->flags |= OBJARENA_IOC_SET_SPILL_QUOTA;
	if (options->client_quota)
		settings->flags |= OBJARENA_IOC_SET_CLIENT_QUOTA;
	if (options->timeout_ms)
		settings->flags |= OBJARENA_IOC_SET_WAIT_TIMEOUT;
	if (options->mode)
		settings->flags |= OBJARENA_IOC_SET_MODE;
	if (options->when_full)
		settings->flags |= OBJARENA_IOC_SET_WHEN_FULL;
	return 0;
}

static int call_open(const struct opening *opening, struct objarena_ioc_address *address,
		     uint32_t flags, const struct objarena_ioc_settings *settings)
{
	struct objarena_ioc_open call = {
		.size = sizeof(call),
		.flags = flags,
		.address = *address,
		.settings = (uintptr_t)settings,
	};
	int result = oa_device_call(opening->device, OBJARENA_IOC_OPEN, &call);

	if (result >= 0)
		*address = (struct objarena_ioc_address){ .id = call.address.id };
	return result;
}

/* @spill_fd may be negative, for none. */
static int call_create(const struct opening *opening, struct objarena_ioc_settings settings,
		       int spill_fd)
{
	struct objarena_ioc_address address = opening->address;

	if (spill_fd >= 0) {
		settings.flags |= OBJARENA_IOC_SET_SPILL_FILE;
		settings.spill_fd = spill_fd;
	}
	return call_open(opening, &address, OBJARENA_IOC_OPEN_CREATE | OBJARENA_IOC_OPEN_EXCLUSIVE,
			 &settings);
}

static int explain_creation(const struct opening *opening, uint64_t budget, int result)
{
	if (result == -EEXIST)
		return -EAGAIN;
	if (result == -ERANGE)
		return oa_fail(
			result,
			"cannot create arena %s: a budget of %s is out of range (give at least a page, with its unit, like 4G)",
			opening->name, oa_format_size(budget).text);
	return result < 0 ? oa_fail_because(result, "cannot create arena %s", opening->name) :
			    result;
}

/* Returns the descriptor of the new arena's first client. */
static int create(const struct opening *opening)
{
	const char *named = opening->options.spill_dir;
	struct objarena_ioc_settings settings;
	char reason[1024];
	int result = make_settings(opening, &settings), spill_fd;

	if (result)
		return result;
	if (opening->options.flags & OBJARENA_OPEN_NO_SPILL)
		return explain_creation(opening, settings.budget,
					call_create(opening, settings, -1));

	if (!named)
		named = from_environment("OBJARENA_SPILL_DIR");
	result = spill_fd = oa_spill_file_open(named ? named : OA_DEFAULT_SPILL_DIR);
	if (spill_fd >= 0) {
		result = call_create(opening, settings, spill_fd);
		close(spill_fd);
	}
	if (spill_fd < 0 || result == -EMEDIUMTYPE || result == -EBADF) {
		if (named)
			return oa_fail(result, "cannot create arena %s: %s", opening->name,
				       oa_spill_file_explain(reason, sizeof(reason), named,
							     -result));
		result = call_create(opening, settings, -1);
	}
	return explain_creation(opening, settings.budget, result);
}

static struct objarena *already_open(uint64_t id)
{
	struct objarena *arena;

	cds_list_for_each_entry(arena, &oa_arenas, node)
		if (arena->id == id && !arena->lost)
			return arena;
	return NULL;
}

static int attach_or_create(const struct opening *opening, struct objarena **arena)
{
	struct objarena_ioc_address address = opening->address;
	int result = call_open(opening, &address, OBJARENA_IOC_OPEN_NO_ATTACH, NULL);

	if (result == -ENOENT && opening->may_create) {
		result = create(opening);
	} else if (result == -ENOENT || result == -ESTALE) {
		return refuse(opening, result,
			      "there is none that you may read (see 'arenactl stat')");
	} else if (result < 0) {
		return refuse_because(opening, result);
	} else if (opening->options.flags & OBJARENA_OPEN_EXCLUSIVE) {
		return refuse(opening, -EEXIST,
			      "it exists already (choose another name, or 'arenactl destroy' it)");
	} else {
		*arena = already_open(address.id);
		if (*arena)
			return 0;
		result = call_open(opening, &address, 0, NULL);
		if (result < 0)
			return result == -ESTALE || result == -ENOENT ?
				       -EAGAIN :
				       refuse_because(opening, result);
	}
	return result < 0 ? result : oa_arena_new(result, arena);
}

static int open_locked(struct opening *opening, struct objarena **arena)
{
	int err = open_device(opening), races = 0;

	if (err)
		return err;
	do
		err = attach_or_create(opening, arena);
	while (err == -EAGAIN && ++races < MAX_RACES);
	oa_device_close(opening->device);

	if (err == -EAGAIN)
		return refuse(
			opening, -EACCES,
			"it exists, but its mode hides it from you (try 'arenactl set --mode')");
	if (!err)
		(*arena)->opens++;
	return err;
}

struct objarena *objarena_open(const char *name, const struct objarena_options *options)
{
	struct opening opening = { 0 };
	struct objarena *arena = NULL;
	int err = read_arguments(&opening, name, options);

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

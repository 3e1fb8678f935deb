// SPDX-License-Identifier: GPL-2.0
/* /dev/objarena: finding, creating and destroying arenas, and their settings. */

#include "device.h"
#include "access.h"
#include "arena.h"
#include "client.h"
#include "ioctl.h"
#include "peek.h"
#include "registry.h"
#include "settings.h"

#include <linux/cred.h>
#include <linux/miscdevice.h>
#include <linux/module.h>

#define OPEN_FLAGS (2 * OBJARENA_IOC_OPEN_NO_ATTACH - 1)

static kuid_t address_uid(const struct objarena_ioc_address *address)
{
	if (address->uid == OBJARENA_IOC_UID_SELF)
		return current_euid();
	return make_kuid(current_user_ns(), address->uid);
}

static struct oa_arena *find_arena(const struct objarena_ioc_address *address)
{
	if (address->reserved || (!address->id && !oa_valid_name(address->name)))
		return ERR_PTR(-EINVAL);
	if (address->id)
		return oa_registry_find_id(address->id);
	return oa_registry_find_name(address_uid(address), address->name);
}

/* Returns the arena locked, with a use and a reference. */
static struct oa_arena *enter_arena(const struct objarena_ioc_address *address)
{
	for (;;) {
		struct oa_arena *arena = find_arena(address);

		if (IS_ERR(arena))
			return arena;
		if (oa_arena_lock_killable(arena)) {
			oa_arena_put(arena);
			return ERR_PTR(-EINTR);
		}
		if (!arena->ended) {
			arena->users++;
			return arena;
		}
		oa_arena_unlock(arena);
		oa_arena_put(arena);
	}
}

static void leave_arena(struct oa_arena *arena)
{
	oa_arena_unuse(arena);
	oa_arena_unlock(arena);
	oa_arena_put(arena);
}

/* The same for a new one. -EEXIST if somebody else was quicker. */
static struct oa_arena *enter_new_arena(const struct objarena_ioc_open *call)
{
	struct oa_settings settings;
	struct oa_arena *arena;
	int err;

	if (!uid_eq(address_uid(&call->address), current_euid()))
		return ERR_PTR(-EPERM);
	err = oa_settings_read(&settings, call->settings);
	if (err)
		return ERR_PTR(err);
	arena = oa_arena_create(call->address.name, oa_settings_budget(&settings));
	if (!IS_ERR(arena)) {
		oa_arena_lock(arena);
		err = oa_settings_apply(arena, &settings) ?: oa_registry_add(arena);
		oa_settings_record(arena, &arena->first_settings);
		if (err) {
			leave_arena(arena);
			arena = ERR_PTR(err);
		}
	}
	oa_settings_free(&settings);
	return arena;
}

static struct oa_arena *enter_or_create(const struct objarena_ioc_open *call, bool *created)
{
	struct oa_arena *arena;

	do {
		arena = enter_arena(&call->address);
		*created = arena == ERR_PTR(-ENOENT) && call->flags & OBJARENA_IOC_OPEN_CREATE;
		if (*created)
			arena = enter_new_arena(call);
	} while (arena == ERR_PTR(-EEXIST));
	return arena;
}

static int open_as_asked(struct objarena_ioc_open *call)
{
	bool attaches = !(call->flags & OBJARENA_IOC_OPEN_NO_ATTACH);
	struct oa_arena *arena;
	int result = 0;
	bool created;

	arena = enter_or_create(call, &created);
	if (IS_ERR(arena))
		return PTR_ERR(arena);
	if (!created && call->flags & OBJARENA_IOC_OPEN_EXCLUSIVE)
		result = -EEXIST;
	else if (attaches && oa_access(arena) != OA_ACCESS_ATTACH)
		result = -EACCES;
	else if (attaches)
		result = oa_client_attach(arena);

	if (result >= 0 && created && call->flags & OBJARENA_IOC_OPEN_PERSISTENT) {
		arena->persistent = true;
		arena->users++;
	}
	call->address.id = arena->id;
	leave_arena(arena);
	return result;
}

static long open_arena(struct objarena_ioc_open __user *user)
{
	struct objarena_ioc_open call;
	int result = oa_copy_argument(&call, sizeof(call), OPEN_FLAGS, user);

	if (result)
		return result;
	if (put_user(call.address.id, &user->address.id))
		return -EFAULT;
	result = open_as_asked(&call);
	if (result < 0)
		return result;
	return put_user(call.address.id, &user->address.id) ?: result;
}

static struct oa_arena *enter_to_control(const struct objarena_ioc_address *address)
{
	struct oa_arena *arena = enter_arena(address);

	if (IS_ERR(arena) || oa_may_control(arena))
		return arena;
	leave_arena(arena);
	return ERR_PTR(-EPERM);
}

static long set_arena(const void __user *user)
{
	struct objarena_ioc_set call;
	struct oa_settings settings;
	struct oa_arena *arena;
	int err = oa_copy_argument(&call, sizeof(call), 0, user);

	if (err)
		return err;
	err = call.settings ? oa_settings_read(&settings, call.settings) : -EFAULT;
	if (err)
		return err;
	arena = enter_to_control(&call.address);
	err = PTR_ERR_OR_ZERO(arena);
	if (!err) {
		err = oa_settings_apply(arena, &settings);
		leave_arena(arena);
	}
	oa_settings_free(&settings);
	return err;
}

static long get_settings(struct objarena_ioc_get __user *user)
{
	struct objarena_ioc_get call;
	struct oa_setting_values record;
	struct oa_arena *arena;
	int err = oa_copy_argument(&call, sizeof(call), OBJARENA_IOC_GET_FIRST, user);

	if (err)
		return err;
	arena = enter_arena(&call.address);
	if (IS_ERR(arena))
		return PTR_ERR(arena);
	if (call.flags & OBJARENA_IOC_GET_FIRST)
		record = arena->first_settings;
	else
		oa_settings_record(arena, &record);
	leave_arena(arena);
	record.values.gid = from_kgid_munged(current_user_ns(), record.gid);
	return copy_to_user(&user->values, &record.values, sizeof(record.values)) ? -EFAULT : 0;
}

static long destroy_arena(const void __user *user)
{
	struct objarena_ioc_destroy call;
	struct oa_arena *arena;
	int err = oa_copy_argument(&call, sizeof(call), 0, user);

	if (err)
		return err;
	arena = enter_to_control(&call.address);
	if (IS_ERR(arena))
		return PTR_ERR(arena);
	oa_arena_destroy(arena);
	leave_arena(arena);
	return 0;
}

static long read_region(const void __user *user)
{
	struct objarena_ioc_read call;
	struct oa_arena *arena;
	long result = oa_copy_argument(&call, sizeof(call), 0, user);

	if (result)
		return result;
	arena = oa_registry_find_id(call.arena);
	if (IS_ERR(arena))
		return PTR_ERR(arena);
	result = oa_peek(arena, &call);
	oa_arena_put(arena);
	return result;
}

static long device_ioctl(struct file *file, unsigned int code, unsigned long pointer)
{
	void __user *user = (void __user *)pointer;
	int *exceeded = file->private_data;

	switch (code) {
	case OBJARENA_IOC_OPEN:
		return oa_limit_errno(open_arena(user), exceeded);
	case OBJARENA_IOC_SET:
		return oa_limit_errno(set_arena(user), exceeded);
	case OBJARENA_IOC_GET:
		return get_settings(user);
	case OBJARENA_IOC_DESTROY:
		return destroy_arena(user);
	case OBJARENA_IOC_READ:
		return read_region(user);
	case OBJARENA_IOC_EXCEEDED:
		return oa_ioctl_exceeded(READ_ONCE(*exceeded), user);
	default:
		return -ENOTTY;
	}
}

static int device_open(struct inode *inode, struct file *file)
{
	int *exceeded = kzalloc(sizeof(*exceeded), GFP_KERNEL_ACCOUNT);

	file->private_data = exceeded;
	return exceeded ? 0 : -ENOMEM;
}

static int device_release(struct inode *inode, struct file *file)
{
	kfree(file->private_data);
	return 0;
}

static const struct file_operations device_operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

/* Open to all, like /dev/shm: each arena has its own mode. */
static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "objarena",
	.fops = &device_operations,
	.mode = 0666,
};

int __init oa_device_init(void)
{
	return misc_register(&device);
}

void oa_device_exit(void)
{
	misc_deregister(&device);
}

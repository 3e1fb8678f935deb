// SPDX-License-Identifier: GPL-2.0
/*
 * A client's descriptor. Arguments are copied here, outside the arena's lock, and what will be
 * written back is written once beforehand, so that a call cannot succeed and then fault.
 */

#include "ioctl.h"
#include "alloc.h"
#include "arena.h"
#include "client.h"
#include "culprit.h"
#include "fault.h"
#include "lookup.h"
#include "poller.h"
#include "queue.h"
#include "residency.h"
#include "ticket.h"
#include "transfer.h"

#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/uaccess.h>

#define BLOCKS_ON_STACK 8

union argument {
	struct objarena_ioc_plain plain;
	struct objarena_ioc_info info;
	struct objarena_ioc_label label;
	struct objarena_ioc_site site;
	struct objarena_ioc_forget_site forget_site;
	struct objarena_ioc_explain explain;
	struct objarena_ioc_alloc alloc;
	struct objarena_ioc_blocks blocks;
	struct objarena_ioc_hold hold;
	struct objarena_ioc_lookup lookup;
	struct objarena_ioc_share share;
	struct objarena_ioc_claim claim;
	struct objarena_ioc_ticket_parts ticket_parts;
	struct objarena_ioc_revoke revoke;
	struct objarena_ioc_range range;
	struct objarena_ioc_queue_open queue_open;
	struct objarena_ioc_queue queue;
	struct objarena_ioc_queue_stat queue_stat;
	struct objarena_ioc_transfer transfer;
};

#define WRITES_BACK BIT(0)
#define LOCKS_ITSELF BIT(1)
#define ADDS_RECORDS BIT(2) /* that no count limits */

struct command {
	long (*run)(struct oa_client *client, void *argument);
	u16 size;
	u16 traits;
	u32 allowed_flags;
};

/* Every struct is still at its first version, so @size is also the least that a caller may give. */
int oa_copy_argument(void *argument, size_t size, u32 allowed_flags, const void __user *from)
{
	const struct objarena_ioc_plain *head = argument;
	u32 given;
	int err;

	if (get_user(given, (const u32 __user *)from))
		return -EFAULT;
	if (given < size)
		return -EMSGSIZE;
	if (given > PAGE_SIZE)
		return -E2BIG;
	err = copy_struct_from_user(argument, size, from, given);
	if (err)
		return err;
	return head->flags & ~allowed_flags ? -EOPNOTSUPP : 0;
}

static int lock_client(struct oa_client *client)
{
	if (oa_arena_lock_killable(client->holder.arena))
		return -EINTR;
	if (likely(oa_client_is_caller(client)))
		return 0;
	oa_arena_unlock(client->holder.arena);
	return -ENOTCONN;
}

static long add_site(struct oa_client *client, void *argument)
{
	struct objarena_ioc_site *call = argument;
	char *stack;
	int err;

	if (call->reserved || !call->file[0] || !oa_terminated(call->file) ||
	    !oa_terminated(call->function) || !oa_terminated(call->tag))
		return -EINVAL;
	if (call->stack_length > OBJARENA_STACK_SIZE)
		return -ERANGE;
	stack = kzalloc(call->stack_length + 1, OA_GFP_FORCED);
	if (!stack)
		return -ENOMEM;
	if (copy_from_user(stack, u64_to_user_ptr(call->stack), call->stack_length))
		err = -EFAULT;
	else
		err = strlen(stack) == call->stack_length ? lock_client(client) : -EINVAL;
	if (!err) {
		err = oa_client_add_site(client, call, stack);
		oa_arena_unlock(client->holder.arena);
	}
	kfree(stack);
	return err;
}

static long explain(struct oa_client *client, void *argument)
{
	struct objarena_ioc_explain *call = argument;
	struct objarena_ioc_culprit *culprits;
	int result;

	/* It is asked for when the cgroup is full. */
	culprits = kvcalloc(OBJARENA_CULPRITS, sizeof(*culprits), OA_GFP_FORCED);
	if (!culprits)
		return -ENOMEM;
	result = lock_client(client);
	if (!result) {
		result = oa_culprits_explain(client->holder.arena, culprits);
		oa_arena_unlock(client->holder.arena);
		if (copy_to_user(u64_to_user_ptr(call->culprits), culprits,
				 OBJARENA_CULPRITS * sizeof(*culprits)))
			result = -EFAULT;
	}
	kvfree(culprits);
	return result;
}

/* The one call from another address space than the client's. */
static long adopt(struct oa_client *client, void *argument)
{
	long result;

	if (oa_arena_lock_killable(client->holder.arena))
		return -EINTR;
	result = oa_ioctl_adopt(client, argument);
	oa_arena_unlock(client->holder.arena);
	return result;
}

typedef int (*array_call)(struct oa_client *client, void *call, struct objarena_ioc_block *blocks);

/* @run returns how many of the blocks it has changed. */
static long run_on_array(struct oa_client *client, void *call, u64 pointer, u32 count, u32 most,
			 array_call run)
{
	struct objarena_ioc_block on_stack[BLOCKS_ON_STACK], *blocks = on_stack;
	void __user *array = u64_to_user_ptr(pointer);
	size_t size = count * sizeof(*blocks);
	int result = -EFAULT;

	if (count > most)
		return -ERANGE;
	if (count > BLOCKS_ON_STACK) {
		blocks = kvmalloc(size, OA_GFP_FORCED);
		if (!blocks)
			return -ENOMEM;
	}
	if (!copy_from_user(blocks, array, size) && !copy_to_user(array, blocks, size))
		result = lock_client(client);
	if (!result) {
		result = run(client, call, blocks);
		oa_arena_unlock_if_held(client->holder.arena);
	}
	if (result > 0 && copy_to_user(array, blocks, min(size, result * sizeof(*blocks))))
		result = -EFAULT;
	if (blocks != on_stack)
		kvfree(blocks);
	return result;
}

static int release_array(struct oa_client *client, void *argument,
			 struct objarena_ioc_block *blocks)
{
	struct objarena_ioc_blocks *call = argument;

	return call->reserved ? -EINVAL : oa_release(client, blocks, call->count);
}

static int collect_array(struct oa_client *client, void *argument,
			 struct objarena_ioc_block *blocks)
{
	struct objarena_ioc_blocks *call = argument;

	return call->reserved ? -EINVAL : oa_slots_collect(client, blocks, call->count);
}

static long release(struct oa_client *client, void *argument)
{
	struct objarena_ioc_blocks *call = argument;

	return run_on_array(client, call, call->blocks, call->count, OBJARENA_BATCH_MAX,
			    release_array);
}

static long collect(struct oa_client *client, void *argument)
{
	struct objarena_ioc_blocks *call = argument;

	return run_on_array(client, call, call->blocks, call->count, OBJARENA_BATCH_MAX,
			    collect_array);
}

static long share_parts(struct oa_client *client, void *argument)
{
	struct objarena_ioc_ticket_parts *call = argument;

	return run_on_array(client, call, call->blocks, call->count, OBJARENA_PARTS_MAX,
			    oa_share_parts);
}

static long claim_parts(struct oa_client *client, void *argument)
{
	struct objarena_ioc_ticket_parts *call = argument;

	return run_on_array(client, call, call->blocks, call->count, OBJARENA_PARTS_MAX,
			    oa_claim_parts);
}

static u32 most_blocks(const struct objarena_ioc_transfer *call)
{
	return call->flags & OBJARENA_IOC_TRANSFER_PARTS ? OBJARENA_PARTS_MAX : OBJARENA_BATCH_MAX;
}

static long send(struct oa_client *client, void *argument)
{
	struct objarena_ioc_transfer *call = argument;

	return run_on_array(client, call, call->blocks, call->count, most_blocks(call), oa_send);
}

static long receive(struct oa_client *client, void *argument)
{
	struct objarena_ioc_transfer *call = argument;

	return run_on_array(client, call, call->blocks, call->count, most_blocks(call), oa_receive);
}

#define SHARE_FLAGS (2 * OBJARENA_IOC_SHARE_TETHERED - 1)
#define QUEUE_FLAGS (2 * OBJARENA_IOC_QUEUE_CONSUMER - 1)
#define TRANSFER_FLAGS (2 * OBJARENA_IOC_TRANSFER_PARTS - 1)

#define COMMAND(name, type, run, traits, flags) \
	[_IOC_NR(OBJARENA_IOC_##name)] = { run, sizeof(struct objarena_ioc_##type), traits, flags }

static const struct command commands[] = {
	COMMAND(INFO, info, oa_ioctl_info, WRITES_BACK, 0),
	COMMAND(LABEL, label, oa_ioctl_label, 0, 0),
	COMMAND(SITE, site, add_site, WRITES_BACK | LOCKS_ITSELF | ADDS_RECORDS,
		OBJARENA_IOC_SITE_NOT_USER),
	COMMAND(EXPLAIN, explain, explain, LOCKS_ITSELF, 0),
	COMMAND(DETACH, plain, oa_ioctl_detach, 0, 0),
	COMMAND(FORK, plain, oa_ioctl_fork, 0, 0),
	COMMAND(ADOPT, plain, adopt, LOCKS_ITSELF, 0),
	COMMAND(DROP_INHERITED, plain, oa_ioctl_drop_inherited, 0, 0),
	COMMAND(GUARD, plain, oa_ioctl_guard, 0, 0),
	COMMAND(FORGET_SITE, forget_site, oa_ioctl_forget_site, 0, 0),
	COMMAND(ALLOC, alloc, oa_ioctl_alloc, WRITES_BACK,
		OBJARENA_IOC_ALLOC_SLAB | OBJARENA_IOC_ALLOC_TENTATIVE),
	COMMAND(RELEASE, blocks, release, LOCKS_ITSELF, 0),
	COMMAND(COLLECT, blocks, collect, LOCKS_ITSELF, 0),
	COMMAND(HOLD, hold, oa_ioctl_hold, WRITES_BACK, 0),
	COMMAND(LOOKUP, lookup, oa_ioctl_lookup, WRITES_BACK, 0),
	COMMAND(SHARE, share, oa_ioctl_share, WRITES_BACK, SHARE_FLAGS),
	COMMAND(CLAIM, claim, oa_ioctl_claim, WRITES_BACK, OBJARENA_IOC_CLAIM_WRITABLE_IF_SOLE),
	COMMAND(SHARE_PARTS, ticket_parts, share_parts, WRITES_BACK | LOCKS_ITSELF,
		SHARE_FLAGS & ~OBJARENA_IOC_SHARE_MOVE),
	COMMAND(CLAIM_PARTS, ticket_parts, claim_parts, WRITES_BACK | LOCKS_ITSELF,
		OBJARENA_IOC_CLAIM_WRITABLE_IF_SOLE | OBJARENA_IOC_CLAIM_PEEK),
	COMMAND(REVOKE, revoke, oa_ioctl_revoke, 0, 0),
	COMMAND(PIN, range, oa_ioctl_pin, WRITES_BACK, 0),
	COMMAND(UNPIN, range, oa_ioctl_unpin, 0, 0),
	COMMAND(PREFETCH, range, oa_ioctl_prefetch, 0, 0),
	COMMAND(QUEUE_OPEN, queue_open, oa_ioctl_queue_open, WRITES_BACK | ADDS_RECORDS,
		QUEUE_FLAGS),
	COMMAND(QUEUE_CLOSE, queue, oa_ioctl_queue_close, 0, 0),
	COMMAND(QUEUE_END, queue, oa_ioctl_queue_end, 0, 0),
	COMMAND(QUEUE_POLL, queue, oa_ioctl_queue_poll, 0, 0),
	COMMAND(QUEUE_STAT, queue_stat, oa_ioctl_queue_stat, WRITES_BACK, 0),
	COMMAND(SEND, transfer, send, WRITES_BACK | LOCKS_ITSELF,
		TRANSFER_FLAGS | OBJARENA_IOC_TRANSFER_PUT_BACK),
	COMMAND(RECEIVE, transfer, receive, WRITES_BACK | LOCKS_ITSELF, TRANSFER_FLAGS),
};

static long run_command(const struct command *command, struct oa_client *client, void *argument)
{
	long result;

	if (command->traits & ADDS_RECORDS) {
		result = oa_account_check(&client->holder.arena->account, OA_RECORD_BYTES);
		if (result)
			return result;
	}
	if (command->traits & LOCKS_ITSELF)
		return command->run(client, argument);
	result = lock_client(client);
	if (!result) {
		result = command->run(client, argument);
		oa_arena_unlock_if_held(client->holder.arena);
	}
	return result;
}

static long dispatch(struct oa_client *client, unsigned int code, void __user *user)
{
	unsigned int number = _IOC_NR(code);
	const struct command *command;
	union argument argument;
	long result;

	if (code != OBJARENA_IOC(number) || number >= ARRAY_SIZE(commands))
		return -ENOTTY;
	command = &commands[array_index_nospec(number, ARRAY_SIZE(commands))];
	if (!command->run)
		return -ENOTTY;
	result = oa_copy_argument(&argument, command->size, command->allowed_flags, user);
	if (result)
		return result;
	if (!(command->traits & WRITES_BACK))
		return run_command(command, client, &argument);

	argument.plain.size = command->size;
	if (copy_to_user(user, &argument, command->size))
		return -EFAULT;
	result = run_command(command, client, &argument);
	return copy_to_user(user, &argument, command->size) ? -EFAULT : result;
}

static long client_ioctl(struct file *file, unsigned int code, unsigned long pointer)
{
	struct oa_client *client = file->private_data;
	void __user *user = (void __user *)pointer;

	if (code == OBJARENA_IOC_EXCEEDED)
		return oa_ioctl_exceeded(READ_ONCE(client->exceeded), user);
	return oa_limit_errno(dispatch(client, code, user), &client->exceeded);
}

static void close_client(struct oa_errand *errand)
{
	oa_client_close(container_of(errand, struct oa_client, closing));
}

static int client_flush(struct file *file, fl_owner_t owner)
{
	oa_lifeline_check(file->private_data);
	return 0;
}

static int client_release(struct inode *inode, struct file *file)
{
	struct oa_client *client = file->private_data;

	oa_errand_for_close(client->holder.arena, &client->closing, close_client);
	return 0;
}

/* The default would read ahead into the arena, or try to drop its pages. */
static int refuse_fadvise(struct file *file, loff_t offset, loff_t length, int advice)
{
	return -EINVAL;
}

const struct file_operations oa_client_operations = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = client_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = oa_mmap,
	.get_unmapped_area = thp_get_unmapped_area,
	.fadvise = refuse_fadvise,
	.flush = client_flush,
	.release = client_release,
};

// SPDX-License-Identifier: GPL-2.0
/* The limits for each user: their parameters, the sums that they bound, and refusals that name them. */

#include "user.h"
#include "ioctl.h"

#include <linux/cred.h>
#include <linux/ctype.h>
#include <linux/hashtable.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/user_namespace.h>

/* Errors from here up stand for a resource. They are above the kernel's own, and fit an ERR_PTR. */
#define FIRST_LIMIT_ERROR 2048

#define RECLAIM_WAITS_A_MINUTE 30

/* More than can be set. */
#define SHARE_OF_RAM ULONG_MAX

struct limit {
	const char *parameter;
	unsigned long allowed;
	unsigned int bytes_each; /* of kernel memory, rounded up */
	unsigned int ram_divisor; /* while it is SHARE_OF_RAM, which follows memory hotplug */
};

static unsigned long amount_of(const struct limit *limit)
{
	unsigned long amount = READ_ONCE(limit->allowed);

	return amount == SHARE_OF_RAM ? oa_bytes(totalram_pages() / limit->ram_divisor) : amount;
}

static int get_amount(char *text, const struct kernel_param *parameter)
{
	return sysfs_emit(text, "%lu\n", amount_of(parameter->arg));
}

/* Takes 64G as well. A slip of the finger must not set some other limit. */
static int set_amount(const char *text, const struct kernel_param *parameter)
{
	struct limit *limit = parameter->arg;
	char *rest;
	unsigned long long amount = memparse(text, &rest);

	/* memparse() reads 010 as octal, and overflows at 16E. */
	if (!isdigit(*text) || !sysfs_streq(rest, "") || (*text == '0' && amount) ||
	    strpbrk(text, "PpEe"))
		return -EINVAL;
	if (amount > LONG_MAX / 2)
		return -ERANGE;
	WRITE_ONCE(limit->allowed, amount);
	return 0;
}

static const struct kernel_param_ops amount_operations = { .set = set_amount, .get = get_amount };

static struct limit limits[OA_NR_RESOURCES] = {
	[OA_ARENAS] = { "max_arenas", 256, SZ_128K },
	[OA_CLIENTS] = { "max_clients", SZ_256K, SZ_1K },
	[OA_SITES] = { "max_sites", SZ_1M, SZ_256 },
	[OA_TEXT_BYTES] = { "max_text_bytes", SZ_512M, 2 },
	[OA_HOLDS] = { "max_holds", SZ_64M, SZ_128 },
	[OA_TICKETS] = { "max_tickets", SZ_16M, SZ_128 },
	[OA_QUEUES] = { "max_queues", SZ_16K, SZ_1K },
	[OA_RECORD_BYTES] = { "max_ledger_bytes", SHARE_OF_RAM, 1, 8 },
};

/* As for tmpfs. It is also the most that an arena's budget is by default. */
static struct limit resident_limit = { .allowed = SHARE_OF_RAM, .ram_divisor = 2 };

module_param_cb(max_arenas, &amount_operations, &limits[OA_ARENAS], 0644);
MODULE_PARM_DESC(max_arenas, "The most arenas of one user");
module_param_cb(max_resident_bytes, &amount_operations, &resident_limit, 0644);
MODULE_PARM_DESC(max_resident_bytes, "The most memory in one user's arenas; 0 is all of RAM");
module_param_cb(max_ledger_bytes, &amount_operations, &limits[OA_RECORD_BYTES], 0644);
MODULE_PARM_DESC(max_ledger_bytes, "The most kernel memory for the ledgers of one user's arenas");
module_param_cb(max_clients, &amount_operations, &limits[OA_CLIENTS], 0644);
MODULE_PARM_DESC(max_clients, "The most clients of one user's arenas");
module_param_cb(max_sites, &amount_operations, &limits[OA_SITES], 0644);
MODULE_PARM_DESC(max_sites, "The most sites in one user's arenas");
module_param_cb(max_text_bytes, &amount_operations, &limits[OA_TEXT_BYTES], 0644);
MODULE_PARM_DESC(max_text_bytes, "The total length of the sites and tags in one user's arenas");
module_param_cb(max_holds, &amount_operations, &limits[OA_HOLDS], 0644);
MODULE_PARM_DESC(max_holds, "The most holds, tickets, messages and pins in one user's arenas");
module_param_cb(max_tickets, &amount_operations, &limits[OA_TICKETS], 0644);
MODULE_PARM_DESC(max_tickets, "The most tickets in one user's arenas");
module_param_cb(max_queues, &amount_operations, &limits[OA_QUEUES], 0644);
MODULE_PARM_DESC(max_queues, "The most queues in one user's arenas");

static DEFINE_SPINLOCK(users_lock);
static DEFINE_HASHTABLE(users, 8);

static unsigned long allowed(enum oa_resource resource)
{
	return amount_of(&limits[resource]);
}

static unsigned long allowed_pages(void)
{
	return oa_pages(amount_of(&resident_limit)) ?: totalram_pages();
}

/* Whoever made a user namespace answers for all of its uids, unless that was root. */
static kuid_t answering_uid(void)
{
	const struct user_namespace *ns;
	kuid_t uid = current_euid();

	for (ns = current_user_ns(); ns->parent; ns = ns->parent)
		if (!uid_eq(ns->owner, GLOBAL_ROOT_UID))
			uid = ns->owner;
	return uid;
}

static struct oa_user *new_user(kuid_t uid)
{
	struct oa_user *user = kzalloc(sizeof(*user), OA_GFP);

	if (!user)
		return NULL;
	user->workqueue = alloc_workqueue("objarena-user", WQ_UNBOUND, WQ_MAX_ACTIVE);
	if (!user->workqueue) {
		kfree(user);
		return NULL;
	}
	refcount_set(&user->refs, 1);
	user->uid = uid;
	ratelimit_state_init(&user->reclaim_waits, 60 * HZ, RECLAIM_WAITS_A_MINUTE);
	ratelimit_set_flags(&user->reclaim_waits, RATELIMIT_MSG_ON_RELEASE);
	init_waitqueue_head(&user->wound_down);
	return user;
}

static void free_user(struct oa_user *user)
{
	destroy_workqueue(user->workqueue);
	kfree(user);
}

/* Returns a reference to the user that is in the table, or else adds @fresh, which may be NULL. */
static struct oa_user *find_or_add(kuid_t uid, struct oa_user *fresh)
{
	struct oa_user *user;

	spin_lock(&users_lock);
	hash_for_each_possible(users, user, link, __kuid_val(uid))
		if (uid_eq(user->uid, uid))
			break;
	if (user)
		refcount_inc(&user->refs);
	else if (fresh)
		hash_add(users, &fresh->link, __kuid_val(uid));
	spin_unlock(&users_lock);
	return user ?: fresh;
}

static struct oa_user *get_user_of_caller(void)
{
	kuid_t uid = answering_uid();
	struct oa_user *fresh, *user = find_or_add(uid, NULL);

	if (user)
		return user;
	fresh = new_user(uid);
	user = find_or_add(uid, fresh);
	if (fresh && user != fresh)
		free_user(fresh);
	return user;
}

/* Not from the user's own workqueue. */
void oa_account_close(struct oa_account *account)
{
	struct oa_user *user = account->user;
	bool last;

	WARN_ON(memchr_inv(account->used, 0, sizeof(account->used)) || account->resident);
	spin_lock(&users_lock);
	last = refcount_dec_and_test(&user->refs);
	if (last)
		hash_del(&user->link);
	spin_unlock(&users_lock);
	if (last)
		free_user(user);
}

/*
 * For a new arena of the caller's, which counts from when it has its name until it ends. Its
 * workqueues last a little longer, and their threads may not pile up either.
 */
int oa_account_open(struct oa_account *account)
{
	struct oa_user *user = get_user_of_caller();
	int err;

	if (!user)
		return -ENOMEM;
	account->user = user;
	err = wait_event_killable(user->wound_down,
				  atomic_read(&user->ending) <= allowed(OA_ARENAS));
	if (err)
		oa_account_close(account);
	return err;
}

void oa_account_end(struct oa_account *account)
{
	atomic_inc(&account->user->ending);
	oa_account_give(account, OA_ARENAS, account->used[OA_ARENAS]);
}

void oa_account_wound_down(struct oa_account *account)
{
	atomic_dec(&account->user->ending);
	wake_up_all(&account->user->wound_down);
}

static int refuse(const struct oa_account *account, enum oa_resource resource)
{
	pr_notice_ratelimited("uid %u has reached %s=%lu\n",
			      from_kuid(&init_user_ns, account->user->uid),
			      limits[resource].parameter, allowed(resource));
	return -(FIRST_LIMIT_ERROR + (int)resource);
}

static bool is_ledger_full(const struct oa_user *user)
{
	unsigned long bytes = 0;
	int resource;

	for (resource = 0; resource < OA_NR_RESOURCES; resource++)
		bytes += atomic_long_read(&user->used[resource]) * limits[resource].bytes_each;
	return bytes >= allowed(OA_RECORD_BYTES);
}

/* Whether there is room for one more now, for a call that would otherwise work or wait in vain. */
int oa_account_check(const struct oa_account *account, enum oa_resource resource)
{
	if (atomic_long_read(&account->user->used[resource]) >= (long)allowed(resource))
		return refuse(account, resource);
	return is_ledger_full(account->user) ? refuse(account, OA_RECORD_BYTES) : 0;
}

static bool try_add(atomic_long_t *sum, long more, long most)
{
	long old = atomic_long_read(sum);

	do {
		if (old + more > most)
			return false;
	} while (!atomic_long_try_cmpxchg_relaxed(sum, &old, old + more));
	return true;
}

int oa_account_take(struct oa_account *account, enum oa_resource resource, unsigned long count)
{
	if (is_ledger_full(account->user))
		return refuse(account, OA_RECORD_BYTES);
	if (!try_add(&account->user->used[resource], count, allowed(resource)))
		return refuse(account, resource);
	account->used[resource] += count;
	return 0;
}

/* An object that counts as one of @resource, or an ERR_PTR. */
void *oa_account_zalloc(struct oa_account *account, enum oa_resource resource, size_t size)
{
	int err = oa_account_take(account, resource, 1);
	void *object;

	if (err)
		return ERR_PTR(err);
	object = kzalloc(size, OA_GFP);
	if (object)
		return object;
	oa_account_give(account, resource, 1);
	return ERR_PTR(-ENOMEM);
}

/* Does nothing for NULL or an ERR_PTR. */
void oa_account_free(struct oa_account *account, enum oa_resource resource, void *object)
{
	if (IS_ERR_OR_NULL(object))
		return;
	oa_account_give(account, resource, 1);
	kfree(object);
}

/* By how much the user would be over its limit, if an arena with @resident pages had @more. */
long oa_account_excess(const struct oa_account *account, unsigned long resident, unsigned long more,
		       struct objarena_ioc_refusal *refusal)
{
	unsigned long used = atomic_long_read(&account->user->resident) - account->resident +
			     resident;
	unsigned long most = allowed_pages();

	oa_refuse(refusal, OBJARENA_LIMIT_USER, most, used);
	return used + more - most;
}

/* Like oa_account_set_resident(), but within the limit, which another arena may just have reached. */
bool oa_account_try_resident(struct oa_account *account, unsigned long pages)
{
	if (!try_add(&account->user->resident, pages - account->resident, allowed_pages()))
		return false;
	account->resident = pages;
	return true;
}

/* The @result of an ioctl as its caller gets it. @exceeded is the descriptor's, and starts at 0. */
long oa_limit_errno(long result, int *exceeded)
{
	if (likely(result > -FIRST_LIMIT_ERROR))
		return result;
	WRITE_ONCE(*exceeded, -result);
	return -EUSERS;
}

long oa_ioctl_exceeded(int exceeded, void __user *pointer)
{
	enum oa_resource resource = exceeded - FIRST_LIMIT_ERROR;
	struct objarena_ioc_exceeded call;
	int err = oa_copy_argument(&call, sizeof(call), 0, pointer);

	if (err)
		return err;
	if (!exceeded)
		return -ENOENT;
	call.size = sizeof(call);
	call.allowed = allowed(resource);
	strscpy_pad(call.parameter, limits[resource].parameter, sizeof(call.parameter));
	return copy_to_user(pointer, &call, sizeof(call)) ? -EFAULT : 0;
}

// SPDX-License-Identifier: GPL-2.0
/* The calls about a client itself, and the ways in which one begins and ends. */
#include <sys/ioctl.h>

#include "../ioctl.h"
#include "../worker.h"

IOCTL(INFO, info, .weight = 6, .needs = NEEDS_CLIENT)
{
	struct objarena_ioc_info info = RAW(info);

	if (issue(call, &info, 0))
		EXPECT(info.arena == call->client->arena && info.warm <= info.resident &&
			       info.resident <= info.peak &&
			       info.pinned <= info.resident + info.spilled,
		       "INFO's figures contradict each other");
}

IOCTL(LABEL, label, .weight = 4, .needs = NEEDS_CLIENT)
{
	struct objarena_ioc_label label = RAW(label);

	if (!one_in(4))
		random_text(label.label, sizeof(label.label));
	issue(call, &label, 0);
}

/* Most come from a small set, so that clients share them, and some differ only in their stacks. */
IOCTL(SITE, site, .weight = 12, .needs = NEEDS_CLIENT, .options = OBJARENA_IOC_SITE_NOT_USER,
      POINTER(site, stack), ERRORS(EUSERS, ENOMEM))
{
	struct objarena_ioc_site site = RAW(site, .flags = some_bits(call->operation->options, 4),
					    .file = "train.py", .line = 1 + below(3),
					    .stack = (uintptr_t)referent());
	char *stack = strcpy(referent(), one_in(2) ? "" : "main.py:1 main\n");

	if (one_in(3))
		strcpy(site.tag, "replay");
	if (!call->plain && one_in(5)) {
		random_text(site.file, sizeof(site.file));
		random_text(site.function, sizeof(site.function));
		random_text(site.tag, sizeof(site.tag));
		random_text(stack, OBJARENA_STACK_SIZE + 1);
	}
	site.stack_length = strlen(stack);
	if (!issue(call, &site, site.stack_length))
		return;
	EXPECT(site.id, "a site has the id 0");
	pool_add(&call->client->sites, site.id);
}

IOCTL(FORGET_SITE, forget_site, .weight = 5, .needs = NEEDS_SITE, ERRORS(ESTALE))
{
	struct objarena_ioc_forget_site forget = RAW(forget_site,
						     .id = pool_pick(&call->client->sites));

	if (issue(call, &forget, 0))
		pool_remove(&call->client->sites, known, known == forget.id);
}

IOCTL(EXPLAIN, explain, .weight = 5, .needs = NEEDS_CLIENT, POINTER(explain, culprits),
      ERRORS(ENOMEM))
{
	const struct objarena_ioc_culprit *culprits = referent();

	if (!issue(call, &RAW(explain, .culprits = (uintptr_t)culprits),
		   OBJARENA_CULPRITS * sizeof(*culprits)))
		return;
	EXPECT(call->result <= OBJARENA_CULPRITS, "EXPLAIN names %d culprits", call->result);
	for (int i = 0; i < call->result; i++)
		EXPECT(culprits[i].regions && culprits[i].nr_holders &&
			       culprits[i].nr_holders <= culprits[i].all_holders,
		       "a culprit has no region or no holder");
}

IOCTL(DETACH, plain, .weight = 2, .needs = NEEDS_CLIENT)
{
	if (issue(call, &RAW(plain), 0))
		call->client->ended = true;
}

OPERATION(close, .weight = 1, .needs = NEEDS_CLIENT)
{
	client_close(call->client);
	conclude(call, 0, 0);
}

static void replace_heir(struct client *client, int heir)
{
	heir = atomic_exchange(&client->heir, heir);
	if (heir)
		close(heir);
}

IOCTL(FORK, plain, .weight = 4, .needs = NEEDS_CLIENT, ERRORS(EUSERS, ENOMEM))
{
	issue(call, &RAW(plain), 0);
	if (call->result > 0)
		replace_heir(call->client, call->result);
}

/* Also within one process, and on a client that is taken. */
IOCTL(ADOPT, plain, .weight = 3, .needs = NEEDS_HEIR, ERRORS(EBUSY, EACCES, EINTR, ENOMEM))
{
	int heir = !call->plain && one_in(4) ? 0 : atomic_exchange(&call->client->heir, 0);

	issue_on(call, heir ?: call->client->fd, &RAW(plain), 0);
	EXPECT(heir || call->result < 0, "a client was adopted twice");
	if (call->result >= 0)
		client_add(heir, call->client);
	else if (heir)
		close(heir);
}

/* On a client that is never mapped, as workers touch pages also when they are no client. */
IOCTL(GUARD, plain, .weight = 2, .needs = NEEDS_HEIR)
{
	int heir = atomic_exchange(&call->client->heir, 0);

	if (!heir)
		return;
	if (!ioctl(heir, OBJARENA_IOC_ADOPT, &RAW(plain)))
		issue_on(call, heir, &RAW(plain), 0);
	close(heir);
}

IOCTL(DROP_INHERITED, plain, .weight = 3, .needs = NEEDS_CLIENT)
{
	issue(call, &RAW(plain), 0);
}

/*
 * The heir is taken from the other threads first, as fork copies descriptors before memory. A parent
 * that keeps it may adopt it before the child does.
 */
OPERATION(fork, .weight = 2, .needs = NEEDS_HEIR, ERRORS(ENOMEM, EAGAIN))
{
	uint64_t seed = random_word();
	int pid, heir;

	if (!worker_may_fork())
		return;
	heir = atomic_exchange(&call->client->heir, 0);
	pid = or_errno(fork());
	if (!pid) {
		call->client->heir = heir;
		worker_run_child(seed, call->client);
	}
	replace_heir(call->client, heir);
	if (!one_in(4))
		replace_heir(call->client, 0);
	conclude(call, pid, 0);
}

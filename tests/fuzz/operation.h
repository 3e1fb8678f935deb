/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The things that a worker can do. A file in calls/ defines one, and needs to list it nowhere:
 *
 *	OPERATION(touch, .weight = 20, .needs = NEEDS_BLOCK, ERRORS(EFAULT))
 *	{
 *		...
 *		conclude(call, result, 0);
 *	}
 */
#ifndef TESTS_FUZZ_OPERATION_H
#define TESTS_FUZZ_OPERATION_H

#include "client.h"
#include "tally.h"

/* What is made first, if the client has none. Each implies the first. */
enum {
	NEEDS_CLIENT = 1 << 0,
	NEEDS_SITE = 1 << 1,
	NEEDS_BLOCK = 1 << 2,
	NEEDS_QUEUE = 1 << 3,
	NEEDS_TICKET = 1 << 4,
	NEEDS_PIN = 1 << 5,
	NEEDS_HEIR = 1 << 6,
};

struct call {
	const struct operation *operation;
	struct client *client;
	bool plain; /* made for another call's need, and so meant to succeed */
	const char *flaw; /* what was spoilt in it, if anything */
	int result;
};

struct operation {
	const char *name;
	void (*run)(struct call *call);
	size_t index;

	unsigned int weight;
	unsigned int needs;
	uint32_t
		options; /* its flags, or 1 << each attribute; all must occur in calls that succeed */
	int errors[16]; /* that it may meet though it has no flaw */

	/* Of an ioctl. The offsets are 0 where its argument has no such field. */
	unsigned long code;
	size_t size, pointer_offset, wait_offset;
};

#define MAX_OPERATIONS 64

extern struct operation *operations[MAX_OPERATIONS];
extern size_t operation_count;

void operation_register(struct operation *operation);

#define ERRORS(...) .errors = { __VA_ARGS__ }

#define OPERATION(title, ...)                                                      \
	static void run_##title(struct call *call);                                \
	struct operation operation_##title = { #title, run_##title, __VA_ARGS__ }; \
	__attribute__((constructor)) static void register_##title(void)            \
	{                                                                          \
		operation_register(&operation_##title);                            \
	}                                                                          \
	static void run_##title(struct call *call)

extern struct operation operation_OPEN, operation_SITE, operation_ALLOC, operation_QUEUE_OPEN,
	operation_RECEIVE, operation_SHARE, operation_REVOKE, operation_PIN, operation_FORK,
	operation_ADOPT, operation_EXCEEDED;

/* Makes a plain call. */
void provide(const struct operation *operation, struct client *client);

/* Chooses an operation and runs it. */
void take_step(void);

/* Judges and counts a call's @result, which is -errno if it failed. Returns whether it succeeded. */
bool conclude(struct call *call, int result, uint32_t options);

/* Fails the run, after showing the thread's last calls. */
__attribute__((noreturn, format(printf, 1, 2))) void finding(const char *text, ...);

#define EXPECT(condition, ...)                \
	do {                                  \
		if (!(condition))             \
			finding(__VA_ARGS__); \
	} while (0)

/* Closes the one that was in @place, unless that is 0. */
static inline void keep_descriptor(int *place, int fd)
{
	if (*place)
		close(*place);
	*place = fd;
}

static inline int or_errno(long result)
{
	return result < 0 ? -errno : (int)result;
}

#endif

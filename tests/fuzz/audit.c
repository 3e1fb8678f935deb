// SPDX-License-Identifier: GPL-2.0
#include "audit.h"

#include <sys/ioctl.h>

#include "operation.h"
#include "reply.h"

#define MAX_ARENAS 1024

/* In a function that says what is not yet so, or returns NULL. */
#define NEED(condition)                    \
	do {                               \
		if (!(condition))          \
			return #condition; \
	} while (0)

typedef const char *arena_check(struct netlink *link, uint64_t arena);

struct arenas {
	size_t count;
	uint64_t ids[MAX_ARENAS];
};

static struct reply summary, listing;

/* Those of other IPC namespaces are not the fuzzer's. */
static void add_arena(const struct record *record, void *context)
{
	struct arenas *arenas = context;

	if (record->kind == OBJARENA_RECORD_ARENA && !record->has[OBJARENA_A_FOREIGN] &&
	    arenas->count < MAX_ARENAS)
		arenas->ids[arenas->count++] = record->value[OBJARENA_A_ARENA_ID];
}

static struct arenas list_arenas(struct netlink *link)
{
	struct request request = request_for(OBJARENA_CMD_LIST, 0);
	struct arenas arenas = { 0 };

	EXPECT(!netlink_call(link, &request, add_arena, &arenas), "LIST failed");
	return arenas;
}

/* Returns false if the arena has ended. */
static bool dump(struct netlink *link, enum objarena_command command, uint64_t arena,
		 struct reply *reply)
{
	struct request request = request_for(command, arena);
	int error;

	if (command == OBJARENA_CMD_REGIONS)
		request_add_flag(&request, OBJARENA_A_WITH_PAGES);
	error = reply_read(link, &request, reply);
	EXPECT(!error || error == -ESTALE, "a dump failed: %s", strerror(-error));
	return !error;
}

static void await_in_each(struct netlink *link, arena_check *check)
{
	struct arenas arenas = list_arenas(link);
	const char *unmet;

	for (size_t i = 0; i < arenas.count; i++)
		for (int64_t start = now_ms(); (unmet = check(link, arenas.ids[i]));
		     back_off(start))
			EXPECT(now_ms() - start < PATIENCE_MS, "never true in arena %lu: %s",
			       arenas.ids[i], unmet);
}

static const char *books_agree(struct netlink *link, uint64_t arena)
{
	if (!dump(link, OBJARENA_CMD_SUMMARY, arena, &summary) ||
	    !dump(link, OBJARENA_CMD_REGIONS, arena, &listing))
		return NULL;
	NEED(COUNT_OF(&listing, REGION) == SUM_OF(&summary, ARENA, REGIONS));
	NEED(SUM_OF(&listing, REGION, BYTES) == SUM_OF(&summary, ARENA, BYTES));
	NEED(SUM_OF(&listing, REGION, RESIDENT) == SUM_OF(&summary, LINE, RESIDENT));
	NEED(SUM_OF(&listing, REGION, SPILLED) == SUM_OF(&summary, ARENA, SPILLED));
	NEED(SUM_OF(&listing, REGION, PINNED) == SUM_OF(&summary, ARENA, PINNED));
	NEED(SUM_OF(&listing, REGION, LENGTH) == SUM_OF(&listing, PAGES, LENGTH));
	NEED(SUM_OF(&listing, REGION, RESIDENT) == listing.bytes_in_folios);
	NEED(!memcmp(listing.holds, summary.holds, sizeof(summary.holds)));
	NEED(!memcmp(listing.held_bytes, summary.held_bytes, sizeof(summary.held_bytes)));
	NEED(COUNT_OF(&summary, CLIENT) - SUM_OF(&summary, CLIENT, GONE) ==
	     SUM_OF(&summary, ARENA, CLIENTS));
	NEED(!SUM_OF(&summary, ARENA, WAITERS));
	if (SUM_OF(&summary, ARENA, CLIENTS))
		reach(MILESTONE_AUDITED);
	return NULL;
}

void audit_books(struct netlink *link)
{
	await_in_each(link, books_agree);
	dump(link, OBJARENA_CMD_EVENTS, 0, &listing);
}

static const char *is_deserted(struct netlink *link, uint64_t arena)
{
	if (!dump(link, OBJARENA_CMD_SUMMARY, arena, &summary))
		return NULL;
	NEED(SUM_OF(&summary, ARENA, PERSISTENT));
	NEED(!SUM_OF(&summary, ARENA, CLIENTS) && !COUNT_OF(&summary, MEMBER));
	NEED(!summary.holds[OBJARENA_HOLD_CLIENT] && !summary.holds[OBJARENA_HOLD_INHERITED]);
	NEED(!summary.holds[OBJARENA_HOLD_PIN] && !SUM_OF(&summary, ARENA, PINNED));
	return books_agree(link, arena);
}

/* The job may be refused, while those of the workers still run. */
static const char *empties_out(struct netlink *link, uint64_t arena)
{
	struct request release = request_for(OBJARENA_CMD_JOB_START, arena);

	request_add_u32(&release, OBJARENA_A_JOB_KIND, OBJARENA_JOB_RELEASE);
	request_add_u64(&release, OBJARENA_A_SELECT_IDLE_NS, 0);
	request_add_flag(&release, OBJARENA_A_FORCE);
	netlink_call(link, &release, NULL, NULL);

	NEED(dump(link, OBJARENA_CMD_SUMMARY, arena, &summary));
	NEED(!SUM_OF(&summary, ARENA, REGIONS) && !SUM_OF(&summary, ARENA, BYTES));
	NEED(SUM_OF(&summary, ARENA, RESIDENT) == SUM_OF(&summary, ARENA, WARM));
	NEED(!SUM_OF(&summary, ARENA, STORED) && !SUM_OF(&summary, QUOTA, BYTES));
	NEED(!COUNT_OF(&summary, QUEUE) && !COUNT_OF(&summary, HOLDING));
	return NULL;
}

static const char *ends(struct netlink *link, uint64_t arena)
{
	ioctl(handles.device, OBJARENA_IOC_DESTROY, &RAW(destroy, .address.id = arena));
	NEED(!dump(link, OBJARENA_CMD_SUMMARY, arena, &summary));
	return NULL;
}

void audit_remains(struct netlink *link)
{
	await_in_each(link, is_deserted);
	/* Otherwise they end with their tickets and messages in them. */
	if (!one_in(3))
		await_in_each(link, empties_out);
	await_in_each(link, ends);
}

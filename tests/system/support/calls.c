// SPDX-License-Identifier: GPL-2.0
#include "calls.h"

#include <sys/ioctl.h>

#include "system.h"

struct stage stage;
struct referents referents;

/* Makes a call on the stage's client, and yields the argument as the module wrote it back. */
#define PERFORM(command, type, ...)                                              \
	({                                                                       \
		struct objarena_ioc_##type argument_ = RAW(type, __VA_ARGS__);   \
		SYS(ioctl(stage.client.fd, OBJARENA_IOC_##command, &argument_)); \
		argument_;                                                       \
	})

static uint64_t stored_bytes(void)
{
	struct request request = request_for(OBJARENA_CMD_SUMMARY, stage.client.info.arena);
	struct netlink link = netlink_open();
	struct record arena;

	ck_assert_int_eq(netlink_get(&link, &request, OBJARENA_RECORD_ARENA, &arena), 0);
	close(link.fd);
	return arena.value[OBJARENA_A_STORED];
}

static void make_stale_ids(void)
{
	struct raw_client first = raw_open(MIB);

	stage.gone_arena = first.info.arena;
	close(first.fd);
	WAIT_UNTIL(!arena_exists(stage.gone_arena));

	stage.client = raw_open(16 * MIB);
	stage.gone_queue = PERFORM(QUEUE_OPEN, queue_open, .name = "gone", .max_bytes = MIB).id;
	PERFORM(QUEUE_CLOSE, queue, .id = stage.gone_queue);

	/* No later block is this large, so none takes its place. Spilled, it leaves nothing warm. */
	stage.gone_block = raw_alloc(&stage.client, HUGE_PAGE);
	stage.gone_region = PERFORM(LOOKUP, lookup, .offset = stage.gone_block.offset).region;
	spill_all(stage.client.info.arena);
	raw_release(&stage.client, stage.gone_block);
	WAIT_UNTIL(!stored_bytes());
}

static struct objarena_ioc_ticket new_ticket(void)
{
	return PERFORM(SHARE, share, .flags = OBJARENA_IOC_SHARE_MOVE,
		       .block = raw_alloc(&stage.client, PAGE), .site = stage.client.site)
		.ticket;
}

void set_stage(void)
{
	struct objarena_ioc_block message;
	uint32_t site;

	make_stale_ids();
	site = stage.client.site;
	stage.held = raw_alloc(&stage.client, 4 * PAGE);
	stage.region = PERFORM(LOOKUP, lookup, .offset = stage.held.offset).region;
	PERFORM(PIN, range, .offset = stage.held.offset, .length = PAGE, .site = site);
	stage.read_only = PERFORM(CLAIM, claim, .ticket = new_ticket(), .site = site).block;
	stage.slab = PERFORM(ALLOC, alloc, .flags = OBJARENA_IOC_ALLOC_SLAB, .length = 4 * PAGE,
			     .slot_size = 64, .site = site)
			     .block;
	stage.to_release = raw_alloc(&stage.client, PAGE);
	stage.to_send = raw_alloc(&stage.client, PAGE);
	stage.to_claim = new_ticket();
	stage.to_claim_parts = new_ticket();
	stage.to_revoke = new_ticket();

	stage.queue = PERFORM(QUEUE_OPEN, queue_open, .name = "queue", .max_bytes = MIB).id;
	message = raw_alloc(&stage.client, PAGE);
	PERFORM(SEND, transfer, .id = stage.queue, .blocks = (uintptr_t)&message, .count = 1,
		.site = site);
	SYS(stage.unadopted = ioctl(stage.client.fd, OBJARENA_IOC_FORK, &RAW(plain)));
}

static void reset_referents(unsigned long command)
{
	referents = (struct referents){
		.settings =
			RAW(settings,
			    .flags = OBJARENA_IOC_SET_BUDGET | OBJARENA_IOC_SET_MODE |
				     OBJARENA_IOC_SET_WHEN_FULL | OBJARENA_IOC_SET_WAIT_TIMEOUT |
				     OBJARENA_IOC_SET_GID | OBJARENA_IOC_SET_TAG_QUOTA,
			    .budget = 32 * MIB, .mode = 0640, .when_full = OBJARENA_IOC_FULL_WAIT,
			    .wait_timeout_ms = 5, .tag = "tag", .tag_quota = MIB),
		.block = command == OBJARENA_IOC_SEND ? stage.to_send : stage.to_release,
	};
	if (command == OBJARENA_IOC_SHARE_PARTS) {
		referents.block = stage.held;
		referents.block.flags |= OBJARENA_IOC_BLOCK_KEEP;
	}
	memset(referents.stack, 'x', sizeof(referents.stack));
}

#define CALL(fd, command, type, ...)                                                \
	{                                                                           \
#command, OBJARENA_IOC_##command, fd,                               \
		{                                                                   \
			.type = { sizeof(struct objarena_ioc_##type), __VA_ARGS__ } \
		}                                                                   \
	}

struct call example_call(int index)
{
	uint64_t arena = stage.client.info.arena, offset = stage.held.offset;
	uintptr_t settings = (uintptr_t)&referents.settings, blocks = (uintptr_t)&referents.block;
	uintptr_t output = (uintptr_t)referents.output;
	int device = stage.client.device, client = stage.client.fd;
	uint32_t site = stage.client.site;
	const struct call calls[] = {
		CALL(device, DESTROY, destroy, .address.id = arena),
		CALL(device, OPEN, open,
		     .flags = OBJARENA_IOC_OPEN_CREATE | OBJARENA_IOC_OPEN_EXCLUSIVE,
		     .address.uid = OBJARENA_IOC_UID_SELF, .settings = settings),
		CALL(device, SET, set, .address.id = arena, .settings = settings),
		CALL(device, GET, get, .address.id = arena),
		CALL(device, READ, read, .arena = arena, .region = stage.region, .length = 8,
		     .buffer = output),
		CALL(client, INFO, info, .flags = 0),
		CALL(client, LABEL, label, .label = "label"),
		CALL(client, SITE, site, .file = "new.c", .stack = (uintptr_t)referents.stack,
		     .stack_length = 8),
		CALL(client, EXPLAIN, explain, .culprits = output),
		CALL(client, ALLOC, alloc, .length = PAGE, .site = site),
		CALL(client, RELEASE, blocks, .blocks = blocks, .count = 1),
		CALL(client, COLLECT, blocks, .blocks = blocks, .count = 1),
		CALL(client, HOLD, hold, .block = stage.held, .site = site),
		CALL(client, LOOKUP, lookup, .offset = offset),
		CALL(client, SHARE, share, .block = stage.held, .site = site),
		CALL(client, CLAIM, claim, .ticket = stage.to_claim, .site = site),
		CALL(client, SHARE_PARTS, ticket_parts, .blocks = blocks, .count = 1, .site = site),
		CALL(client, CLAIM_PARTS, ticket_parts, .ticket = stage.to_claim_parts,
		     .blocks = blocks, .count = 1, .site = site),
		CALL(client, REVOKE, revoke, .ticket = stage.to_revoke),
		CALL(client, PIN, range, .offset = offset, .length = 2 * PAGE, .site = site),
		CALL(client, UNPIN, range, .offset = offset, .length = PAGE),
		CALL(client, PREFETCH, range, .offset = offset, .length = PAGE),
		CALL(client, QUEUE_OPEN, queue_open, .name = "new", .max_bytes = MIB),
		CALL(client, QUEUE_POLL, queue, .id = stage.queue),
		CALL(client, QUEUE_STAT, queue_stat, .id = stage.queue),
		CALL(client, SEND, transfer, .id = stage.queue, .blocks = blocks, .count = 1,
		     .site = site),
		CALL(client, RECEIVE, transfer, .id = stage.queue, .blocks = blocks, .count = 1,
		     .site = site),
		CALL(client, QUEUE_END, queue, .id = stage.queue),
		CALL(client, QUEUE_CLOSE, queue, .id = stage.queue),
		CALL(client, FORGET_SITE, forget_site, .id = site),
		CALL(client, GUARD, plain, .flags = 0),
		CALL(client, FORK, plain, .flags = 0),
		CALL(stage.unadopted, ADOPT, plain, .flags = 0),
		CALL(client, DROP_INHERITED, plain, .flags = 0),
		CALL(client, DETACH, plain, .flags = 0),
	};
	struct call call = calls[index];
	size_t size = call.argument.plain.size;

	_Static_assert(ARRAY_SIZE(calls) == CALL_COUNT, "CALL_COUNT is out of date");
	memset(call.argument.bytes + size, 0, sizeof(call.argument) - size);
	/* An earlier case's arena may not have ended yet. */
	if (call.command == OBJARENA_IOC_OPEN)
		snprintf(call.argument.open.address.name, OBJARENA_NAME_SIZE, "%s-new",
			 case_name());
	reset_referents(call.command);
	return call;
}

struct call example_of(unsigned long command)
{
	for (int index = 0;; index++) {
		struct call call = example_call(index);

		if (call.command == command)
			return call;
	}
}

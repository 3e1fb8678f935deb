/* SPDX-License-Identifier: GPL-2.0 */
/* A well-formed example of every ioctl, and an arena in which each one succeeds. */
#ifndef TESTS_SYSTEM_SUPPORT_CALLS_H
#define TESTS_SYSTEM_SUPPORT_CALLS_H

#include "raw.h"

#define CALL_COUNT 35

/* The arena. Its ids of things that are gone were once valid. */
extern struct stage {
	struct raw_client client;
	struct objarena_ioc_block held; /* four pages, of which the first is pinned */
	struct objarena_ioc_block read_only, slab, to_release, to_send;
	struct objarena_ioc_ticket to_claim, to_claim_parts, to_revoke;
	uint64_t region, queue;
	int unadopted;

	struct objarena_ioc_block gone_block;
	uint64_t gone_arena, gone_region, gone_queue;
} stage;

/* What the calls point to. example_call() resets it. */
extern struct referents {
	struct objarena_ioc_settings settings;
	char after_settings[8];
	struct objarena_ioc_block block;
	char stack[OBJARENA_STACK_SIZE + 1];
	struct objarena_ioc_culprit output[OBJARENA_CULPRITS];
} referents;

union argument {
	char bytes[1024];
	struct objarena_ioc_plain plain;
	struct objarena_ioc_open open;
	struct objarena_ioc_set set;
	struct objarena_ioc_get get;
	struct objarena_ioc_destroy destroy;
	struct objarena_ioc_read read;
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
	struct objarena_ioc_exceeded exceeded;
};

struct call {
	const char *name;
	unsigned long command;
	int fd;
	union argument argument;
};

void set_stage(void);

/* Made in the order of their indexes, all of them succeed. */
struct call example_call(int index);
struct call example_of(unsigned long command);

#endif

// SPDX-License-Identifier: GPL-2.0
/* The calls that make blocks, hold them, pin them and hand them over. */
#include "support/attempts.h"

#define SLOT 64
#define MANY 9 /* more than the module keeps on its stack */

static struct objarena_ioc_block blocks[MANY];

static void check_new_block(void)
{
	struct objarena_ioc_block block = last_call.alloc.block;
	char *data = scene.base + block.offset;

	if (block.flags & OBJARENA_IOC_BLOCK_ZEROED)
		ck_assert(!*data && !memcmp(data, data + 1, block.length - 1));
	pattern_fill(data, block.length, 9);
	ASSERT_PATTERN(data, block.length, 9);
}

static struct attempt allocation(size_t length, enum objarena_ioc_when_full when_full)
{
	return checked(CALL(ALLOC, alloc, .length = length, .site = scene_new_site(),
			    .when_full = when_full, .wait.timeout_ms = OBJARENA_IOC_WAIT_FOREVER),
		       check_new_block);
}

static struct attempt alloc(void)
{
	return allocation(HELD_SIZE, OBJARENA_IOC_FULL_FAIL);
}

static struct attempt alloc_huge(void)
{
	return allocation(HUGE_PAGE, OBJARENA_IOC_FULL_FAIL);
}

static struct attempt alloc_growing_a_warm_region(void)
{
	raw_release(&scene.client, raw_alloc(&scene.client, HELD_SIZE));
	return allocation(HELD_SIZE + 2 * PAGE, OBJARENA_IOC_FULL_FAIL);
}

static struct attempt alloc_or_wait(void)
{
	return allocation(PAGE, OBJARENA_IOC_FULL_WAIT);
}

static struct attempt alloc_or_spill(void)
{
	return allocation(PAGE, OBJARENA_IOC_FULL_SPILL);
}

/* The first slot of a new slab, to be entered. */
static struct objarena_ioc_block new_slot(void)
{
	struct objarena_ioc_alloc slab = DO(ALLOC, alloc, .flags = OBJARENA_IOC_ALLOC_SLAB,
					    .length = PAGE, .slot_size = SLOT,
					    .site = scene_new_site());

	return (struct objarena_ioc_block){
		.offset = slab.block.offset,
		.length = SLOT,
		.flags = OBJARENA_IOC_BLOCK_SMALL | OBJARENA_IOC_BLOCK_ENTER,
	};
}

static struct attempt release(void)
{
	for (int i = 0; i < MANY; i++)
		blocks[i] = DO(HOLD, hold, .block = scene.held, .site = scene.client.site).block;
	return CALL(RELEASE, blocks, .blocks = (uintptr_t)blocks, .count = MANY);
}

static struct attempt collect(void)
{
	return CALL(COLLECT, blocks, .blocks = (uintptr_t)blocks, .count = MANY);
}

static struct attempt hold_slot(void)
{
	return CALL(HOLD, hold, .block = new_slot(), .site = scene_new_site());
}

static struct attempt lookup(void)
{
	return CALL(LOOKUP, lookup, .offset = scene.held.offset);
}

static struct attempt pin_slot(void)
{
	struct objarena_ioc_block slot = new_slot();

	return CALL(PIN, range, .offset = slot.offset, .length = SLOT, .site = scene_new_site(),
		    .block = slot);
}

static struct attempt pin_spilled(void)
{
	scene_spill();
	return checked(CALL(PIN, range, .offset = scene.held.offset, .length = HELD_SIZE,
			    .site = scene_new_site()),
		       assert_all_resident);
}

static struct attempt unpin_the_middle(void)
{
	DO(PIN, range, .offset = scene.held.offset, .length = HELD_SIZE, .site = scene.client.site);
	return CALL(UNPIN, range, .offset = scene.held.offset + PAGE, .length = PAGE);
}

static struct attempt prefetch(void)
{
	scene_spill();
	return CALL(PREFETCH, range, .offset = scene.held.offset, .length = HELD_SIZE);
}

TEST(each_step_of_a_call_on_a_block_may_fail, .setup = inject_begin, .teardown = inject_end,
     .timeout = 600)
{
	static const struct trial trials[] = {
		TRIAL(alloc),	      TRIAL(alloc_huge),     TRIAL(alloc_growing_a_warm_region),
		TRIAL(alloc_or_wait), TRIAL(alloc_or_spill), TRIAL(release),
		TRIAL(collect),	      TRIAL(hold_slot),	     TRIAL(lookup),
		TRIAL(pin_slot),      TRIAL(pin_spilled),    TRIAL(unpin_the_middle),
		TRIAL(prefetch),
	};
	static const struct trial with_fallbacks[] = { TRIAL(alloc), TRIAL(pin_spilled) };

	run_trials(trials, FAIL_ONCE);
	run_trials(with_fallbacks, FAIL_ONWARDS);
}

static void claim_new_ticket(void)
{
	DO(CLAIM, claim, .ticket = last_call.share.ticket, .site = scene.client.site);
}

static struct attempt share(void)
{
	return checked(CALL(SHARE, share, .block = scene.held, .site = scene_new_site()),
		       claim_new_ticket);
}

static struct attempt share_moving_a_slot(void)
{
	return checked(CALL(SHARE, share, .flags = OBJARENA_IOC_SHARE_MOVE, .block = new_slot(),
			    .site = scene_new_site()),
		       claim_new_ticket);
}

static struct objarena_ioc_ticket new_ticket(uint32_t flags)
{
	return DO(SHARE, share, .flags = flags, .block = scene.held, .site = scene.client.site)
		.ticket;
}

static struct attempt claim(void)
{
	return CALL(CLAIM, claim, .ticket = new_ticket(0), .site = scene_new_site());
}

static struct attempt claim_standing(void)
{
	return CALL(CLAIM, claim, .ticket = new_ticket(OBJARENA_IOC_SHARE_STANDING),
		    .site = scene_new_site());
}

static struct attempt revoke_ticket(void)
{
	return CALL(REVOKE, revoke, .ticket = new_ticket(0));
}

static struct attempt queue_open(void)
{
	return CALL(QUEUE_OPEN, queue_open, .name = "queue", .max_bytes = MIB);
}

static uint64_t new_queue(void)
{
	return DO(QUEUE_OPEN, queue_open, .name = "queue", .max_bytes = MIB).id;
}

static struct attempt queue_close(void)
{
	return CALL(QUEUE_CLOSE, queue, .id = new_queue());
}

static struct attempt queue_end(void)
{
	return CALL(QUEUE_END, queue, .id = new_queue());
}

static struct attempt queue_poll(void)
{
	return CALL(QUEUE_POLL, queue, .id = new_queue());
}

static struct attempt queue_stat(void)
{
	return CALL(QUEUE_STAT, queue_stat, .id = new_queue());
}

#define TRANSFER(queue, how_many, how)                                                   \
	.flags = (how), .id = (queue), .blocks = (uintptr_t)blocks, .count = (how_many), \
	.site = scene_new_site()

static struct attempt send_block(void)
{
	*blocks = scene.held;
	return CALL(SEND, transfer, TRANSFER(new_queue(), 1, 0));
}

static struct attempt send_slot(void)
{
	*blocks = new_slot();
	return CALL(SEND, transfer, TRANSFER(new_queue(), 1, 0));
}

static void make_two_parts(void)
{
	blocks[0] = new_slot();
	blocks[1] = scene.held;
}

static struct attempt send_parts(void)
{
	make_two_parts();
	return CALL(SEND, transfer, TRANSFER(new_queue(), 2, OBJARENA_IOC_TRANSFER_PARTS));
}

static struct attempt receive_block(void)
{
	uint64_t queue = new_queue();

	*blocks = scene.held;
	DO(SEND, transfer, TRANSFER(queue, 1, 0));
	return CALL(RECEIVE, transfer, TRANSFER(queue, 1, 0));
}

static struct attempt receive_parts(void)
{
	uint64_t queue = new_queue();

	make_two_parts();
	DO(SEND, transfer, TRANSFER(queue, 2, OBJARENA_IOC_TRANSFER_PARTS));
	return CALL(RECEIVE, transfer, TRANSFER(queue, MANY, OBJARENA_IOC_TRANSFER_PARTS));
}

static struct attempt put_back(void)
{
	uint64_t queue = new_queue();

	make_two_parts();
	DO(SEND, transfer, TRANSFER(queue, 2, OBJARENA_IOC_TRANSFER_PARTS));
	DO(RECEIVE, transfer, TRANSFER(queue, 2, OBJARENA_IOC_TRANSFER_PARTS));
	return CALL(SEND, transfer,
		    TRANSFER(queue, 2,
			     OBJARENA_IOC_TRANSFER_PARTS | OBJARENA_IOC_TRANSFER_PUT_BACK));
}

#define PARTS(how_many) .blocks = (uintptr_t)blocks, .count = (how_many), .site = scene_new_site()

static struct attempt share_parts(void)
{
	make_two_parts();
	return CALL(SHARE_PARTS, ticket_parts, PARTS(2));
}

static struct attempt claim_two_parts(uint32_t flags)
{
	struct objarena_ioc_ticket ticket;

	make_two_parts();
	ticket = DO(SHARE_PARTS, ticket_parts, PARTS(2)).ticket;
	return CALL(CLAIM_PARTS, ticket_parts, .flags = flags, .ticket = ticket, PARTS(MANY));
}

static struct attempt claim_parts(void)
{
	return claim_two_parts(0);
}

static struct attempt peek_at_parts(void)
{
	return claim_two_parts(OBJARENA_IOC_CLAIM_PEEK);
}

TEST(each_step_of_a_handover_may_fail, .setup = inject_begin, .teardown = inject_end,
     .timeout = 600)
{
	static const struct trial trials[] = {
		TRIAL(share),	       TRIAL(share_moving_a_slot), TRIAL(claim),
		TRIAL(claim_standing), TRIAL(revoke_ticket),	   TRIAL(queue_open),
		TRIAL(queue_close),    TRIAL(queue_end),	   TRIAL(queue_poll),
		TRIAL(queue_stat),     TRIAL(send_block),	   TRIAL(send_slot),
		TRIAL(send_parts),     TRIAL(receive_block),	   TRIAL(receive_parts),
		TRIAL(put_back),       TRIAL(share_parts),	   TRIAL(claim_parts),
		TRIAL(peek_at_parts),
	};

	run_trials(trials, FAIL_ONCE);
}

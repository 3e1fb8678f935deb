// SPDX-License-Identifier: GPL-2.0
/*
 * Each line spoils one thing in a well-formed call, which must then be refused with the errno that
 * the header gives, and must change nothing. Each case ends by making the calls unspoilt.
 */
#include <sys/ioctl.h>

#include "support/calls.h"
#include "support/refusal.h"
#include "support/system.h"

#define STAGED .setup = begin, .teardown = finish

#define UNKNOWN_FLAG (1u << 31)
#define UNKNOWN_SITE 12345
#define UNMAPPED 8
#define UNTERMINATE(text) memset(text, 'x', sizeof(text))

static void begin(void)
{
	set_stage();
	refusals_begin(stage.client.info.arena);
}

static int perform(struct call *call)
{
	return raw_ioctl(call->fd, call->command, &call->argument);
}

static void finish(void)
{
	refusals_end();
	for (int index = 0; index < CALL_COUNT; index++) {
		struct call call = example_call(index);
		int result;

		/* A newer program's struct is longer, and is accepted while its tail is zero. */
		call.argument.plain.size += 8 * (index % 2);
		result = perform(&call);
		REQUIRE(result >= 0, "%s failed unspoilt: %s", call.name, strerror(-result));
	}
}

#define SPOIL(example, error, ...)                                              \
	do {                                                                    \
		struct call call = example;                                     \
		union argument *arg = &call.argument;                           \
		(void)arg, __VA_ARGS__;                                         \
		expect_refusal(call.name, #__VA_ARGS__, perform(&call), error); \
	} while (0)

#define REFUSE(command, error, ...) SPOIL(example_of(OBJARENA_IOC_##command), error, __VA_ARGS__)

/* For a flaw in what several calls have in common. */
#define REFUSE_BOTH(first, second, error, ...)      \
	do {                                        \
		REFUSE(first, error, __VA_ARGS__);  \
		REFUSE(second, error, __VA_ARGS__); \
	} while (0)

#define REFUSE_RANGE(error, ...)                             \
	do {                                                 \
		REFUSE_BOTH(PIN, UNPIN, error, __VA_ARGS__); \
		REFUSE(PREFETCH, error, __VA_ARGS__);        \
	} while (0)

TEST(every_call_refuses_a_bad_size_flag_or_pointer, STAGED)
{
	for (int i = 0; i < CALL_COUNT; i++) {
		struct call intact = example_call(i);
		size_t size = intact.argument.plain.size;

		SPOIL(intact, EMSGSIZE, arg->plain.size = 0);
		SPOIL(intact, EMSGSIZE, arg->plain.size--);
		SPOIL(intact, E2BIG, arg->plain.size += 8, arg->bytes[size + 7] = 1);
		SPOIL(intact, E2BIG, arg->plain.size = UINT32_MAX);
		SPOIL(intact, EOPNOTSUPP, arg->plain.flags |= UNKNOWN_FLAG);
		expect_refusal(intact.name, "NULL", raw_ioctl(intact.fd, intact.command, NULL),
			       EFAULT);
	}
}

/* This also fails if the module has a call that the examples lack. */
TEST(unknown_and_misdirected_commands_are_refused, STAGED)
{
	int device = stage.client.device;
	unsigned long number;
	int home[256] = { 0 };

	for (int i = 0; i < CALL_COUNT; i++)
		home[_IOC_NR(example_call(i).command)] = example_call(i).fd;
	for (number = 0; number < ARRAY_SIZE(home); number++) {
		int result = -ENOTTY;

		if (OBJARENA_IOC(number) == OBJARENA_IOC_EXCEEDED)
			continue;
		if (home[number] != device)
			result = raw_ioctl(device, OBJARENA_IOC(number), &RAW(plain));
		if (result == -ENOTTY && (!home[number] || home[number] == device))
			result = raw_ioctl(stage.client.fd, OBJARENA_IOC(number), &RAW(plain));
		REQUIRE(result == -ENOTTY, "command %#lx gave %d", number, result);
	}
	REFUSE(ALLOC, ENOTTY, call.command = _IOWR(OBJARENA_IOC_TYPE, 0x20, arg->alloc));
	REFUSE(ALLOC, ENOTTY, call.command = _IO(OBJARENA_IOC_TYPE + 1, 0x20));
}

TEST(padding_must_be_zero, STAGED)
{
	REFUSE(OPEN, EINVAL, arg->open.address.reserved = 1);
	REFUSE(SET, EINVAL, arg->set.address.reserved = 1);
	REFUSE(DESTROY, EINVAL, arg->destroy.address.reserved = 1);
	REFUSE(GET, EINVAL, arg->get.address.reserved = 1);
	REFUSE(SITE, EINVAL, arg->site.reserved = 1);
	REFUSE(FORGET_SITE, EINVAL, arg->forget_site.reserved = 1);
	REFUSE(ALLOC, EINVAL, arg->alloc.wait.reserved = 1);
	REFUSE(ALLOC, EINVAL, arg->alloc.slot_size = 64);
	REFUSE_BOTH(RELEASE, COLLECT, EINVAL, arg->blocks.reserved = 1);
	REFUSE_BOTH(RELEASE, SEND, EINVAL, referents.block.reserved = 1);
	REFUSE(HOLD, EINVAL, arg->hold.reserved = 1);
	REFUSE(HOLD, EINVAL, arg->hold.block.reserved = 1);
	REFUSE(SHARE, EINVAL, arg->share.reserved = 1);
	REFUSE(SHARE, EINVAL, arg->share.block.reserved = 1);
	REFUSE(CLAIM, EINVAL, arg->claim.reserved = 1);
	REFUSE_RANGE(EINVAL, arg->range.reserved = 1);
	REFUSE_RANGE(EINVAL, arg->range.refusal.reserved = 1);
	REFUSE_RANGE(EINVAL, arg->range.block.reserved = 1);
	REFUSE_RANGE(EINVAL, arg->range.block.offset = PAGE);
	REFUSE_BOTH(UNPIN, PREFETCH, EINVAL, arg->range.site = stage.client.site);
	REFUSE_BOTH(SEND, RECEIVE, EINVAL, arg->transfer.wait.reserved = 1);
}

TEST(unknown_inner_flags_and_choices_are_refused, STAGED)
{
	REFUSE(ALLOC, EOPNOTSUPP, arg->alloc.wait.flags = UNKNOWN_FLAG);
	REFUSE_BOTH(SEND, RECEIVE, EOPNOTSUPP, arg->transfer.wait.flags = UNKNOWN_FLAG);
	REFUSE_BOTH(RELEASE, SEND, EOPNOTSUPP, referents.block.flags |= UNKNOWN_FLAG);
	REFUSE(HOLD, EOPNOTSUPP, arg->hold.block.flags |= UNKNOWN_FLAG);
	REFUSE(SHARE, EOPNOTSUPP, arg->share.block.flags |= UNKNOWN_FLAG);
	REFUSE(ALLOC, EINVAL, arg->alloc.when_full = OBJARENA_IOC_FULL_SPILL + 1);
	REFUSE(ALLOC, EINVAL, arg->alloc.alignment = 3 * PAGE);
	REFUSE(HOLD, EINVAL, arg->hold.block.flags |= OBJARENA_IOC_BLOCK_ENTER);
	REFUSE(SHARE, EACCES, arg->share.block = stage.read_only,
	       arg->share.flags = OBJARENA_IOC_SHARE_WRITABLE);
}

TEST(malformed_text_is_refused, STAGED)
{
	REFUSE(OPEN, EINVAL, UNTERMINATE(arg->open.address.name));
	REFUSE(OPEN, EINVAL, *arg->open.address.name = '\0');
	REFUSE(OPEN, EINVAL, *arg->open.address.name = '/');
	REFUSE(SET, EINVAL, arg->set.address.id = 0);
	REFUSE(GET, EINVAL, arg->get.address.id = 0, UNTERMINATE(arg->get.address.name));
	REFUSE(DESTROY, EINVAL, arg->destroy.address.id = 0,
	       UNTERMINATE(arg->destroy.address.name));
	REFUSE(LABEL, EINVAL, UNTERMINATE(arg->label.label));
	REFUSE(SITE, EINVAL, UNTERMINATE(arg->site.file));
	REFUSE(SITE, EINVAL, UNTERMINATE(arg->site.function));
	REFUSE(SITE, EINVAL, UNTERMINATE(arg->site.tag));
	REFUSE(SITE, EINVAL, *arg->site.file = '\0');
	REFUSE(SITE, EINVAL, referents.stack[3] = '\0');
	REFUSE(QUEUE_OPEN, EINVAL, UNTERMINATE(arg->queue_open.name));
	REFUSE(QUEUE_OPEN, EINVAL, *arg->queue_open.name = '\0');
	REFUSE(QUEUE_OPEN, EINVAL, *arg->queue_open.name = '/');
}

#define REFUSE_SETTING(error, ...) REFUSE_BOTH(OPEN, SET, error, referents.settings.__VA_ARGS__)

TEST(one_bad_setting_refuses_them_all, STAGED)
{
	REFUSE_SETTING(EMSGSIZE, size--);
	REFUSE_SETTING(E2BIG, size += 8, referents.after_settings[0] = 1);
	REFUSE_SETTING(EOPNOTSUPP, flags |= UNKNOWN_FLAG);
	REFUSE_SETTING(ERANGE, budget = PAGE - 1);
	REFUSE_SETTING(ERANGE, budget = UINT64_MAX);
	REFUSE_SETTING(ERANGE, mode = 04600);
	REFUSE_SETTING(ERANGE, gid = UINT32_MAX);
	REFUSE_SETTING(ERANGE, wait_timeout_ms = OBJARENA_IOC_WAIT_DEFAULT);
	REFUSE_SETTING(EINVAL, when_full = OBJARENA_IOC_FULL_SPILL + 1);
	REFUSE_SETTING(EINVAL, tag[0] = '\0');
	REFUSE_BOTH(OPEN, SET, EINVAL, UNTERMINATE(referents.settings.tag));
	REFUSE(SET, ERANGE, referents.settings.budget = stage.client.info.span / 4 + 1);
}

static int reopen(int fd, int flags)
{
	SYS(fd = open(format("/proc/self/fd/%d", fd), flags));
	return fd;
}

static int filled_file(void)
{
	int fd = open_disk_file(0);

	SYS(write(fd, "x", 1));
	return fd;
}

#define REFUSE_FILE(error, fd)                                      \
	REFUSE_SETTING(error, flags |= OBJARENA_IOC_SET_SPILL_FILE, \
		       referents.settings.spill_fd = (fd))

TEST(an_unfit_spill_file_is_refused, STAGED)
{
	char linked[] = DISK_DIR "/linked-XXXXXX";
	int linked_fd = mkstemp(linked);

	REFUSE_FILE(EBADF, -1);
	REFUSE_FILE(EBADF, linked_fd);
	REFUSE_FILE(EBADF, filled_file());
	REFUSE_FILE(EBADF, open_disk_file(O_APPEND));
	REFUSE_FILE(EBADF, reopen(open_disk_file(0), O_RDONLY));
	REFUSE_FILE(EBADF, reopen(open_disk_file(0), O_WRONLY));
	REFUSE_FILE(EBADF, reopen(open_disk_file(0), O_PATH));
	REFUSE_FILE(EBADF, open("/dev/null", O_RDWR));
	REFUSE_FILE(EBADF, stage.client.fd);
	REFUSE_FILE(EMEDIUMTYPE, memfd_create("spill", 0));
	SYS(unlink(linked));
}

static struct objarena_ioc_block slot(uint64_t offset, uint64_t length)
{
	return (struct objarena_ioc_block){
		.offset = stage.slab.offset + offset,
		.length = length,
		.flags = OBJARENA_IOC_BLOCK_SMALL | OBJARENA_IOC_BLOCK_ENTER,
	};
}

TEST(numbers_out_of_range_are_refused, STAGED)
{
	REFUSE(READ, ERANGE, arg->read.offset = 4 * PAGE - 7);
	REFUSE(SITE, ERANGE, arg->site.stack_length = OBJARENA_STACK_SIZE + 1);
	REFUSE(ALLOC, ERANGE, arg->alloc.alignment = 2 * OBJARENA_ALIGN_MAX);
	REFUSE(ALLOC, ERANGE, arg->alloc.wait.timeout_ms = OBJARENA_IOC_WAIT_DEFAULT - 1);
	REFUSE(ALLOC, ERANGE, arg->alloc.wait.since = UINT64_MAX);
	REFUSE(ALLOC, ERANGE, arg->alloc.flags = OBJARENA_IOC_ALLOC_SLAB, arg->alloc.slot_size = 64,
	       arg->alloc.length = OBJARENA_SLAB_MAX + 1);
	REFUSE_BOTH(RELEASE, COLLECT, ERANGE, arg->blocks.count = OBJARENA_BATCH_MAX + 1);
	REFUSE_BOTH(SEND, RECEIVE, ERANGE, arg->transfer.count = OBJARENA_BATCH_MAX + 1);
	REFUSE_BOTH(SEND, RECEIVE, ERANGE, arg->transfer.count = 0);
	REFUSE_BOTH(SEND, RECEIVE, ERANGE,
		    (arg->transfer.flags = OBJARENA_IOC_TRANSFER_PARTS,
		     arg->transfer.count = OBJARENA_PARTS_MAX + 1));
	REFUSE_BOTH(SEND, RECEIVE, ERANGE,
		    arg->transfer.wait.timeout_ms = OBJARENA_IOC_WAIT_DEFAULT);
	REFUSE_RANGE(ERANGE, arg->range.length = 4 * PAGE + 1);
	REFUSE(HOLD, ERANGE, arg->hold.block = slot(4 * PAGE - 16, 64));
	REFUSE(QUEUE_OPEN, ERANGE, arg->queue_open.max_bytes = 0);
}

TEST(sums_that_overflow_are_refused, STAGED)
{
	REFUSE(READ, EOVERFLOW, arg->read.offset = UINT64_MAX - 3);
	REFUSE(READ, EOVERFLOW, arg->read.offset = 1, arg->read.length = UINT64_MAX);
	REFUSE_RANGE(EOVERFLOW, arg->range.length = -arg->range.offset);
	REFUSE_RANGE(EOVERFLOW, arg->range.offset = UINT64_MAX);
	REFUSE(HOLD, EOVERFLOW, arg->hold.block = slot(64, UINT64_MAX));
	REFUSE(SHARE, EOVERFLOW, arg->share.block = slot(64, UINT64_MAX));
	REFUSE(SEND, EOVERFLOW, referents.block = slot(64, UINT64_MAX));
}

TEST(stale_ids_are_refused, STAGED)
{
	REFUSE(OPEN, ESTALE, arg->open.flags = 0, arg->open.address.id = stage.gone_arena);
	REFUSE(SET, ESTALE, arg->set.address.id = stage.gone_arena);
	REFUSE(GET, ESTALE, arg->get.address.id = stage.gone_arena);
	REFUSE(DESTROY, ESTALE, arg->destroy.address.id = stage.gone_arena);
	REFUSE(READ, ESTALE, arg->read.arena = stage.gone_arena);
	REFUSE(READ, ESTALE, arg->read.region = stage.gone_region);
	REFUSE(ALLOC, ESTALE, arg->alloc.site = 0);
	REFUSE(FORGET_SITE, ESTALE, arg->forget_site.id = UNKNOWN_SITE);
	REFUSE(ALLOC, ESTALE, arg->alloc.site = UNKNOWN_SITE);
	REFUSE(HOLD, ESTALE, arg->hold.site = UNKNOWN_SITE);
	REFUSE(SHARE, ESTALE, arg->share.site = UNKNOWN_SITE);
	REFUSE(CLAIM, ESTALE, arg->claim.site = UNKNOWN_SITE);
	REFUSE(PIN, ESTALE, arg->range.site = UNKNOWN_SITE);
	REFUSE(HOLD, ESTALE, arg->hold.block = slot(64, 64), arg->hold.site = UNKNOWN_SITE);
	REFUSE_BOTH(SEND, RECEIVE, ESTALE, arg->transfer.site = UNKNOWN_SITE);
	REFUSE_BOTH(SEND, RECEIVE, ESTALE, arg->transfer.id = stage.gone_queue);
	REFUSE_BOTH(QUEUE_CLOSE, QUEUE_END, ESTALE, arg->queue.id = stage.gone_queue);
	REFUSE_BOTH(QUEUE_POLL, QUEUE_STAT, ESTALE, arg->queue.id = stage.gone_queue);
}

TEST(what_the_caller_does_not_have_is_refused, STAGED)
{
	REFUSE(OPEN, ENOENT, arg->open.flags = 0);
	REFUSE(OPEN, EEXIST, arg->open.address = raw_address());
	REFUSE(QUEUE_OPEN, ENOENT, arg->queue_open.flags = OBJARENA_IOC_QUEUE_EXISTING);
	REFUSE_BOTH(RELEASE, SEND, ENOENT, referents.block = stage.gone_block);
	REFUSE_BOTH(RELEASE, SEND, ENOENT, referents.block.offset++);
	REFUSE_BOTH(RELEASE, SEND, ENOENT, referents.block.offset = UINT64_MAX);
	REFUSE_BOTH(RELEASE, SEND, ENOENT, referents.block.hold = stage.held.hold);
	REFUSE(HOLD, ENOENT, arg->hold.block = stage.gone_block);
	REFUSE(SHARE, ENOENT, arg->share.block = stage.gone_block);
	REFUSE(LOOKUP, ENOENT, arg->lookup.offset = stage.gone_block.offset);
	REFUSE(LOOKUP, ENOENT, arg->lookup.offset = UINT64_MAX);
	REFUSE_RANGE(ENOENT, arg->range.offset = stage.gone_block.offset);
	REFUSE(UNPIN, ENOENT, arg->range.length = 2 * PAGE);
	REFUSE(CLAIM, ENOENT, arg->claim.ticket.secret[1]++);
	REFUSE(REVOKE, ENOENT, arg->revoke.ticket.secret[0]++);
	REFUSE(CLAIM, EXDEV, arg->claim.ticket.arena = stage.gone_arena);
	REFUSE(REVOKE, EXDEV, arg->revoke.ticket.arena = stage.gone_arena);
	REFUSE(ADOPT, EBUSY, call.fd = stage.client.fd);
}

#define REFUSE_PARTS(error, ...) \
	REFUSE_BOTH(SHARE_PARTS, CLAIM_PARTS, error, arg->ticket_parts.__VA_ARGS__)

TEST(a_flaw_in_a_ticket_in_parts_or_in_putting_back_is_refused, STAGED)
{
	const uint32_t put_back = OBJARENA_IOC_TRANSFER_PUT_BACK;

	REFUSE_PARTS(EINVAL, reserved = 1);
	REFUSE_PARTS(ERANGE, count = 0);
	REFUSE_PARTS(ERANGE, count = OBJARENA_PARTS_MAX + 1);
	REFUSE_PARTS(ESTALE, site = UNKNOWN_SITE);
	REFUSE_PARTS(EFAULT, blocks = UNMAPPED);
	REFUSE(SHARE_PARTS, EINVAL, arg->ticket_parts.standing = 1);
	REFUSE(SHARE_PARTS, EINVAL, referents.block.reserved = 1);
	REFUSE(SHARE_PARTS, EOPNOTSUPP, arg->ticket_parts.flags = OBJARENA_IOC_SHARE_MOVE);
	REFUSE(SHARE_PARTS, ENOENT, referents.block = stage.gone_block);
	REFUSE(SHARE_PARTS, EACCES, referents.block = stage.read_only,
	       arg->ticket_parts.flags = OBJARENA_IOC_SHARE_WRITABLE);
	REFUSE(CLAIM_PARTS, ENOENT, arg->ticket_parts.ticket.secret[1]++);
	REFUSE(CLAIM_PARTS, EXDEV, arg->ticket_parts.ticket.arena = stage.gone_arena);
	REFUSE(CLAIM, EOPNOTSUPP, arg->claim.flags = OBJARENA_IOC_CLAIM_PEEK);
	REFUSE(SEND, EINVAL, arg->transfer.flags = put_back);
	REFUSE(SEND, ERANGE, arg->transfer.flags = put_back | OBJARENA_IOC_TRANSFER_PARTS);
	REFUSE(RECEIVE, EOPNOTSUPP, arg->transfer.flags = put_back | OBJARENA_IOC_TRANSFER_PARTS);
}

TEST(inner_pointers_to_nowhere_are_refused, STAGED)
{
	REFUSE(OPEN, EFAULT, arg->open.settings = UNMAPPED);
	REFUSE(SET, EFAULT, arg->set.settings = UNMAPPED);
	REFUSE(READ, EFAULT, arg->read.buffer = UNMAPPED);
	REFUSE(SITE, EFAULT, arg->site.stack = UNMAPPED);
	REFUSE(EXPLAIN, EFAULT, arg->explain.culprits = UNMAPPED);
	REFUSE(RELEASE, EFAULT, arg->blocks.blocks = UNMAPPED);
	REFUSE_BOTH(SEND, RECEIVE, EFAULT, arg->transfer.blocks = UNMAPPED);
}

static void *read_only_copy(const void *data, size_t size)
{
	void *copy = memcpy(shared_memory(size), data, size);

	SYS(mprotect(copy, size, PROT_READ));
	return copy;
}

TEST(a_call_that_cannot_write_its_result_changes_nothing, STAGED)
{
	static const unsigned long commands[] = {
		OBJARENA_IOC_OPEN,  OBJARENA_IOC_ALLOC, OBJARENA_IOC_HOLD,
		OBJARENA_IOC_SHARE, OBJARENA_IOC_CLAIM, OBJARENA_IOC_QUEUE_OPEN,
	};

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		struct call call = example_of(commands[i]);
		void *argument = read_only_copy(&call.argument, sizeof(call.argument));

		expect_refusal(call.name, "a read-only argument",
			       raw_ioctl(call.fd, call.command, argument), EFAULT);
	}
	REFUSE(RELEASE, EFAULT,
	       arg->blocks.blocks = (uintptr_t)read_only_copy(&referents, sizeof(referents)) +
				    offsetof(struct referents, block));
	REFUSE_BOTH(SEND, RECEIVE, EFAULT,
		    arg->transfer.blocks = (uintptr_t)read_only_copy(&referents.block,
								     sizeof(referents.block)));
}

static void refuse_client_calls_on(int fd)
{
	for (int i = 0; i < CALL_COUNT; i++) {
		if (example_call(i).fd == stage.client.fd)
			SPOIL(example_call(i), ENOTCONN, call.fd = fd);
	}
}

TEST(only_its_own_process_can_use_a_client, STAGED)
{
	struct raw_client detached = raw_open(0);
	pid_t other;

	SYS(ioctl(detached.fd, OBJARENA_IOC_DETACH, &RAW(plain)));
	refusals_begin(stage.client.info.arena);
	refuse_client_calls_on(detached.fd);
	refuse_client_calls_on(stage.unadopted);
	CHILD(other) {
		refuse_client_calls_on(stage.client.fd);
		refusals_end();
	}
	child_join(other);
}

TEST(a_longer_struct_learns_how_much_of_it_the_module_knows)
{
	struct raw_client client = raw_open(MIB);
	union argument argument = { .plain.size = sizeof(argument) };

	ck_assert_int_eq(raw_ioctl(client.fd, OBJARENA_IOC_INFO, &argument), 0);
	ck_assert_uint_eq(argument.plain.size, sizeof(argument.info));
}

// SPDX-License-Identifier: GPL-2.0
/* The calls on /dev/objarena, and the spill files that they hand over. */
#include <sys/ioctl.h>

#include "../ioctl.h"
#include "../mutate.h"
#include "../stamp.h"

#define ALL_SETTINGS (2 * OBJARENA_IOC_SET_TAG_QUOTA - 1)
#define SETTINGS_ERRORS EPERM, EBADF, EMEDIUMTYPE, EUSERS, ENOMEM

/* The last spill file that the thread has handed over, or 0. */
static __thread int kept_file;

static struct objarena_ioc_address some_address(bool by_name)
{
	struct objarena_ioc_address address = { .uid = OBJARENA_IOC_UID_SELF };

	if (!by_name)
		address.id = pool_pick(&world->arenas);
	if (one_in(6))
		address.uid = some_user();
	if (one_in(20))
		random_text(address.name, sizeof(address.name));
	else
		strcpy(address.name, one_in(6) ? "eval" : "train");
	return address;
}

static int some_file(const struct call *call)
{
	if (call->plain || !one_in(6))
		return open_disk_file(0);
	return one_in(2) ? open_disk_file(O_APPEND) : memfd_create("spill", MFD_CLOEXEC);
}

/* Builds them in referent(). Returns the descriptor that they name, or -1. */
static int make_settings(struct call *call, uint32_t flags)
{
	struct objarena_ioc_settings *settings = referent();
	int file = flags & OBJARENA_IOC_SET_SPILL_FILE ? some_file(call) : -1;

	*settings = RAW(settings, .flags = flags, .spill_fd = file, .tag = "replay",
			.budget = ONE_OF(128 * KIB, 256 * KIB, 512 * KIB, MIB, 4 * MIB, 32 * MIB),
			.spill_quota = one_in(3) ? ONE_OF(0ULL, 64 * KIB, MIB, 4 * MIB) :
						   OBJARENA_IOC_QUOTA_AUTO,
			.client_quota = ONE_OF(0, 0, 256 * KIB, 4 * MIB),
			.tag_quota = ONE_OF(0, 64 * KIB, MIB), .wait_timeout_ms = ONE_OF(-1, 0, 5),
			.mode = one_in(5) ? below(01000) : 0666,
			.gid = one_in(4) ? some_user() : getegid(),
			.when_full = ONE_OF(OBJARENA_IOC_FULL_FAIL, OBJARENA_IOC_FULL_WAIT,
					    OBJARENA_IOC_FULL_SPILL, OBJARENA_IOC_FULL_SPILL));
	if (!call->plain && one_in(5)) {
		mutate_bytes(settings, sizeof(*settings));
		/* Another thread's file would be accepted, and two arenas would then share it. */
		if (settings->spill_fd != file)
			settings->spill_fd = ONE_OF(-1, INT32_MAX, handles.device);
		call->flaw = "the settings";
	}
	return file;
}

static void finish_with_file(int file, bool accepted)
{
	if (file > 0 && accepted && world->hardship == HARDSHIP_DAMAGED_FILES)
		keep_descriptor(&kept_file, file);
	else if (file > 0)
		close(file);
}

static void note_arena(const struct call *call, uint64_t arena)
{
	pool_remove(&world->arenas, known, known == arena && (call->result >= 0 || !call->flaw));
	if (call->result >= 0)
		pool_add(&world->arenas, arena);
}

IOCTL(OPEN, open, .weight = 6, .options = 2 * OBJARENA_IOC_OPEN_NO_ATTACH - 1,
      POINTER(open, settings), ERRORS(SETTINGS_ERRORS, ENOENT, ESTALE, EEXIST, EACCES, EINTR))
{
	bool by_name = !world->arenas.count || one_in(call->plain ? 6 : 2);
	struct objarena_ioc_open open = RAW(open, .address = some_address(by_name));
	uint32_t usual = OBJARENA_IOC_SET_BUDGET | OBJARENA_IOC_SET_SPILL_FILE |
			 OBJARENA_IOC_SET_MODE | OBJARENA_IOC_SET_WHEN_FULL;
	int file = -1;

	open.flags =
		some_bits(call->plain ? OBJARENA_IOC_OPEN_PERSISTENT : call->operation->options, 3);
	if (open.flags & OBJARENA_IOC_OPEN_EXCLUSIVE && one_in(2))
		random_text(open.address.name, sizeof(open.address.name));
	if (by_name && !one_in(8))
		open.flags |= OBJARENA_IOC_OPEN_CREATE;
	if (open.flags & OBJARENA_IOC_OPEN_CREATE && !one_in(12)) {
		file = make_settings(call, usual ^ some_bits(ALL_SETTINGS, 12));
		open.settings = (uintptr_t)referent();
	}
	issue(call, &open, sizeof(struct objarena_ioc_settings));
	finish_with_file(file, call->result >= 0);
	note_arena(call, open.address.id);
	if (call->result > 0)
		client_add(call->result, NULL);
}

static void expect_own(const struct call *call, const struct objarena_ioc_address *address)
{
	EXPECT(call->result < 0 || address->id || address->uid == OBJARENA_IOC_UID_SELF ||
		       !geteuid() || address->uid == geteuid(),
	       "%s succeeded on an arena of uid %u", call->operation->name, address->uid);
}

IOCTL(SET, set, .weight = 12, POINTER(set, settings),
      ERRORS(SETTINGS_ERRORS, ENOENT, ESTALE, EBUSY))
{
	struct objarena_ioc_set set = RAW(set, .address = some_address(one_in(3)),
					  .settings = (uintptr_t)referent());
	int file = make_settings(call, some_bits(ALL_SETTINGS, 4));

	issue(call, &set, sizeof(struct objarena_ioc_settings));
	finish_with_file(file, call->result >= 0);
	expect_own(call, &set.address);
}

IOCTL(GET, get, .weight = 3, .options = OBJARENA_IOC_GET_FIRST, ERRORS(ENOENT, ESTALE, EINTR))
{
	struct objarena_ioc_get get = RAW(get, .flags = some_bits(call->operation->options, 2),
					  .address = some_address(one_in(3)));

	if (issue(call, &get, 0))
		EXPECT(get.values.budget && get.values.budget % PAGE == 0 &&
			       !(get.values.mode & ~0666) && get.values.when_full &&
			       (get.values.has_spill_file || !get.values.spill_dir[0]),
		       "GET gives settings that no arena can have");
}

IOCTL(DESTROY, destroy, .weight = 2, ERRORS(ENOENT, ESTALE, EPERM))
{
	struct objarena_ioc_destroy destroy = RAW(destroy, .address = some_address(one_in(3)));

	issue(call, &destroy, 0);
	expect_own(call, &destroy.address);
}

IOCTL(READ, read, .weight = 12, POINTER(read, buffer), ERRORS(ESTALE, ERANGE, ENOMEM, EIO, EBADMSG))
{
	struct known_region region = pool_pick(&world->regions);
	struct range range = some_range((struct objarena_ioc_block){ .length = region.length });
	struct objarena_ioc_read read =
		RAW(read, .arena = region.arena, .region = region.id, .offset = range.offset,
		    .length = range.length % REFERENT_SIZE, .buffer = (uintptr_t)referent());
	uint64_t word;

	if (!issue(call, &read, 0)) {
		if (call->result == -ESTALE)
			pool_remove(&world->regions, known, known.id == region.id);
		return;
	}
	EXPECT((uint64_t)call->result <= read.length, "READ copied more than was asked for");
	for (size_t at = -read.offset % PAGE; at + sizeof(word) <= (size_t)call->result;
	     at += PAGE) {
		memcpy(&word, (char *)referent() + at, sizeof(word));
		EXPECT(!word || is_stamp_from(read.arena, word), "READ found %#lx in arena %llu",
		       word, read.arena);
	}
}

/* A plain call follows one that failed with EUSERS, on the same descriptor. */
IOCTL(EXCEEDED, exceeded, .weight = 3, ERRORS(ENOENT))
{
	struct objarena_ioc_exceeded exceeded = RAW(exceeded);

	if (!call->plain && one_in(2))
		call->client = some_client();
	if (issue(call, &exceeded, 0))
		EXPECT(!strncmp(exceeded.parameter, "max_", 4), "EXCEEDED names no parameter");
	else
		EXPECT(!call->plain || (call->client && call->client->closed),
		       "EXCEEDED knows of no refusal");
}

/* The disk loses some of a spill file, or all. */
OPERATION(damage_file, .weight = 8, .needs = NEEDS_BLOCK)
{
	struct range range = some_range(some_block(call->client, false));
	int result, file = kept_file;

	if (!file)
		return;
	result = or_errno(one_in(4) ? ftruncate(file, 0) :
				      fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
						(off_t)range.offset, (off_t)(range.length + MIB)));
	conclude(call, result, 0);
}

static bool is_known(unsigned long code, bool on_client)
{
	for (size_t i = 0; i < operation_count; i++)
		if (operations[i]->code == code)
			return code == OBJARENA_IOC_EXCEEDED || on_client == !!operations[i]->needs;
	return false;
}

/* It succeeds by being refused. This also finds an ioctl that the module has and the fuzzer lacks. */
OPERATION(unknown_ioctl, .weight = 6)
{
	struct client *client = one_in(3) ? NULL : some_client();
	unsigned long code = OBJARENA_IOC(below(one_in(4) ? 256 : 64));
	int result;

	if (is_known(code, client))
		code |= _IOC(below(4), 0, 0, 1 + below(_IOC_SIZEMASK));
	result = or_errno(ioctl(client ? client->fd : handles.device, code, NULL));
	EXPECT(result == -ENOTTY || (client && client->closed), "ioctl %#lx gave %d", code, result);
	conclude(call, 0, 0);
}

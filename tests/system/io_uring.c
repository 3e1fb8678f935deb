// SPDX-License-Identifier: GPL-2.0
/* io_uring, whose requests run in other threads and whose fixed buffers stay referenced. */
#include <liburing.h>
#include <sys/utsname.h>

#include "support/specimen.h"

#define SIZE SPECIMEN_SIZE

static struct io_uring ring;

static void set_up(void)
{
	specimen_make();
	ck_assert_int_eq(io_uring_queue_init(4, &ring, 0), 0);
}

static int completion(void)
{
	struct io_uring_cqe *done;
	int result;

	ck_assert_int_eq(io_uring_wait_cqe(&ring, &done), 0);
	result = done->res;
	io_uring_cqe_seen(&ring, done);
	return result;
}

/* The arguments are those of io_uring_prep_OPERATION(). */
#define SUBMIT(flags, operation, ...)                                  \
	({                                                             \
		struct io_uring_sqe *entry_ = io_uring_get_sqe(&ring); \
		io_uring_prep_##operation(entry_, __VA_ARGS__);        \
		io_uring_sqe_set_flags(entry_, flags);                 \
		ck_assert_int_eq(io_uring_submit(&ring), 1);           \
	})
#define PERFORM(...) (SUBMIT(__VA_ARGS__), completion())

static int file_with_pattern(int flags, uint64_t seed)
{
	char *contents = shared_memory(SIZE);
	int file = open_disk_file(flags);

	pattern_fill(contents, SIZE, seed);
	ck_assert_int_eq(write(file, contents, SIZE), SIZE);
	return file;
}

static const struct {
	int file_flags, request_flags;
} kinds[] = { { 0, 0 }, { 0, IOSQE_ASYNC }, { O_DIRECT, 0 }, { O_DIRECT, IOSQE_ASYNC } };

TEST(reads_and_writes_restore_what_they_need, .setup = set_up, .loops = ARRAY_SIZE(kinds))
{
	int source = file_with_pattern(kinds[_i].file_flags, 2);
	int copy = open_disk_file(kinds[_i].file_flags), flags = kinds[_i].request_flags;

	specimen_place(true);
	ck_assert_int_eq(PERFORM(flags, write, copy, specimen.read_only, SIZE, 0), SIZE);
	ck_assert_int_eq(PERFORM(flags, read, source, specimen.writable, SIZE, 0), SIZE);
	specimen_place(true);
	ASSERT_PATTERN(specimen.read_only, SIZE, 2);

	specimen_place(true);
	ck_assert_int_eq(PERFORM(flags, read, copy, specimen.writable, SIZE, 0), SIZE);
	ck_assert_int_eq(PERFORM(flags, read, source, specimen.read_only, PAGE, 0), -EFAULT);
	ck_assert_int_eq(PERFORM(flags, read, source, specimen.writable + SIZE, PAGE, 0), -EFAULT);
	specimen_place(true);
	ASSERT_PATTERN(specimen.read_only, SIZE, 1);
}

TEST(a_request_that_waits_keeps_no_page_from_a_spill, .setup = set_up)
{
	int ends[2];

	SYS(pipe2(ends, O_CLOEXEC));
	SUBMIT(0, read, ends[0], specimen.writable, sizeof("late"), 0);
	specimen_place(true);
	SYS(write(ends[1], "late", sizeof("late")));
	ck_assert_int_eq(completion(), sizeof("late"));
	specimen_place(true);
	ck_assert_str_eq(specimen.read_only, "late");
}

static int register_buffer(char *start)
{
	return io_uring_register_buffers(&ring, &(struct iovec){ start, SIZE }, 1);
}

/* Before Linux 6.5, io_uring takes no page cache but that of tmpfs. */
static bool takes_fixed_buffers(void)
{
	struct utsname system;

	SYS(uname(&system));
	return strverscmp(system.release, "6.5") >= 0;
}

TEST(a_fixed_buffer_is_busy_while_it_is_registered_or_is_refused, .setup = set_up, .loops = 2)
{
	int file = file_with_pattern(0, 2);

	specimen_place(_i);
	ck_assert_int_eq(register_buffer(specimen.read_only), -EFAULT);
	if (!takes_fixed_buffers()) {
		ck_assert_int_eq(register_buffer(specimen.writable), -EOPNOTSUPP);
		specimen_verify(specimen.read_only, 1);
		return;
	}
	ck_assert_int_eq(register_buffer(specimen.writable), 0);
	ck_assert_uint_eq(spill_all_but_busy(specimen.arena_id), 0);
	ck_assert_uint_eq(specimen_resident(), SIZE);

	/* That spill has unmapped the pages, so this write reaches them by no mapping. */
	ck_assert_int_eq(PERFORM(0, read_fixed, file, specimen.writable, SIZE, 0, 0), SIZE);
	ck_assert_int_eq(io_uring_unregister_buffers(&ring), 0);
	specimen_place(true);
	ASSERT_PATTERN(specimen.read_only, SIZE, 2);
}

/* A block that was spilled does not stay warm, so the next try gets a new address. */
static bool takes_address(uint64_t offset)
{
	struct objarena_ioc_block block = raw_alloc(&specimen.client, SIZE);

	spill_all(specimen.arena_id);
	raw_release(&specimen.client, block);
	return block.offset == offset;
}

TEST(a_fixed_buffer_that_outlives_its_block_keeps_its_pages_and_its_address, .setup = set_up)
{
	int file = file_with_pattern(0, 2), copy = open_disk_file(0);
	uint64_t offset = specimen.block.offset;
	char *later;

	if (!takes_fixed_buffers())
		test_skip("this kernel refuses a block as a fixed buffer");
	ck_assert_int_eq(register_buffer(specimen.writable), 0);
	raw_release(&specimen.client, specimen.block);
	later = specimen.writable - offset + raw_alloc(&specimen.client, SIZE).offset;
	ck_assert_ptr_ne(later, specimen.writable);
	pattern_fill(later, SIZE, 3);

	ck_assert_int_eq(PERFORM(0, write_fixed, copy, specimen.writable, SIZE, 0, 0), SIZE);
	ASSERT_PATTERN(mmap(NULL, SIZE, PROT_READ, MAP_SHARED, copy, 0), SIZE, 1);
	ck_assert_int_eq(PERFORM(0, read_fixed, file, specimen.writable, SIZE, 0, 0), SIZE);
	ASSERT_PATTERN(later, SIZE, 3);
	books_of(specimen.arena_id);

	ck_assert_int_eq(io_uring_unregister_buffers(&ring), 0);
	WAIT_UNTIL(takes_address(offset));
}

TEST(requests_on_the_descriptor_are_refused_as_the_calls_are, .setup = set_up)
{
	int fd = specimen.client.fd, punch = FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE;
	uint64_t offset = specimen.block.offset;
	char byte = 0;

	ck_assert_int_eq(PERFORM(0, read, fd, &byte, 1, offset), -EINVAL);
	ck_assert_int_eq(PERFORM(0, write, fd, &byte, 1, offset), -EINVAL);
	ck_assert_int_eq(PERFORM(0, fallocate, fd, punch, offset, SIZE), -EOPNOTSUPP);
	ck_assert_int_eq(PERFORM(0, fadvise, fd, offset, SIZE, POSIX_FADV_DONTNEED), -EINVAL);
	ck_assert_int_eq(PERFORM(0, madvise, specimen.writable, SIZE, MADV_REMOVE), -EOPNOTSUPP);
	specimen_verify(specimen.read_only, 1);
}

// SPDX-License-Identifier: GPL-2.0
#include "lib/block.h" /* first, as its parameters are called arena too */

#include "library.h"

struct objarena *arena;

void close_empty_arena(void)
{
	WAIT_UNTIL(objarena_trim(arena) >= 0 && !in_use(arena) && !info_of(arena).spilled);
	objarena_close(arena);
}

void open_case_arena(void)
{
	arena = open_arena(.budget = BUDGET);
}

pthread_t thread_start(void *(*run)(void *), void *argument)
{
	pthread_t thread;

	REQUIRE(!pthread_create(&thread, NULL, run, argument), "cannot start a thread");
	return thread;
}

void *thread_join(pthread_t thread)
{
	void *result;

	REQUIRE(!pthread_join(thread, &result), "cannot join a thread");
	return result;
}

void capture_stderr(void)
{
	int fd = memfd_create("stderr", MFD_CLOEXEC);

	SYS(fd);
	SYS(dup2(fd, STDERR_FILENO));
	close(fd);
}

char *captured_stderr(void)
{
	return read_file("/proc/self/fd/2");
}

uint64_t offset_in_arena(const void *address)
{
	struct objarena_ioc_block name;

	REQUIRE(!oa_block_name(arena, address, 0, &name), "%p is not in the arena", address);
	return name.offset;
}

bool is_sole(const void *data)
{
	struct objarena_block block;

	OK(objarena_lookup(arena, data, &block));
	return block.flags & OBJARENA_BLOCK_SOLE;
}

struct batch batch_alloc(size_t count, size_t size)
{
	struct batch batch = { count, size, MUST(calloc(count, sizeof(void *))) };

	for (size_t i = 0; i < count; i++)
		batch.blocks[i] = alloc_filled(arena, size, i);
	return batch;
}

void batch_check(const struct batch *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		if (batch->blocks[i])
			ASSERT_PATTERN(batch->blocks[i], batch->size, i);
	}
}

bool batch_has(const struct batch *batch, uint64_t offset)
{
	for (size_t i = 0; i < batch->count; i++) {
		if (batch->blocks[i] && offset_in_arena(batch->blocks[i]) == offset)
			return true;
	}
	return false;
}

void batch_release(struct batch *batch)
{
	batch_check(batch);
	for (size_t i = 0; i < batch->count; i++)
		OK(objarena_release(arena, batch->blocks[i]));
	free(batch->blocks);
}

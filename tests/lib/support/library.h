/* SPDX-License-Identifier: GPL-2.0 */
/* What the library's tests share. All of it works both on the module and on the double. */
#ifndef TESTS_LIB_SUPPORT_LIBRARY_H
#define TESTS_LIB_SUPPORT_LIBRARY_H

#include <pthread.h>
#include <stdatomic.h>

#include "records.h"
#include "tests/system/support/repeats.h"
#include "tests/system/support/system.h"

#define BUDGET (64 * MIB)
#define SMALL 100
#define LARGE (100 * KIB)

/* For a case with .loops = 2, which then runs once for a slot and once for a region. */
#define EITHER_SIZE (_i ? LARGE : SMALL)

/* A case with an arena of BUDGET bytes, which must be empty when the case ends. */
#define ARENA_TEST(name, ...) \
	TEST(name, .setup = open_case_arena, .teardown = close_empty_arena, __VA_ARGS__)

extern struct objarena *arena;

void open_case_arena(void);
void close_empty_arena(void);

/* Each asserts a call's error, and that its sentence has these @words. */
#define FAILS(call, error, words)                              \
	do {                                                   \
		ck_assert_int_eq(call, -(error));              \
		ASSERT_CONTAINS(objarena_last_error(), words); \
	} while (0)
#define FAILS_NULL(call, error, words) FAILS((call) ? 0 : -errno, error, words)

/* Like CHILD(), but closes the arena at the end, as the double needs. */
/* NOLINTNEXTLINE(bugprone-infinite-loop) */
#define CLOSING_CHILD(pid) for ((pid) = child_fork(); !(pid); objarena_close(arena), _exit(0))

#define OPTIONS(type, ...) (&(struct type){ .size = sizeof(struct type), __VA_ARGS__ })

pthread_t thread_start(void *(*run)(void *), void *argument);
void *thread_join(pthread_t thread);

/* From now on stderr goes to a file, whose text the second call returns, for the caller to free. */
void capture_stderr(void);
char *captured_stderr(void);

uint64_t offset_in_arena(const void *address);
bool is_sole(const void *data);

/* Blocks of one site, each with the pattern of its index. */
struct batch {
	size_t count, size;
	void **blocks;
};

struct batch batch_alloc(size_t count, size_t size);
void batch_check(const struct batch *batch);
bool batch_has(const struct batch *batch, uint64_t offset);

/* Checks the patterns first. */
void batch_release(struct batch *batch);

#endif

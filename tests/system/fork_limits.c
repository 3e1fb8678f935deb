// SPDX-License-Identifier: GPL-2.0
/* A fork that is short of something: the child has its data, or faults, and never meets other blocks. */
#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "support/system.h"

#define PARAMETERS "/sys/module/objarena/parameters/"
#define LARGE (256 * KIB)
#define SMALL 100
#define FEW_DESCRIPTORS 64

static struct objarena *arena;
static char *large, *small, *view;

static void allocate(void)
{
	arena = open_arena();
	large = alloc_filled(arena, LARGE, 1);
	small = alloc_filled(arena, SMALL, 2);
}

/* Puts another block where the large one was, if nothing else holds that. */
static char *replace_large(void)
{
	OK(objarena_unmap_private(arena, view));
	OK(objarena_release(arena, large));
	return memset(MUST(objarena_alloc(arena, LARGE)), 0xff, LARGE);
}

static void use_up_descriptors(void)
{
	while (dup(STDIN_FILENO) >= 0)
		;
	REQUIRE(errno == EMFILE, "dup: %s", strerror(errno));
}

static void assert_child_keeps_its_blocks(pid_t child)
{
	char *replacement;

	child_await(child);
	replacement = replace_large();
	child_resume(child);
	child_join(child);
	large = replacement;
	pattern_fill(large, LARGE, 1);
}

/* The second limit is below the library's own descriptors. */
static const struct rlimit limits[] = { { FEW_DESCRIPTORS, FEW_DESCRIPTORS }, { 3, 1024 } };

TEST(a_child_has_its_data_after_a_fork_with_no_free_descriptor, .setup = allocate,
     .loops = ARRAY_SIZE(limits))
{
	struct objarena *other = MUST(objarena_open(format("%s-2", case_name()), NULL));
	pid_t child, grandchild;
	struct rlimit after;

	SYS(setrlimit(RLIMIT_NOFILE, &limits[_i]));
	for (int round = 0; round < 2; round++) {
		use_up_descriptors();
		CHILD(child) {
			child_pause();
			use_up_descriptors();
			CHILD(grandchild) {
				ASSERT_PATTERN(large, LARGE, 1);
				ASSERT_PATTERN(small, SMALL, 2);
				alloc_filled(other, LARGE, 3);
			}
			child_join(grandchild);
		}
		assert_child_keeps_its_blocks(child);
	}
	SYS(getrlimit(RLIMIT_NOFILE, &after));
	ck_assert_uint_eq(after.rlim_cur, limits[_i].rlim_cur);
}

TEST(a_fork_that_got_no_client_leaves_the_spare_descriptor_for_the_next, .setup = allocate)
{
	const char *usual = read_file(PARAMETERS "max_clients");
	int parameter = open(PARAMETERS "max_clients", O_WRONLY);
	pid_t child;

	SYS(parameter);
	SYS(setrlimit(RLIMIT_NOFILE, &limits[0]));
	use_up_descriptors();
	SYS(pwrite(parameter, "1", 1, 0));
	child = fork();
	if (!child)
		_exit(0);
	SYS(pwrite(parameter, usual, strlen(usual), 0));
	SYS(child);
	child_join(child);

	use_up_descriptors();
	CHILD(child)
		ASSERT_PATTERN(large, LARGE, 1);
	child_join(child);
}

TEST(a_child_that_closes_every_descriptor_keeps_its_blocks, .setup = allocate)
{
	pid_t child;

	CHILD(child) {
		char expected = large[0];

		closefrom(STDERR_FILENO + 1);
		raise(SIGSTOP);
		_exit(large[0] != expected || large[0] == (char)0xff);
	}
	assert_child_keeps_its_blocks(child);
}

static size_t count_lines(const char *text)
{
	size_t count = 0;

	while ((text = strchr(text, '\n')) && ++text)
		count++;
	return count;
}

static size_t count_descriptors(void)
{
	size_t count = 0;

	for (int fd = 0; fd < 256; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}

TEST(each_generation_has_the_same_descriptors_and_mappings_of_the_arena, .setup = allocate)
{
	size_t descriptors = count_descriptors();

	for (int generation = 0; generation < 4; generation++) {
		pid_t child = child_fork();
		char *maps;

		ck_assert_uint_eq(count_descriptors(), descriptors);
		if (child) {
			child_join(child);
			if (generation)
				_exit(0);
			return;
		}
		maps = must_run("grep ' /objarena' /proc/%d/maps", getpid());
		ck_assert_uint_eq(count_lines(maps), 3);
	}
	_exit(0);
}

static void allocate_and_view(void)
{
	allocate();
	/* After a write, fork copies all the page table entries of a private mapping. */
	view = MUST(objarena_map_private(arena, large));
	view[LARGE - 1] = view[0];
}

static void touch(int way)
{
	volatile char *addresses[] = { large, large, small, view };

	if (way == 1)
		*addresses[way] = 0;
	else
		(void)*addresses[way];
}

#define WAYS_TO_TOUCH 4

TEST(a_child_that_cannot_be_a_client_says_so_and_faults, .setup = allocate_and_view,
     .loops = WAYS_TO_TOUCH)
{
	const char *parameter = _i % 2 ? "max_clients" : "max_holds";
	const char *path = format(PARAMETERS "%s", parameter), *usual = read_file(path);
	int captured = memfd_create("stderr", MFD_CLOEXEC);
	pid_t child;

	SYS(dup2(captured, STDERR_FILENO));
	write_file(path, "1");
	CHILD(child) {
		child_pause();
		/* As a client again, it must still not reach anything by its old pointers. */
		alloc_filled(open_arena(), SMALL, 3);
		touch(_i);
	}
	write_file(path, usual);
	child_await(child);
	ck_assert_ptr_eq(replace_large(), large);
	child_resume(child);
	child_join_signalled(child, SIGSEGV);

	ASSERT_CONTAINS(read_file("/proc/self/fd/2"),
			format("cannot pass arena '%s' on to the forked process %d", case_name(),
			       child));
	ASSERT_CONTAINS(read_file("/proc/self/fd/2"), format("%s=1", parameter));
}

TEST(a_child_that_skips_the_fork_handlers_faults_and_is_logged, .setup = allocate_and_view,
     .loops = WAYS_TO_TOUCH)
{
	pid_t child = _i % 2 ? _Fork() : (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);

	if (!child) {
		kill(getpid(), SIGSTOP);
		touch(_i);
		_exit(0);
	}
	child_await(child);
	ck_assert_ptr_eq(replace_large(), large);
	child_resume(child);
	child_join_signalled(child, SIGBUS);
	ASSERT_CONTAINS(must_run("dmesg"), format("(pid %d) touched arena", child));
}

static void write_to_the_block(void)
{
	pattern_fill(large, LARGE, 4);
}

TEST(a_fork_handler_of_the_program_may_touch_a_block)
{
	pid_t child;

	ck_assert(!pthread_atfork(NULL, NULL, write_to_the_block));
	allocate();
	CHILD(child)
		ASSERT_PATTERN(large, LARGE, 4);
	child_join(child);
}

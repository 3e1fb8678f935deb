// SPDX-License-Identifier: GPL-2.0
/* A site, and its tag, ends when nothing uses it. */
#include <pthread.h>
#include <sys/ioctl.h>

#include "support/system.h"

#define PARAMETERS "/sys/module/objarena/parameters/"

/* Runs @body as a new user under a limit, which is put back whatever happens. */
static void under_limit(const char *parameter, const char *amount, void (*body)(void))
{
	const char *path = format(PARAMETERS "%s", parameter), *usual = read_file(path);
	pid_t child;
	int status;

	case_name();
	write_file(path, amount);
	CHILD(child) {
		become_user(20000 + getpid());
		body();
	}
	status = child_wait(child);
	write_file(path, usual);
	ck_assert_int_eq(status, 0);
}

static void tag_each_step(struct objarena *arena, int steps)
{
	for (int step = 0; step < steps; step++) {
		void *data;

		OK(objarena_push_tag(format("step %d", step)));
		data = MUST(objarena_alloc(arena, step % 2 ? 20000 : 100));
		OK(objarena_release(arena, data));
		OK(objarena_pop_tag());
	}
}

static void outlast_a_low_limit(void)
{
	tag_each_step(open_arena(), 200);
}

TEST(a_job_ends_its_unused_sites_rather_than_fail_at_a_limit)
{
	under_limit("max_sites", "10", outlast_a_low_limit);
	under_limit("max_text_bytes", "2048", outlast_a_low_limit);
}

static uint32_t add_site(const struct raw_client *client, const char *tag, const char *stack)
{
	struct objarena_ioc_site call = RAW(site, .file = "step.c", .stack = (uintptr_t)stack,
					    .stack_length = (uint32_t)strlen(stack));

	snprintf(call.tag, sizeof(call.tag), "%s", tag);
	SYS(ioctl(client->fd, OBJARENA_IOC_SITE, &call));
	return call.id;
}

static void forget_site(const struct raw_client *client, uint32_t id)
{
	SYS(ioctl(client->fd, OBJARENA_IOC_FORGET_SITE, &RAW(forget_site, .id = id)));
}

static void leave_room_for_another_job(void)
{
	struct raw_client other;

	tag_each_step(open_arena(), 900);
	other = raw_open(MIB);
	for (int i = 0; i < 600; i++)
		add_site(&other, format("%d", i), "");
}

TEST(a_job_with_a_tag_for_each_step_leaves_the_limit_to_others)
{
	under_limit("max_sites", "1000", leave_room_for_another_job);
}

TEST(a_forgotten_site_lasts_as_long_as_its_blocks_and_its_id_is_not_reused)
{
	struct raw_client client = raw_open(MIB);
	uint32_t id = client.site = add_site(&client, "kept", "");
	struct objarena_ioc_block block = raw_alloc(&client, PAGE);

	forget_site(&client, id);
	ck_assert_int_eq(raw_ioctl(client.fd, OBJARENA_IOC_ALLOC, &RAW(alloc, .site = id)),
			 -ESTALE);
	ck_assert_str_eq(json_text(arenactl_json(0, "regions %s", case_name()),
				   "regions/0/site/tag"),
			 "kept");
	ck_assert_uint_eq(add_site(&client, "kept", ""), id);

	forget_site(&client, id);
	raw_release(&client, block);
	ck_assert_uint_gt(add_site(&client, "kept", ""), id);
}

TEST(a_line_is_one_place_after_its_first_stack_has_ended)
{
	struct objarena_ioc_culprit culprits[OBJARENA_CULPRITS];
	struct raw_client client = raw_open(MIB);
	uint32_t first = add_site(&client, "", "a");

	client.site = add_site(&client, "", "b");
	raw_alloc(&client, PAGE);
	forget_site(&client, first);
	client.site = add_site(&client, "", "c");
	raw_alloc(&client, PAGE);
	ck_assert_int_eq(raw_ioctl(client.fd, OBJARENA_IOC_EXPLAIN,
				   &RAW(explain, .culprits = (uintptr_t)culprits)),
			 1);
	ck_assert_uint_eq(culprits[0].regions, 2);
}

struct receiver {
	int fd;
	struct objarena_ioc_transfer call;
};

static void *receive(void *argument)
{
	struct receiver *receiver = argument;

	SYS(ioctl(receiver->fd, OBJARENA_IOC_RECEIVE, &receiver->call));
	return NULL;
}

static uint32_t consumers_of(const struct raw_client *client, uint64_t queue)
{
	struct objarena_ioc_queue_stat stat = RAW(queue_stat, .id = queue);

	SYS(ioctl(client->fd, OBJARENA_IOC_QUEUE_STAT, &stat));
	return stat.consumers;
}

TEST(a_call_that_waits_keeps_a_site_that_is_forgotten_meanwhile)
{
	struct objarena_ioc_queue_open queue = RAW(queue_open, .name = "queue", .max_bytes = MIB);
	struct raw_client client = raw_open(MIB);
	struct objarena_ioc_block sent = raw_alloc(&client, PAGE), received;
	struct receiver receiver = { .fd = client.fd };
	pthread_t thread;

	SYS(ioctl(client.fd, OBJARENA_IOC_QUEUE_OPEN, &queue));
	receiver.call = RAW(transfer, .id = queue.id, .blocks = (uintptr_t)&received, .count = 1,
			    .site = add_site(&client, "waiting", ""),
			    .wait.timeout_ms = OBJARENA_IOC_WAIT_FOREVER);
	ck_assert(!pthread_create(&thread, NULL, receive, &receiver));
	WAIT_UNTIL(consumers_of(&client, queue.id));
	forget_site(&client, receiver.call.site);
	SYS(ioctl(client.fd, OBJARENA_IOC_SEND,
		  &RAW(transfer, .id = queue.id, .blocks = (uintptr_t)&sent, .count = 1,
		       .site = client.site)));
	ck_assert(!pthread_join(thread, NULL));
	ck_assert_uint_eq(add_site(&client, "waiting", ""), receiver.call.site);
}

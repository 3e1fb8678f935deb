// SPDX-License-Identifier: GPL-2.0
/* The calls on the device, and those that make, describe and end a client. */
#include "support/attempts.h"

static struct objarena_ioc_settings settings;

static uintptr_t many_settings(void)
{
	settings = RAW(settings,
		       .flags = OBJARENA_IOC_SET_BUDGET | OBJARENA_IOC_SET_MODE |
				OBJARENA_IOC_SET_SPILL_FILE | OBJARENA_IOC_SET_TAG_QUOTA,
		       .budget = MIB, .mode = 0640, .spill_fd = open_disk_file(0), .tag = "tag",
		       .tag_quota = MIB);
	return (uintptr_t)&settings;
}

static long open_the_device(void)
{
	int fd = open(OBJARENA_DEVICE, O_RDWR | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

static struct attempt open_device(void)
{
	return (struct attempt){ .run = open_the_device };
}

static struct attempt create(void)
{
	struct attempt attempt = CALL_ON(scene.client.device, OPEN, open,
					 .flags = OBJARENA_IOC_OPEN_CREATE |
						  OBJARENA_IOC_OPEN_PERSISTENT,
					 .address = raw_address(), .settings = many_settings());

	SYS(ioctl(scene.client.device, OBJARENA_IOC_DESTROY,
		  &RAW(destroy, .address.id = scene.id)));
	attempt.creates_arena = true;
	return attempt;
}

static struct attempt attach(void)
{
	return CALL_ON(scene.client.device, OPEN, open, .address = raw_address());
}

static struct attempt set(void)
{
	return CALL_ON(scene.client.device, SET, set, .address.id = scene.id,
		       .settings = many_settings());
}

static struct attempt get(void)
{
	return CALL_ON(scene.client.device, GET, get, .address.id = scene.id);
}

static struct attempt destroy(void)
{
	return CALL_ON(scene.client.device, DESTROY, destroy, .address.id = scene.id);
}

static struct attempt read_resident(void)
{
	return attempt_read();
}

static struct attempt read_spilled(void)
{
	scene_spill();
	return attempt_read();
}

static struct attempt info(void)
{
	return CALL(INFO, info);
}

static struct attempt label(void)
{
	return CALL(LABEL, label, .label = "label");
}

static void use_site(void)
{
	DO(HOLD, hold, .block = scene.held, .site = last_call.site.id);
}

static struct attempt site(void)
{
	return checked(CALL(SITE, site, .file = "file.c", .tag = "tag",
			    .stack = (uintptr_t) "stack", .stack_length = 5),
		       use_site);
}

static struct attempt forget_site(void)
{
	return CALL(FORGET_SITE, forget_site, .id = scene_new_site());
}

static struct attempt guard(void)
{
	return CALL(GUARD, plain);
}

static struct attempt explain(void)
{
	static struct objarena_ioc_culprit culprits[OBJARENA_CULPRITS];

	return CALL(EXPLAIN, explain, .culprits = (uintptr_t)culprits);
}

static struct attempt exceeded(void)
{
	const char *parameter = "/sys/module/objarena/parameters/max_queues";
	const char *usual = read_file(parameter);

	write_file(parameter, "0");
	ioctl(scene.client.fd, OBJARENA_IOC_QUEUE_OPEN,
	      &RAW(queue_open, .name = "queue", .max_bytes = MIB));
	write_file(parameter, usual);
	return CALL(EXCEEDED, exceeded);
}

static struct attempt fork_client(void)
{
	DO(HOLD, hold, .block = scene.held, .site = scene_new_site());
	DO(QUEUE_OPEN, queue_open, .name = "queue", .max_bytes = MIB);
	return CALL(FORK, plain);
}

static int client_to_be(void)
{
	int fd;

	SYS(fd = ioctl(scene.client.fd, OBJARENA_IOC_FORK, &RAW(plain)));
	return fd;
}

static struct attempt adopt(void)
{
	return CALL_ON(client_to_be(), ADOPT, plain);
}

static int adopted_client(void)
{
	int fd = client_to_be();

	SYS(ioctl(fd, OBJARENA_IOC_ADOPT, &RAW(plain)));
	return fd;
}

static struct attempt drop_inherited(void)
{
	return CALL_ON(adopted_client(), DROP_INHERITED, plain);
}

static struct attempt detach(void)
{
	return CALL_ON(adopted_client(), DETACH, plain);
}

TEST(each_step_of_a_call_on_an_arena_or_a_client_may_fail, .setup = inject_begin,
     .teardown = inject_end, .timeout = 600)
{
	static const struct trial trials[] = {
		TRIAL(open_device), TRIAL(create),	  TRIAL(attach),	 TRIAL(set),
		TRIAL(destroy),	    TRIAL(read_resident), TRIAL(read_spilled),	 TRIAL(info),
		TRIAL(label),	    TRIAL(site),	  TRIAL(explain),	 TRIAL(exceeded),
		TRIAL(fork_client), TRIAL(adopt),	  TRIAL(drop_inherited), TRIAL(detach),
		TRIAL(get),	    TRIAL(forget_site),	  TRIAL(guard),
	};
	static const struct trial with_fallbacks[] = { TRIAL(read_spilled), TRIAL(explain) };

	run_trials(trials, FAIL_ONCE);
	run_trials(with_fallbacks, FAIL_ONWARDS);
}

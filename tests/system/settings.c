// SPDX-License-Identifier: GPL-2.0
/* No setting is ignored: not by an arena that exists, nor for want of a spill directory. */
#include <sys/mount.h>

#include "support/disk.h"
#include "support/system.h"

#define OPTIONS(...) \
	((struct objarena_options){ .size = sizeof(struct objarena_options), __VA_ARGS__ })

static void assert_open_fails(struct objarena_options options, int error, const char *words)
{
	ck_assert_ptr_null(objarena_open(case_name(), &options));
	ck_assert_int_eq(errno, error);
	ASSERT_CONTAINS(objarena_last_error(), words);
}

static char *refusal_of(const char *command, const char *options)
{
	struct command refused = run_command("arenactl %s %s %s", command, case_name(), options);

	command_expect(refused, 1);
	return refused.err;
}

static void assert_each_difference_is_refused(void)
{
	const struct {
		struct objarena_options options;
		const char *words;
	} cases[] = {
		{ OPTIONS(.budget = GIB), "its budget is 8 MiB, not 1 GiB" },
		{ OPTIONS(.when_full = OBJARENA_FULL_SPILL), "its when_full is fail, not spill" },
		{ OPTIONS(.timeout_ms = 250), "its timeout is none, not 250ms" },
		{ OPTIONS(.spill_quota = MIB), "its spill quota is auto, not 1 MiB" },
		{ OPTIONS(.flags = OBJARENA_OPEN_NO_SPILL), "its spill quota is auto, not 0 B" },
		{ OPTIONS(.spill_dir = "/usr"), "its spill directory is /var/tmp, not /usr" },
		{ OPTIONS(.client_quota = MIB), "its client quota is none, not 1 MiB" },
		{ OPTIONS(.mode = 0660), "its mode is 0600, not 0660" },
		{ OPTIONS(.budget = MIB, .mode = 0666), "8 MiB, not 1 MiB; its mode is 0600, not" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_open_fails(cases[i].options, EEXIST, cases[i].words);
		ASSERT_CONTAINS(objarena_last_error(), "'arenactl set'");
	}
}

TEST(an_open_with_other_settings_names_both_values_and_makes_no_client)
{
	arenactl(0, "create %s --budget 8M", case_name());
	assert_each_difference_is_refused();
	ck_assert_int_eq(json_count(arenactl_json(0, "stat %s", case_name()), "arenas/0/clients"),
			 0);
	open_arena();
	assert_each_difference_is_refused();
	arenactl(0, "destroy %s", case_name());
}

TEST(the_same_settings_the_defaults_and_the_environment_are_no_conflict)
{
	struct objarena *arena = open_arena(.budget = 8 * MIB - 1, .client_quota = MIB + 1);

	setenv("OBJARENA_BUDGET", "1G", true);
	setenv("OBJARENA_SPILL_DIR", "/usr", true);
	ck_assert_ptr_eq(open_arena(), arena);
	SYS(chdir(DISK_DIR));
	ck_assert_ptr_eq(open_arena(.budget = 8 * MIB - 1, .client_quota = MIB + 1, .mode = 0700,
				    .when_full = OBJARENA_FULL_FAIL, .timeout_ms = OBJARENA_FOREVER,
				    .spill_dir = "."),
			 arena);
}

TEST(after_a_set_both_the_first_and_the_present_value_open_it)
{
	const char *other_dir = ext4_disk(32 * MIB).dir;

	open_arena(.budget = 8 * MIB, .when_full = OBJARENA_FULL_WAIT);
	arenactl(0, "set %s --budget 16M --when-full spill --spill-dir %s", case_name(), other_dir);
	open_arena(.budget = 8 * MIB, .when_full = OBJARENA_FULL_WAIT, .spill_dir = DISK_DIR);
	open_arena(.budget = 16 * MIB, .when_full = OBJARENA_FULL_SPILL, .spill_dir = other_dir);
	assert_open_fails(OPTIONS(.budget = MIB), EEXIST,
			  "its budget is 16 MiB and was at first 8 MiB, not 1 MiB");
	ck_assert_int_eq(info_of(open_arena(.budget = 8 * MIB)).budget, 16 * MIB);
}

TEST(create_says_how_an_arena_that_exists_differs)
{
	open_arena(.budget = 8 * MIB);
	ASSERT_CONTAINS(refusal_of("create", "--budget 1G --group nogroup"),
			"it exists, and its budget is 8 MiB, not 1 GiB; its group is 0, not 65534");
	setenv("OBJARENA_BUDGET", "1G", true);
	ASSERT_CONTAINS(refusal_of("create", ""), "it exists (change it");
}

TEST(processes_that_race_to_create_with_the_same_settings_all_succeed)
{
	pid_t racers[4];

	case_name();
	for (size_t i = 0; i < ARRAY_SIZE(racers); i++) {
		CHILD(racers[i]) {
			child_pause();
			for (int round = 0; round < 10; round++)
				objarena_close(open_arena(.budget = MIB + 1, .spill_dir = DISK_DIR,
							  .when_full = OBJARENA_FULL_SPILL));
		}
		child_await(racers[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(racers); i++)
		child_resume(racers[i]);
	for (size_t i = 0; i < ARRAY_SIZE(racers); i++)
		child_join(racers[i]);
}

#define ON_TMPFS "cannot spill to '/var/tmp': it is on tmpfs"

static void put_the_default_directory_on_tmpfs(void)
{
	SYS(mount(mount_new("tmpfs", "tmpfs", NULL), DISK_DIR, NULL, MS_BIND, NULL));
}

TEST(an_arena_that_is_to_spill_is_not_made_without_a_spill_file,
     .setup = put_the_default_directory_on_tmpfs)
{
	assert_open_fails(OPTIONS(.when_full = OBJARENA_FULL_SPILL), EMEDIUMTYPE, ON_TMPFS);
	assert_open_fails(OPTIONS(.spill_quota = MIB), EMEDIUMTYPE, "OBJARENA_SPILL_DIR");
	ASSERT_CONTAINS(refusal_of("create", "--when-full spill"), ON_TMPFS);
	ASSERT_CONTAINS(refusal_of("create", "--spill-quota auto"), "--spill-dir");
	assert_open_fails(OPTIONS(.flags = OBJARENA_OPEN_EXISTING), ENOENT, "there is none");
}

TEST(an_arena_without_a_spill_file_refuses_to_be_asked_for_spill_until_it_can_have_one,
     .setup = put_the_default_directory_on_tmpfs)
{
	struct objarena_alloc_options spilling = { .size = sizeof(spilling),
						   .when_full = OBJARENA_FULL_SPILL };
	struct objarena *arena = open_arena(.budget = MIB);

	ck_assert_ptr_null(objarena_alloc_with(arena, 16, &spilling));
	ck_assert_int_eq(errno, EMEDIUMTYPE);
	ASSERT_CONTAINS(objarena_last_error(), "'arenactl set --spill-dir'");
	ASSERT_CONTAINS(refusal_of("set", "--when-full spill --budget 2M"), ON_TMPFS);
	ASSERT_CONTAINS(refusal_of("set", "--spill-quota 1G"), "--spill-dir");
	ck_assert_int_eq(info_of(arena).when_full, OBJARENA_FULL_FAIL);
	ck_assert_int_eq(info_of(arena).budget, MIB);
	arenactl(0, "set %s --spill-quota 0", case_name());

	SYS(umount(DISK_DIR));
	arenactl(0, "set %s --spill-quota 1G", case_name());
	for (int i = 0; i < 2; i++)
		MUST(objarena_alloc_with(arena, MIB, &spilling));
	ck_assert_int_gt(info_of(arena).spilled, 0);
}

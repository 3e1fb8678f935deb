// SPDX-License-Identifier: GPL-2.0
/* `create`, `set` and `destroy`, and the ways to name an arena. */
#include <sched.h>

#include "support/scene.h"

SCENE(create_makes_an_arena_that_lasts_until_destroy)
{
	struct process *process = run(0, "create train --budget 256M");

	ck_assert_str_eq(textf("%s%s", process->out, process->err), "");
	open_train();
	make_orphan(MIB, "train.c", 41);
	objarena_close(train);
	expect_fields(stat_of("train"),
		      "'persistent': true, 'regions': 1, 'mode': '0600', 'when_full': 'fail',"
		      "'wait_timeout_seconds': null, 'client_quota_bytes': null,"
		      "'spill_dir': '/var/tmp', 'spill_quota_bytes': null");
	expect_match(run(1, "create train")->err, "it exists .*arenactl set");

	ck_assert_str_eq(run(0, "destroy train")->out, "");
	WAIT_UNTIL(!strcmp(run(0, "stat")->out, "No arenas.\n"));
	expect_match(run(1, "destroy train")->err, "no arena 'train'");
}

SCENE(create_and_set_take_every_setting)
{
	char *directory = getcwd(NULL, 0);

	expect_fields(run_json(0, "create train --budget 1.5g --when-full wait --wait-timeout 90s "
				  "--spill-dir . --spill-quota '4 gb' --client-quota 512MiB "
				  "--tag-quota replay=64M --mode 640 --group nogroup"),
		      "'arenas': [{'budget_bytes': %ld, 'when_full': 'wait',"
		      "'wait_timeout_seconds': 90.000, 'spill_dir': '%s', 'spill_quota_bytes': %ld,"
		      "'client_quota_bytes': %ld, 'mode': '0640', 'gid': %d,"
		      "'tag_quotas': [{'tag': 'replay', 'max_bytes': %ld, 'used_bytes': 0}]}]",
		      1536 * MIB, directory, 4 * GIB, 512 * MIB, USER, 64 * MIB);
	expect_match(run(0, "stat --all")->out,
		     "when full: wait 1m30s, spills up to 4 GiB to %s, 512 MiB a client, "
		     "\\[replay\\] 0 B of 64 MiB, mode 0640",
		     directory);

	expect_fields(run_json(0, "set train --budget 64M"),
		      "'arenas': [{'budget_bytes': %ld, 'when_full': 'wait', 'mode': '0640'}]",
		      64 * MIB);
	expect_fields(run_json(0, "set train --when-full spill --wait-timeout none --mode 600 "
				  "--spill-dir /var/tmp --spill-quota auto --client-quota none"),
		      "'arenas': [{'when_full': 'spill', 'wait_timeout_seconds': null,"
		      "'mode': '0600', 'spill_dir': '/var/tmp', 'spill_quota_bytes': null,"
		      "'client_quota_bytes': null, 'tag_quotas': [{}]}]");
	expect_fields(run_json(0, "set train --tag-quota replay=none --tag-quota eval=1M"),
		      "'arenas': [{'tag_quotas': [{'tag': 'eval'}]}]");
	run(0, "destroy train");
	free(directory);
}

SCENE(a_unit_may_be_a_word_of_its_own_unless_it_is_one_letter)
{
	expect_fields(run_json(0, "create --client-quota 8192 t --budget 4 gb --wait-timeout 5 min "
				  "--tag-quota replay=1.5 MiB"),
		      "'arenas': [{'name': 't', 'client_quota_bytes': 8192, 'budget_bytes': %ld,"
		      "'wait_timeout_seconds': 300.000, 'tag_quotas': [{'max_bytes': %ld}]}]",
		      4 * GIB, 1536 * KIB);
	run(0, "destroy t");
}

SCENE(a_budget_below_what_is_in_use_is_set_with_a_warning)
{
	open_train();
	make(8 * MIB, "train.c", 41);
	ck_assert_str_eq(run(0, "set train --budget 8M")->err, "");
	expect_match(run(0, "set train --budget 2M")->err,
		     "warning: 'train' is 6 MiB over its new budget.*arenactl spill");
	run(0, "spill train --bytes 6M");
	ck_assert_str_eq(run(0, "set train --budget 2M")->err, "");
}

SCENE(create_takes_defaults_from_the_environment)
{
	setenv("OBJARENA_BUDGET", "lots", true);
	expect_match(run(1, "create train")->err, "OBJARENA_BUDGET='lots': expected a size");
	setenv("OBJARENA_BUDGET", "48M", true);
	setenv("OBJARENA_SPILL_DIR", "/dev/shm", true);
	expect_match(run(1, "create train")->err, "'/dev/shm': it is on tmpfs.*free no memory");
	expect_fields(run_json(0, "create train --spill-dir /var/tmp"),
		      "'arenas': [{'budget_bytes': %ld}]", 48 * MIB);
	run(0, "destroy train");
}

SCENE(a_refused_setting_says_why_and_changes_nothing)
{
	static const char *const refusals[][2] = {
		{ "--budget 4E", "a budget of 4 EiB is out of range" },
		{ "--group root", "be in that group" },
		{ "--spill-dir /dev/shm", "it is on tmpfs" },
		{ "--spill-dir missing", "No such file or directory \\(create the directory" },
		{ "--spill-dir /usr", "Permission denied" },
	};

	open_train();
	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++)
		expect_match(run(1, "set train --mode 666 %s", refusals[i][0])->err,
			     "^arenactl: cannot change arena 'train': .*%s", refusals[i][1]);
	make(MIB, "train.c", 41);
	run(0, "spill train --all");
	expect_match(run(1, "set train --spill-dir .")->err, "pages are spilled.*arenactl restore");
	expect_fields(stat_of("train"), "'mode': '0600', 'spill_dir': '/var/tmp'");

	expect_match(run(1, "create other --budget 1")->err, "out of range");
	expect_fields(run_json(0, "stat"), "'arenas': [{'name': 'train'}]");
}

SCENE(destroy_leaves_clients_their_data_and_the_arena_its_id)
{
	char *block;
	long id;

	open_train();
	block = make(MIB, "train.c", 41);
	id = json_int(stat_of("train"), "id");
	expect_match(run(0, "destroy train")->out, "still has 1 client, and stays as id:%ld ", id);

	expect_match(run(1, "stat train")->err, "no arena 'train' .*try id:%ld\\)", id);
	expect_match(run(0, "stat")->out, "^id:%ld \\(was train\\): 1 MiB of", id);
	expect_match(run(0, "spill id:%ld --all", id)->out, "spilled 1 MiB");
	expect_fields(run_json(0, "destroy %ld", id), "'arena': {'id': %ld}, 'clients': 1", id);
	expect_filled(block, MIB);
}

SCENE(another_users_arena_is_named_with_the_user_and_bounded_by_its_mode)
{
	open_train();
	become(OTHER_USER);
	expect_match(run(1, "stat nobody/train")->err, "there is none that you may read");
	become(USER);
	run(0, "set train --mode 644");

	become(OTHER_USER);
	expect_match(run(1, "stat train")->err, "try nobody/train\\)");
	expect_match(run(0, "stat %d/train", USER)->out, "^nobody/train: ");
	expect_match(run(1, "set nobody/train --budget 1G")->err,
		     "only the arena's owner and root");
	expect_match(run(1, "destroy nobody/train")->err, "only the arena's owner and root");

	become(0);
	expect_match(run(1, "destroy train")->err, "try .*nobody/train");
	run(0, "set nobody/train --budget 1G");
}

SCENE(root_reaches_an_arena_of_another_namespace_by_its_id)
{
	long id;

	open_train();
	id = json_int(stat_of("train"), "id");
	become(0);
	ck_assert_int_eq(unshare(CLONE_NEWIPC), 0);
	run(1, "stat nobody/train");
	expect_match(run(0, "stat id:%ld", id)->out, "^id:%ld \\(train\\): .*\n.*another namespace",
		     id);
	become(USER);
	run(1, "stat id:%ld", id);
}

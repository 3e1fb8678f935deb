// SPDX-License-Identifier: GPL-2.0
#include "crowd.h"

#include <sys/param.h>

#define SAMPLE_BYTES (512 << 10)

struct crowd_stage *crowd_new(unsigned int workers, unsigned int lines, crowd_model *model)
{
	struct stage *stage = stage_new(STORE_HEAP);
	struct crowd_stage *crowd = pool_new(&stage->pool, struct crowd_stage);

	*crowd = (struct crowd_stage){
		.stage = stage, .workers = workers, .lines = lines, .model = model
	};
	crowd->started = pool_alloc(&stage->pool, workers * sizeof(*crowd->started));
	for (unsigned int worker = 0; worker < workers; worker++)
		crowd->started[worker] = -1;
	stage->store.sample_bytes = SAMPLE_BYTES;
	stage_keep(stage, KEEPER_OBJECT);
	return crowd;
}

static void add_party(struct crowd_stage *crowd, struct list *list, unsigned int worker,
		      double seconds, uint64_t bytes)
{
	struct party *party = pool_new(&crowd->moment, struct party);

	if (crowd->started[worker] < 0)
		crowd->started[worker] = seconds;
	*party = (struct party){
		.id = (worker + 1) * 2654435761U,
		.pid = 1000 + worker,
		.name = "python3",
		.cgroup = "/system.slice/slurmstepd.scope/job_4711/step_0/user/task_0",
		.age_ns = SECONDS(seconds - crowd->started[worker]),
		.count = bytes / 4096,
		.bytes = bytes,
	};
	party->oldest_ns = party->age_ns;
	list_append(&crowd->moment, list, party);
}

static void add_site(struct crowd_stage *crowd, uint32_t line, double seconds)
{
	struct tally *tally = pool_new(&crowd->moment, struct tally);
	struct keeper *keeper = pool_new(&crowd->moment, struct keeper);

	tally->site = crowd->stage->tally.site;
	tally->site.line = line;
	tally->made_by = "";
	*keeper = crowd->stage->keeper;
	for (unsigned int worker = 0; worker < crowd->workers; worker++) {
		double bytes = crowd->model((struct part){ worker, line, seconds });

		if (bytes < 1)
			continue;
		add_party(crowd, &tally->owners, worker, seconds, (uint64_t)bytes);
		keeper->bytes += (uint64_t)bytes;
		tally->oldest_ns = MAX(tally->oldest_ns, SECONDS(seconds - crowd->started[worker]));
	}
	list_append(&crowd->moment, &tally->keepers, keeper);
	if (tally->owners.count)
		list_append(&crowd->moment, &crowd->stage->store.tallies, tally);
}

void crowd_shoot(struct crowd_stage *crowd, double seconds)
{
	struct store *store = &crowd->stage->store;

	pool_free(&crowd->moment);
	store->tallies = store->processes = (struct list){ 0 };
	for (unsigned int worker = 0; worker < crowd->workers; worker++)
		if (crowd->model((struct part){ worker, 1, seconds }) >= 0)
			add_party(crowd, &store->processes, worker, seconds, 0);
	for (uint32_t line = 1; line <= crowd->lines; line++)
		add_site(crowd, line, seconds);
	stage_shoot(crowd->stage, seconds);
}

const struct verdict *crowd_watch(struct crowd_stage *crowd, double seconds, double step)
{
	for (int i = 0; i * step <= seconds; i++)
		crowd_shoot(crowd, i * step);
	return stage_verdict(crowd->stage);
}

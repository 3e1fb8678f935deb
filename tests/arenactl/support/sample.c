// SPDX-License-Identifier: GPL-2.0
#include "sample.h"

#include <sys/param.h>

#include "base/clock.h"
#include "saved/writer.h"

struct region sample_region(uint64_t id, uint64_t bytes)
{
	static const struct cgroup cgroup = { .path = "/job" };
	static const struct site site = {
		.file = "train.c",
		.line = 41,
		.function = "collect",
		.tag = "replay",
		.stack = "train.c:90 step\nmain.c:7 main",
	};
	static const struct holder owner = {
		.id = 5,
		.pid = 4242,
		.uid = 1000,
		.comm = "train",
		.label = "sampler",
		.cgroup = &cgroup,
	};

	return (struct region){
		.id = id,
		.bytes = bytes,
		.age_ns = 90 * NS_PER_SECOND,
		.site = &site,
		.owner = &owner,
		.cgroup = &cgroup,
	};
}

void save_sample(const char *path, const char *name, const struct region *regions, size_t count)
{
	const struct arena arena = { .id = 7, .name = name, .uid = 1000 };
	FILE *stream = must(fopen(path, "w"));
	struct saved_writer writer;

	saved_begin(&writer, stream, &arena, 1700000000 * NS_PER_SECOND);
	for (const struct region *region = regions; region < regions + count; region++) {
		char *bytes = must(malloc(region->bytes + 1));

		fill(bytes, region->bytes);
		saved_add_region(&writer, region);
		for (size_t done = 0; done < region->bytes; done += SAVED_DATA_SIZE)
			saved_add_data(&writer, region->id, done, bytes + done,
				       MIN(SAVED_DATA_SIZE, region->bytes - done));
		free(bytes);
	}
	ck_assert_int_eq(saved_end(&writer), 0);
	ck_assert_int_eq(fclose(stream), 0);
}

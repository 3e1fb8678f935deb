// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: record_story FILE SNAPSHOTS SUFFIX SITES
 *
 * Writes a recording for the tests of `report`, with SITES more sites of 1 MiB in its heap.
 */
#include <stdlib.h>

#include "support/story.h"
#include "watch/recording.h"

int main(int argc, char **argv)
{
	static struct history history;
	struct recorder *recorder;

	if (argc != 5 || recorder_open(argv[1], true, &recorder))
		return STATUS_FAILED;
	for (long i = 0; i < atol(argv[2]); i++) {
		struct pool pool = { 0 };
		struct snapshot snapshot = story_at(&pool, i * STORY_STEP, argv[3]);

		for (long line = 0; line < atol(argv[4]); line++)
			add_tally(&pool, snapshot.stores.items[0],
				  (struct site){ "many.py", "f", .line = line }, 1, 1 << 20);
		history_add(&history, &snapshot);
		recorder_add(recorder, &history, &snapshot);
		pool_free(&pool);
	}
	return recorder_close(recorder);
}

// SPDX-License-Identifier: GPL-2.0
#include "print/killed.h"

#include <sys/param.h>

#include "killed/killed.h"
#include "print/text.h"
#include "print/verdicts.h"
#include "print/wrap.h"

static void print_death(const struct screen *screen, const struct killed_run *run)
{
	const char *text = textf("Run %u was killed before it could report. It was last seen at %s",
				 run->place->pid, date_text(run->end_wall_ns));

	if (run->limit.kind)
		text = textf("%s, with %s left of %s", text, size_text(limit_room(&run->limit)),
			     describe_limit(&run->limit));
	for (text = textf("%s.", text); *text;)
		fprintf(screen->stream, "%s\n", take_words(&text, MAX(screen->width, 40)));
}

void print_killed_runs(const struct screen *screen, const struct list *runs, size_t most)
{
	const struct killed_run *run;

	list_for_each(run, runs) {
		print_death(screen, run);
		print_verdicts(screen, &run->history, &run->verdicts, most);
		putc('\n', screen->stream);
	}
}

void killed_runs_field(json *report, const struct list *runs)
{
	json *array = runs->count ? put_array(report, "killed_runs") : NULL;
	const struct killed_run *run;

	list_for_each(run, runs) {
		json *object = append_object(array);

		put_number(object, "pid", run->place->pid);
		put_text(object, "command", run->place->command);
		put_seconds(object, "end_time", run->end_wall_ns);
		verdicts_fields(object, &run->history, &run->verdicts);
	}
}

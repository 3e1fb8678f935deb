/* SPDX-License-Identifier: GPL-2.0 */
/* The reports of runs that were killed. @runs are struct killed_run, and have been judged. */
#ifndef ARENACTL_PRINT_KILLED_H
#define ARENACTL_PRINT_KILLED_H

#include "print/json.h"
#include "print/screen.h"

/* An empty line follows each. @most is as for print_verdicts(). */
void print_killed_runs(const struct screen *screen, const struct list *runs, size_t most);

/* Adds nothing if there are none. */
void killed_runs_field(json *report, const struct list *runs);

#endif

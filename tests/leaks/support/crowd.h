/* SPDX-License-Identifier: GPL-2.0 */
/* A staged heap of many workers, each with a part of each site. */
#ifndef TESTS_LEAKS_CROWD_H
#define TESTS_LEAKS_CROWD_H

#include "stage.h"

struct part {
	unsigned int worker;
	uint32_t line; /* from 1 on */
	double seconds;
};

/* What a worker has at a line at that time. Below 0 it is yet to start, or has ended. */
typedef double crowd_model(struct part part);

struct crowd_stage {
	struct stage *stage;
	unsigned int workers, lines;
	crowd_model *model;
	double *started; /* by worker; below 0 until then */
	struct pool moment;
};

struct crowd_stage *crowd_new(unsigned int workers, unsigned int lines, crowd_model *model);

/* Adds a snapshot. Nothing old is freed, and a list keeps each site. */
void crowd_shoot(struct crowd_stage *crowd, double seconds);

/* A snapshot every @step seconds, from time 0 on. Returns the gravest verdict. */
const struct verdict *crowd_watch(struct crowd_stage *crowd, double seconds, double step);

#endif

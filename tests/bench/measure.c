// SPDX-License-Identifier: GPL-2.0
#include "measure.h"

#include <err.h>
#include <errno.h>
#include <json.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>

bool quick;

void start_benchmark(int argc, char **argv)
{
	quick = argc == 2 && !strcmp(argv[1], "--quick");
	if (argc > 1 && !quick)
		errx(2, "the only option is --quick");
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

void race(struct contender *contenders, size_t count, unsigned int rounds)
{
	if (rounds > MAX_ROUNDS)
		errx(1, "cannot run %u rounds: the most is %d", rounds, MAX_ROUNDS);

	for (size_t i = 0; i < count; i++) {
		contenders[i].rounds = 0;
		if (!quick)
			contenders[i].run(contenders[i].context);
	}
	for (unsigned int round = 0; round < (quick ? 1 : rounds); round++) {
		for (size_t i = 0; i < count; i++) {
			struct contender *next = &contenders[(round + i) % count];

			next->costs[next->rounds++] = next->run(next->context);
		}
	}
}

static int ascending(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

/* Interpolates between the two nearest values. */
static double quantile(const double *values, unsigned int count, double fraction)
{
	double sorted[MAX_ROUNDS], position = fraction * (count - 1);
	unsigned int below = (unsigned int)position;

	memcpy(sorted, values, count * sizeof(*values));
	qsort(sorted, count, sizeof(*sorted), ascending);
	if (below + 1 == count)
		return sorted[below];
	return sorted[below] + (position - below) * (sorted[below + 1] - sorted[below]);
}

double median_cost(const struct contender *contender)
{
	return quantile(contender->costs, contender->rounds, 0.5);
}

static json_object *number(double value)
{
	char text[32];

	snprintf(text, sizeof(text), "%.6g", value);
	return json_object_new_double_s(value, text);
}

static void add_text(json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, json_object_new_string(text));
}

static json_object *describe_contender(const struct contender *contender)
{
	json_object *object = json_object_new_object(), *costs = json_object_new_array();

	for (unsigned int i = 0; i < contender->rounds; i++)
		json_object_array_add(costs, number(contender->costs[i]));
	add_text(object, "name", contender->name);
	json_object_object_add(object, "median", number(median_cost(contender)));
	json_object_object_add(object, "costs", costs);
	return object;
}

static json_object *describe_ratio(const double *ratios, unsigned int count, bool of_speed)
{
	static const char *const quartiles[] = { "min", "q1", "median", "q3", "max" };
	json_object *object = json_object_new_object();

	add_text(object, "of", of_speed ? "speed" : "cost");
	for (unsigned int i = 0; i < COUNT_OF(quartiles); i++)
		json_object_object_add(object, quartiles[i],
				       number(quantile(ratios, count, i / 4.0)));
	return object;
}

static json_object *describe_target(enum goal goal, double target, double ratio)
{
	json_object *object;
	const char *relation;
	bool holds;

	switch (goal) {
	case COST_AT_MOST:
		relation = "<=";
		holds = ratio <= target;
		break;
	case COST_BELOW:
		relation = "<";
		holds = ratio < target;
		break;
	case SPEED_AT_LEAST:
		relation = ">=";
		holds = ratio >= target;
		break;
	default:
		return NULL;
	}
	object = json_object_new_object();
	add_text(object, "relation", relation);
	json_object_object_add(object, "ratio", number(target));
	json_object_object_add(object, "holds", quick ? NULL : json_object_new_boolean(holds));
	return object;
}

void compare(const char *work, const char *unit, const struct contender *subject,
	     const struct contender *peer, enum goal goal, double target)
{
	bool of_speed = goal == SPEED_ONLY || goal == SPEED_AT_LEAST;
	const struct contender *over = of_speed ? peer : subject;
	const struct contender *under = of_speed ? subject : peer;
	json_object *result = json_object_new_object();
	unsigned int rounds = subject->rounds;
	double ratios[MAX_ROUNDS];
	struct utsname system;

	if (!rounds || rounds != peer->rounds)
		errx(1, "%s: %s and %s were not in one race", work, subject->name, peer->name);
	for (unsigned int i = 0; i < rounds; i++) {
		if (under->costs[i] <= 0)
			errx(1, "%s: a round of %s cost nothing", work, under->name);
		ratios[i] = over->costs[i] / under->costs[i];
	}

	uname(&system);
	add_text(result, "benchmark", program_invocation_short_name);
	add_text(result, "work", work);
	add_text(result, "kernel", system.release);
	json_object_object_add(result, "emulated",
			       json_object_new_boolean(getenv("OBJARENA_GUEST") != NULL));
	add_text(result, "unit", unit);
	json_object_object_add(result, "subject", describe_contender(subject));
	json_object_object_add(result, "peer", describe_contender(peer));
	json_object_object_add(result, "ratio", describe_ratio(ratios, rounds, of_speed));
	json_object_object_add(result, "target",
			       describe_target(goal, target, quantile(ratios, rounds, 0.5)));

	if (puts(json_object_to_json_string_ext(result, JSON_C_TO_STRING_NOSLASHESCAPE)) < 0 ||
	    fflush(stdout))
		err(1, "cannot print the result");
	json_object_put(result);
}

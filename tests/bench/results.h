/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the JSON that `make bench` leaves. What is malformed ends the program. */
#ifndef BENCH_RESULTS_H
#define BENCH_RESULTS_H

#include <json.h>
#include <stdbool.h>

/* The array of results in the file that the command line names. */
json_object *read_results(int argc, char **argv);

/* Each takes a JSON pointer, such as "/ratio/median". A null field is NULL. */
json_object *field_at(json_object *result, const char *pointer);
const char *text_at(json_object *result, const char *pointer);
double number_at(json_object *result, const char *pointer);

bool is_ratio_of_speed(json_object *result);

/* "double", "guest" or "host" */
const char *place_of(json_object *result);

#endif

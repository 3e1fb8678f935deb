/* SPDX-License-Identifier: GPL-2.0 */
/* How a history keeps its series, and decides who gets one when there is not room for all. */
#ifndef ARENACTL_WATCH_SERIES_H
#define ARENACTL_WATCH_SERIES_H

#include "watch/history.h"

/* Adds a reading to the span @point, which is the series' last or a later one. */
void series_put(struct series *series, size_t point, uint64_t bytes, uint64_t oldest_ns);

/* Merges each two spans into one. */
void series_halve(struct series *series);

/* What it has now, or else a part of what it once had. */
uint64_t series_size(const struct series *series, bool ended);

/* Whether what has ended did so longer ago than it had lived. */
bool series_is_stale(const struct history *history, const struct series *series);

void highs_put(struct highs *highs, uint64_t bytes);
void highs_begin_span(struct highs *highs);

/* Whether about half of the recent spans, or more, brought a new high. */
bool highs_are_steady(const struct highs *highs);

/* How much something of @bytes deserves a series: what grows counts for far more than its size. */
uint64_t priority_of(const struct highs *highs, uint64_t bytes);

#endif

// SPDX-License-Identifier: GPL-2.0
#include "watch/series.h"

#include <string.h>
#include <sys/param.h>

/* A span with a new high adds this to a score, which each later span wears down by one part in: */
#define SCORE_OF_HIGH 256
#define FADING_SPANS 16

static struct point merged(struct point first, struct point second)
{
	second.low = MIN(first.low, second.low);
	second.high = MAX(first.high, second.high);
	return second;
}

void series_put(struct series *series, size_t point, uint64_t bytes, uint64_t oldest_ns)
{
	struct point reading = { bytes, bytes, bytes, oldest_ns };

	if (!series->end)
		series->first = point;
	series->points[point] = point < series->end ? merged(series->points[point], reading) :
						      reading;
	series->end = point + 1;
	series->peak = MAX(series->peak, bytes);
}

void series_halve(struct series *series)
{
	struct point *points = series->points;

	for (size_t i = 0; i < HISTORY_POINTS; i += 2) {
		if (i + 1 >= series->end)
			points[i / 2] = points[i];
		else if (i < series->first)
			points[i / 2] = points[i + 1];
		else
			points[i / 2] = merged(points[i], points[i + 1]);
	}
	memset(points + HISTORY_POINTS / 2, 0, sizeof(series->points) / 2);
	series->first /= 2;
	series->end = (series->end + 1) / 2;
}

uint64_t series_size(const struct series *series, bool ended)
{
	return MAX(ended ? 0 : series->points[series->end - 1].bytes, series->peak / 8);
}

bool series_is_stale(const struct history *history, const struct series *series)
{
	uint64_t first = history->times_ns[series->first];
	uint64_t last = history->times_ns[series->end - 1];

	return history_length_ns(history) - last > last - first;
}

void highs_put(struct highs *highs, uint64_t bytes)
{
	highs->in_span |= highs->bytes && bytes > highs->bytes;
	highs->bytes = MAX(highs->bytes, bytes);
}

void highs_begin_span(struct highs *highs)
{
	highs->score -= howmany(highs->score, FADING_SPANS);
	highs->score += highs->in_span ? SCORE_OF_HIGH : 0;
	highs->in_span = false;
}

bool highs_are_steady(const struct highs *highs)
{
	return highs->score >= SCORE_OF_HIGH * FADING_SPANS / 2;
}

uint64_t priority_of(const struct highs *highs, uint64_t bytes)
{
	return MIN(bytes, UINT64_C(1) << 42) *
	       (1 + MIN(highs->score, SCORE_OF_HIGH * FADING_SPANS));
}

// SPDX-License-Identifier: GPL-2.0
#include "report/stacks.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "print/describe.h"
#include "print/text.h"
#include "print/verdicts.h"

static struct stack_share *new_share(struct pool *pool, const struct site *site, const char *stack)
{
	struct stack_share *share = pool_new(pool, struct stack_share);
	char *frames = pool_strdup(pool, stack), *outermost;

	do {
		char *newline = strrchr(frames, '\n');

		outermost = newline ? newline + 1 : frames;
		if (*outermost)
			list_append(pool, &share->frames, escaped(outermost));
		if (newline)
			*newline = '\0';
	} while (outermost != frames);
	list_append(pool, &share->frames, describe_site(site, UNLIMITED));
	return share;
}

/* Takes @part of @whole from *@left. The last part gets all that is left. */
static uint64_t take_part(uint64_t *left, uint64_t part, uint64_t whole)
{
	uint64_t taken = part < whole ? (uint64_t)((long double)*left * part / whole) : *left;

	*left -= taken;
	return taken;
}

struct list shares_of(struct pool *pool, const struct verdict *verdict)
{
	const struct tally *tally = verdict->tally;
	uint64_t bytes = verdict->bytes, peak = verdict->peak, whole = 0;
	const struct branch *branch;
	struct list shares = { 0 };
	struct stack_share *share;

	/* These bytes have their stacks under their own sites. */
	if (verdict->grounds & GROUND(MANY_SITES))
		return shares;
	list_for_each(branch, &tally->branches)
		whole += branch->bytes;
	whole = MAX(whole, tally->bytes);
	list_for_each(branch, &tally->branches) {
		share = new_share(pool, &tally->site, branch->stack);
		share->bytes = take_part(&bytes, branch->bytes, whole);
		share->peak = take_part(&peak, branch->bytes, whole);
		whole -= branch->bytes;
		list_append(pool, &shares, share);
	}
	if (bytes || peak) {
		share = new_share(pool, &tally->site,
				  shares.count ? "(other stacks)" : tally->site.stack);
		share->bytes = bytes;
		share->peak = peak;
		list_append(pool, &shares, share);
	}
	return shares;
}

uint64_t unlisted_bytes(const struct history *history, const struct store_track *store)
{
	size_t last = MAX(store->series.end, 1) - 1;
	uint64_t bytes = store->series.points[last].bytes;
	const struct track *track;

	list_for_each(track, &history->tracks)
		if (track->home == store)
			bytes -= MIN(bytes, track->series.points[last].bytes);
	return bytes;
}

/* The format has no quoting, so its separator is escaped as a control character would be. */
static void print_frame(FILE *stream, const char *frame)
{
	for (; *frame; frame++) {
		if (*frame == ';')
			fputs("\\x3b", stream);
		else
			putc(*frame, stream);
	}
}

static void print_stack(FILE *stream, const struct store_track *store, const struct list *frames,
			uint64_t bytes)
{
	const char *frame;

	if (!bytes)
		return;
	print_frame(stream, describe_store(store->store));
	list_for_each(frame, frames) {
		putc(';', stream);
		print_frame(stream, frame);
	}
	fprintf(stream, " %" PRIu64 "\n", bytes);
}

void print_folded(FILE *stream, const struct history *history, const struct list *verdicts,
		  bool at_peak)
{
	const struct list unlisted = { .items = (void *[]){ "(smaller sites)" }, .count = 1 };
	const struct stack_share *share;
	const struct store_track *store;
	const struct verdict *verdict;

	list_for_each(verdict, verdicts) {
		struct pool pool = { 0 };
		struct list shares = shares_of(&pool, verdict);

		list_for_each(share, &shares)
			print_stack(stream, verdict->track->home, &share->frames,
				    at_peak ? share->peak : share->bytes);
		pool_free(&pool);
		text_forget();
	}
	list_for_each(store, &history->stores)
		print_stack(stream, store, &unlisted, unlisted_bytes(history, store));
}

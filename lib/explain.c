// SPDX-License-Identifier: LGPL-2.1-or-later
#include "explain.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "error.h"
#include "limit.h"
#include "units.h"

static void print_place(FILE *out, const struct objarena_ioc_place *place)
{
	fprintf(out, "%s:%u", OA_ESCAPE(place->file), place->line);
	if (*place->function)
		fprintf(out, " in %s", OA_ESCAPE(place->function));
	if (*place->tag)
		fprintf(out, " [%s]", OA_ESCAPE(place->tag));
}

static void print_holder(FILE *out, const struct objarena_ioc_culprit_holder *holder)
{
	static const char *const how[] = {
		[OBJARENA_HOLD_CLIENT] = "held by",
		[OBJARENA_HOLD_INHERITED] = "inherited by",
		[OBJARENA_HOLD_TICKET] = "in unclaimed tickets from",
		[OBJARENA_HOLD_STANDING_TICKET] = "in standing tickets from",
		[OBJARENA_HOLD_QUEUE] = "in queue",
		[OBJARENA_HOLD_PIN] = "pinned by",
	};

	fprintf(out, "\n    %s %s '%s'", oa_format_size(holder->bytes).text,
		holder->kind < sizeof(how) / sizeof(*how) ? how[holder->kind] : "held by",
		OA_ESCAPE(holder->name));
	if (holder->pid)
		fprintf(out, " (pid %u)", holder->pid);
	if (*holder->site.file) {
		fputs(" at ", out);
		print_place(out, &holder->site);
	}
}

static void print_culprit(FILE *out, const struct objarena_ioc_culprit *culprit)
{
	fputs("\n  ", out);
	print_place(out, &culprit->site);
	fprintf(out, ": %s resident", oa_format_size(culprit->resident).text);
	if (culprit->spilled)
		fprintf(out, " and %s spilled", oa_format_size(culprit->spilled).text);
	fprintf(out, " in %" PRIu64 " region%s", (uint64_t)culprit->regions,
		culprit->regions == 1 ? "" : "s");
	for (uint32_t i = 0; i < culprit->nr_holders && i < OBJARENA_CULPRITS; i++)
		print_holder(out, &culprit->holders[i]);
	if (culprit->all_holders > culprit->nr_holders)
		fprintf(out, "\n    and %u more", culprit->all_holders - culprit->nr_holders);
}

static void print_culprits(FILE *out, struct objarena *arena)
{
	struct objarena_ioc_culprit *culprits = calloc(OBJARENA_CULPRITS, sizeof(*culprits));
	struct objarena_ioc_explain call = { .size = sizeof(call),
					     .culprits = (uintptr_t)culprits };
	int count = culprits ? oa_device_call(arena->fd, OBJARENA_IOC_EXPLAIN, &call) : 0;

	if (count > 0)
		fputs("\nThe largest sites:", out);
	for (int i = 0; i < count; i++)
		print_culprit(out, &culprits[i]);
	free(culprits);
}

/* Returns text to free, or NULL for want of memory. */
static char *compose(struct objarena *arena, const struct objarena_ioc_refusal *refusal)
{
	const struct oa_limit_words *words = oa_limit_words(refusal->limit);
	char *text = NULL;
	size_t length;
	FILE *out = open_memstream(&text, &length);

	if (!out)
		return NULL;
	fputs(words->reason, out);
	if (refusal->allowed)
		fprintf(out, ", with %s of %s taken", oa_format_size(refusal->used).text,
			oa_format_size(refusal->allowed).text);
	fprintf(out, " (%s)", words->remedy);
	print_culprits(out, arena);
	fclose(out);
	return text;
}

int oa_explain_failure(struct objarena *arena, int err, const char *lead,
		       const struct objarena_ioc_refusal *refusal)
{
	char *text = compose(arena, refusal);

	oa_fail(err, "%s: %s", lead, text ? text : oa_limit_words(refusal->limit)->reason);
	free(text);
	return err;
}

void oa_explain_wait(struct objarena *arena, const char *lead,
		     const struct objarena_ioc_refusal *refusal)
{
	char *text = compose(arena, refusal);

	fprintf(stderr, "objarena: %s: %s\n", lead,
		text ? text : oa_limit_words(refusal->limit)->reason);
	free(text);
}

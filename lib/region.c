// SPDX-License-Identifier: LGPL-2.1-or-later
#include "region.h"

#include <stdio.h>

#include "error.h"
#include "explain.h"
#include "units.h"

/* Slices double in length from 1 ms up to this. */
#define LONGEST_SLICE_MS 100

_Static_assert((int)OBJARENA_FULL_DEFAULT == OBJARENA_IOC_FULL_DEFAULT &&
		       (int)OBJARENA_FULL_FAIL == OBJARENA_IOC_FULL_FAIL &&
		       (int)OBJARENA_FULL_WAIT == OBJARENA_IOC_FULL_WAIT &&
		       (int)OBJARENA_FULL_SPILL == OBJARENA_IOC_FULL_SPILL,
	       "when_full passes to and from the module unchanged");

struct lead {
	char text[512];
};

static struct lead describe(const struct objarena *arena, const struct oa_region_request *request,
			    const char *start, const char *end)
{
	struct lead lead;

	snprintf(lead.text, sizeof(lead.text), "%s allocate %s in arena '%s'%s", start,
		 oa_format_size(request->block_size).text, arena->name, end);
	return lead;
}

static int fail(struct objarena *arena, const struct oa_region_request *request, int err,
		const struct objarena_ioc_refusal *refusal)
{
	struct lead lead = describe(arena, request, "cannot", err == -ETIMEDOUT ? " in time" : "");
	struct objarena_ioc_refusal too_large = { .limit = OBJARENA_LIMIT_ADDRESS_SPACE };

	if (request->block_size > arena->span - arena->slab_span)
		return oa_explain_failure(arena, -ENOMEM, lead.text, &too_large);
	if (err == -ENOMEM || err == -ETIMEDOUT)
		return oa_explain_failure(arena, err, lead.text, refusal);
	return oa_fail_because(err, "%s", lead.text);
}

static struct objarena_ioc_alloc make_call(const struct oa_region_request *request)
{
	struct objarena_ioc_alloc call = {
		.size = sizeof(call),
		.length = request->block_size,
		.site = request->ledger_site,
		.when_full = request->options->when_full,
		.alignment = request->options->alignment,
		.wait = request->wait,
	};

	if (request->slot_size) {
		call.flags = OBJARENA_IOC_ALLOC_SLAB;
		call.length = request->stage == OA_REGION_FIRST ? request->slab_length :
								  request->least_slab_length;
		call.alignment = 0;
		call.slot_size = request->slot_size;
	}
	if (request->stage == OA_REGION_FIRST)
		call.when_full = OBJARENA_IOC_FULL_FAIL;
	if (request->stage == OA_REGION_LAST)
		call.wait.timeout_ms = request->timeout_ms;
	else
		call.flags |= OBJARENA_IOC_ALLOC_TENTATIVE;
	return call;
}

static int call_and_tell_of_long_wait(struct objarena *arena,
				      const struct oa_region_request *request,
				      struct objarena_ioc_alloc *call)
{
	int err;

	while ((err = oa_device_call(arena->fd, OBJARENA_IOC_ALLOC, call)) == -EINPROGRESS) {
		oa_explain_wait(arena, describe(arena, request, "still waiting to", "").text,
				&call->refusal);
		call->block = (struct objarena_ioc_block){ 0 };
		call->refusal = (struct objarena_ioc_refusal){ 0 };
	}
	return err;
}

/* Slices need the deadline and the choice that the arena would otherwise apply by itself. */
static int begin_slices(struct objarena *arena, struct oa_region_request *request)
{
	uint32_t when_full = request->options->when_full;
	struct objarena_ioc_info info;
	int err = oa_arena_info(arena, &info);

	if (err)
		return err;
	if (request->timeout_ms == OBJARENA_IOC_WAIT_DEFAULT)
		request->timeout_ms = info.wait_timeout_ms;
	request->wait = (struct objarena_ioc_wait){ 0 };
	request->stage = (when_full ? when_full : info.when_full) == OBJARENA_IOC_FULL_FAIL ?
				 OA_REGION_LAST :
				 OA_REGION_SLICES;
	return 0;
}

/* Each slice's timeout counts from the start of the first, which keeps its place in line. */
static void next_slice(struct oa_region_request *request)
{
	int64_t waited = request->wait.timeout_ms;

	request->wait.timeout_ms += waited < LONGEST_SLICE_MS ? waited + 1 : LONGEST_SLICE_MS;
	if (request->timeout_ms >= 0 && request->wait.timeout_ms >= request->timeout_ms)
		request->stage = OA_REGION_LAST;
}

static int prepare_retry(struct objarena *arena, struct oa_region_request *request, int refused)
{
	if (request->stage == OA_REGION_FIRST) {
		int err = begin_slices(arena, request);

		if (err)
			return err;
	} else if (refused == -ENOMEM) {
		request->stage = OA_REGION_LAST; /* waiting cannot help */
	}
	if (request->stage == OA_REGION_SLICES)
		next_slice(request);
	objarena_trim(arena);
	return -EAGAIN;
}

int oa_region_try(struct objarena *arena, struct oa_region_request *request,
		  struct objarena_ioc_block *region)
{
	struct objarena_ioc_alloc call;
	int err;

	if (request->stage == OA_REGION_FIRST) {
		int32_t timeout_ms = request->options->timeout_ms;

		request->timeout_ms = timeout_ms ? timeout_ms : OBJARENA_IOC_WAIT_DEFAULT;
		if (!request->slot_size && !oa_load_relaxed(&arena->nr_slabs))
			request->stage = OA_REGION_LAST;
	}

	call = make_call(request);
	err = call_and_tell_of_long_wait(arena, request, &call);
	if (err >= 0) {
		*region = call.block;
		return 0;
	}
	if (request->stage == OA_REGION_LAST || (err != -ENOMEM && err != -ETIMEDOUT))
		return fail(arena, request, err, &call.refusal);
	request->wait = call.wait;
	return prepare_retry(arena, request, err);
}

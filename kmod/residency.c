// SPDX-License-Identifier: GPL-2.0
/* A client's requests for pages to be resident: pin, unpin and prefetch. */

#include "residency.h"
#include "arena.h"
#include "client.h"
#include "lookup.h"
#include "pin.h"
#include "region.h"
#include "restore.h"

static pgoff_t first_page(const struct objarena_ioc_range *call)
{
	return call->offset >> PAGE_SHIFT;
}

static pgoff_t end_page(const struct objarena_ioc_range *call)
{
	return call->length ? oa_pages(call->offset + call->length) : first_page(call);
}

static bool names_block(const struct objarena_ioc_range *call)
{
	return memchr_inv(&call->block, 0, sizeof(call->block));
}

static struct oa_hold *plain_range_hold(struct oa_client *client,
					const struct objarena_ioc_range *call)
{
	if (call->site || call->reserved || call->refusal.reserved || names_block(call))
		return ERR_PTR(-EINVAL);
	return oa_hold_around(client, call->offset, call->length);
}

static struct oa_hold *take_hold_to_pin(struct oa_client *client,
					const struct objarena_ioc_range *call)
{
	const struct objarena_ioc_block *name = &call->block;
	u64 end;

	if (!names_block(call))
		return oa_hold_around(client, call->offset, call->length);
	if (!(name->flags & OBJARENA_IOC_BLOCK_ENTER))
		return ERR_PTR(-EINVAL);
	if (check_add_overflow(call->offset, call->length, &end))
		return ERR_PTR(-EOVERFLOW);
	if (call->offset < name->offset || end - name->offset > name->length)
		return ERR_PTR(-ERANGE);
	return oa_hold_take(client, name);
}

/* The pin comes first, so that no automatic spill undoes the restore. */
static int pin_and_restore(struct oa_client *client, struct oa_block *block, struct oa_site *site,
			   struct objarena_ioc_range *call)
{
	pgoff_t start = first_page(call), end = end_page(call);
	struct oa_arena *arena = client->holder.arena;
	struct oa_region *region = block->region;
	struct objarena_ioc_refusal refusal = {};
	struct oa_hold *hold;
	unsigned long added;
	int err;

	if (start == end)
		return 0;
	added = end - start - oa_pins_count(region, start, end);
	if (added && arena->totals.pinned + added > arena->budget) {
		oa_refuse(&call->refusal, OBJARENA_LIMIT_BUDGET, arena->budget,
			  arena->totals.pinned);
		return -ENOMEM;
	}
	err = oa_pin_add(block, &client->holder, site, start, end);
	if (err || !region->records)
		return err;

	oa_region_use(region);
	oa_idle_touch(arena, region);
	err = oa_restore_range(arena, region, start, end, OA_RESTORE_PIN, &refusal);
	if (err == -ENOMEM)
		call->refusal = refusal;
	/* The pin of a caller that was killed ends with its client. */
	if (err && err != -EINTR) {
		hold = oa_hold_around(client, call->offset, call->length);
		if (!IS_ERR(hold) && hold->block->region == region)
			oa_pin_remove(hold->block, &client->holder, start, end);
	}
	oa_region_unuse(arena, region);
	return err == -ESTALE ? -ENOENT : err;
}

long oa_ioctl_pin(struct oa_client *client, void *argument)
{
	struct objarena_ioc_range *call = argument;
	struct oa_site *site = oa_client_site(client, call->site);
	struct objarena_ioc_block name;
	struct oa_hold *hold;
	int err;

	if (call->reserved || call->refusal.reserved)
		return -EINVAL;
	call->refusal = (struct objarena_ioc_refusal){};
	if (!site)
		return -ESTALE;
	hold = take_hold_to_pin(client, call);
	if (IS_ERR(hold))
		return PTR_ERR(hold);
	oa_hold_describe(hold, &name);
	err = pin_and_restore(client, hold->block, site, call);
	if (err == -EINTR)
		return err;

	/* The lock may have been dropped, and the hold with it. */
	hold = oa_hold_find(client, &name);
	if (!IS_ERR(hold))
		oa_hold_settle(client, hold, call->block.flags, err);
	return err;
}

long oa_ioctl_unpin(struct oa_client *client, void *argument)
{
	struct objarena_ioc_range *call = argument;
	struct oa_hold *hold = plain_range_hold(client, call);

	if (IS_ERR(hold))
		return PTR_ERR(hold);
	return oa_pin_remove(hold->block, &client->holder, first_page(call), end_page(call));
}

long oa_ioctl_prefetch(struct oa_client *client, void *argument)
{
	struct objarena_ioc_range *call = argument;
	struct oa_hold *hold = plain_range_hold(client, call);
	struct oa_arena *arena = client->holder.arena;
	struct oa_region *region;
	int err;

	if (IS_ERR(hold))
		return PTR_ERR(hold);
	region = hold->block->region;
	oa_region_use(region);
	oa_idle_touch(arena, region);
	err = oa_restore_ahead(arena, region, first_page(call), end_page(call));
	oa_region_unuse(arena, region);
	return err;
}

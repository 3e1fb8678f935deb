// SPDX-License-Identifier: GPL-2.0
/* The side of support/records.h that reads the double, and the sanitizers' settings. */
#include "tests/lib/double/ledger.h"
#include "tests/lib/support/library.h"

const bool on_module = false;

struct records records_read(void)
{
	struct records records = { 0 };
	uint64_t found = 0;

	pthread_mutex_lock(&ledger->lock);
	for (uint64_t unit = 0; found < ledger->resident; unit++) {
		const struct region *region;

		/* Each zone is used from its start, up to a unit that never was. */
		if (unit < SLAB_SPAN / UNIT && !ledger->regions[unit].was_used)
			unit = SLAB_SPAN / UNIT;
		region = &ledger->regions[unit];
		if (!region->length)
			continue;
		found += region->length;
		*records_append(&records) = (struct region_record){
			.offset = unit * UNIT,
			.length = region->length,
			.owner = (uint64_t)(region->owner - ledger->clients) + 1,
			.site = ledger->sites[region->site],
		};
	}
	pthread_mutex_unlock(&ledger->lock);
	return records;
}

const char *__tsan_default_options(void);

/* Without the second, each case would end with a second's sleep. */
const char *__tsan_default_options(void)
{
	return "halt_on_error=1 atexit_sleep_ms=0";
}

// SPDX-License-Identifier: GPL-2.0
#include "library.h"

struct region_record *records_append(struct records *records)
{
	size_t count = records->count++;

	if (!(count & (count - 1)))
		records->regions = MUST(
			reallocarray(records->regions, 2 * count + 1, sizeof(*records->regions)));
	return &records->regions[count];
}

static int compare_to_region(const void *key, const void *element)
{
	const struct region_record *region = element;
	uint64_t offset = *(const uint64_t *)key;

	return offset < region->offset ? -1 : offset - region->offset >= region->length;
}

const struct region_record *records_find(const struct records *records, uint64_t offset)
{
	const struct region_record *region = NULL;

	if (records->count)
		region = bsearch(&offset, records->regions, records->count, sizeof(*region),
				 compare_to_region);
	REQUIRE(region, "no region has the offset %#lx", offset);
	return region;
}

struct region_record record_of(const void *address)
{
	struct records records = records_read();
	struct region_record record = *records_find(&records, offset_in_arena(address));

	free(records.regions);
	return record;
}

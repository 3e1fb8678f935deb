// SPDX-License-Identifier: GPL-2.0
/* The side of support/records.h that reads the module. */
#include "tests/lib/support/library.h"

#define MAX_SITES 4096

const bool on_module = true;

static void take_record(const struct record *record, void *records)
{
	static struct objarena_ioc_place sites[MAX_SITES];
	struct objarena_ioc_place *site = &sites[record->value[OBJARENA_A_SITE_ID] % MAX_SITES];

	if (record->kind == OBJARENA_RECORD_SITE) {
		site->line = record->value[OBJARENA_A_LINE];
		snprintf(site->file, sizeof(site->file), "%s", record->text[OBJARENA_A_FILE]);
		snprintf(site->function, sizeof(site->function), "%s",
			 record->text[OBJARENA_A_FUNCTION] ?: "");
		snprintf(site->tag, sizeof(site->tag), "%s", record->text[OBJARENA_A_TAG] ?: "");
	} else if (record->kind == OBJARENA_RECORD_REGION) {
		*records_append(records) = (struct region_record){
			.offset = record->value[OBJARENA_A_OFFSET],
			.length = record->value[OBJARENA_A_LENGTH],
			.owner = record->value[OBJARENA_A_OWNER_ID],
			.site = *site,
		};
	}
}

struct records records_read(void)
{
	struct request request = request_for(OBJARENA_CMD_REGIONS, id_of(arena));
	struct netlink link = netlink_open();
	struct records records = { 0 };
	int error = netlink_call(&link, &request, take_record, &records);

	REQUIRE(!error, "cannot list the regions: %s", strerror(-error));
	close(link.fd);
	return records;
}
